#include "rules/analysis/symbolic/Symbol.h"

using namespace clang;

namespace tma::analysis {

const Symbol *SymbolTable::add(Symbol S) {
  S.Id = Symbols.size();
  S.Varies |= llvm::any_of(S.Operands, std::mem_fn(&Polynomial::varies));
  return &Symbols.emplace_back(std::move(S));
}

Polynomial SymbolTable::intern(Symbol S) {
  for (const Symbol *Old : Interned)
    if (Old->Kind == S.Kind && Old->Type == S.Type && Old->Name == S.Name &&
        Old->Operands == S.Operands && Old->Where == S.Where)
      return Polynomial::of(Old);
  return Polynomial::of(Interned.emplace_back(add(std::move(S))));
}

const Symbol *SymbolTable::counter(llvm::StringRef Name, QualType Type) {
  return add({.Kind = Symbol::Counter,
              .Type = plain(Type),
              .Name = Name.str(),
              .Varies = true});
}

Polynomial SymbolTable::unknown(std::vector<Polynomial> From) {
  return Polynomial::of(add(
      {.Kind = Symbol::Unknown, .Operands = std::move(From), .Varies = true}));
}

Polynomial SymbolTable::constant(llvm::StringRef Name, Coefficient Value,
                                 QualType Type) {
  return apply(Symbol::Constant, {Value}, Type, Name);
}

Polynomial SymbolTable::at(Symbol::SymbolKind Kind, const Place &Where,
                           QualType Type) {
  Symbol S{.Kind = Kind, .Type = plain(Type), .Where = Where};
  for (const Step &Each : Where.Steps)
    S.Operands.push_back(Each.Index);
  return intern(std::move(S));
}

Polynomial SymbolTable::stored(const Place &Where) {
  return at(Symbol::Stored, Where, Where.type());
}

Polynomial SymbolTable::length(const Place &Container) {
  return at(Symbol::Length, Container, AST.getSizeType());
}

Polynomial SymbolTable::apply(Symbol::SymbolKind Kind,
                              std::vector<Polynomial> Operands, QualType Type,
                              llvm::StringRef Name) {
  if ((Kind == Symbol::Min || Kind == Symbol::Max) &&
      Operands[0] == Operands[1])
    return Operands[0];
  return intern({.Kind = Kind,
                 .Operands = std::move(Operands),
                 .Type = Type.isNull() ? Type : plain(Type),
                 .Name = Name.str()});
}

Polynomial SymbolTable::select(const Polynomial &Condition,
                               const Polynomial &Then, const Polynomial &Else) {
  if (const auto Known = Condition.asConstant())
    return *Known >= 0 ? Then : Else;
  if (Then == Else)
    return Then;
  // `a < b ? a : b` and its seven relatives.
  const auto Compares = [&](const Polynomial &A, const Polynomial &B) {
    return Condition == A - B || Condition == A - B - 1;
  };
  if (Compares(Then, Else))
    return apply(Symbol::Max, {Then, Else}, {});
  if (Compares(Else, Then))
    return apply(Symbol::Min, {Then, Else}, {});
  return apply(Symbol::Select, {Condition, Then, Else}, {});
}

bool SymbolTable::isWide(QualType Type) const {
  return AST.getIntWidth(Type) >= 64;
}

Range SymbolTable::rangeOf(QualType Type) const {
  const unsigned Bits = std::min(AST.getIntWidth(Type), 64U);
  if (Type->isSignedIntegerOrEnumerationType())
    return {-(Coefficient{1} << (Bits - 1)),
            (Coefficient{1} << (Bits - 1)) - 1};
  return {0, (Coefficient{1} << Bits) - 1};
}

std::optional<Range> SymbolTable::rangeOf(const Symbol &S) const {
  if (S.Kind == Symbol::Constant) {
    const Coefficient Value = S.Operands.front().constantTerm();
    return Range{Value, Value};
  }
  if (S.Kind == Symbol::Min || S.Kind == Symbol::Max ||
      S.Kind == Symbol::Select) {
    const auto Results = llvm::ArrayRef(S.Operands).take_back(2);
    for (const QualType Type : {AST.BoolTy, AST.IntTy, AST.UnsignedIntTy})
      if (surelyFits(Results[0], Type) && surelyFits(Results[1], Type))
        return rangeOf(Type);
  }
  if (S.Type.isNull())
    return std::nullopt;
  const bool MayStandForNegative =
      S.Kind == Symbol::Stored || S.Kind == Symbol::Operator;
  return rangeOf(isWide(S.Type) && MayStandForNegative ? AST.LongTy : S.Type);
}

bool SymbolTable::surelyFits(const Polynomial &Value, QualType Type) const {
  const Range Target = rangeOf(Type);
  if (const auto Known = Value.folded().asConstant())
    return Target.contains({*Known, *Known});
  // Looking into selections again and again could take exponential time.
  const auto ShallowRange = [&](const Symbol *S) {
    return S->Type.isNull() ? std::nullopt : rangeOf(*S);
  };
  if (!isWide(Type)) {
    const Symbol *S = Value.asSymbol();
    const std::optional<Range> Own = S ? ShallowRange(S) : std::nullopt;
    return Own && Target.contains(*Own);
  }
  // No count or size reaches 2^63, so only a negative value can wrap.
  return Target.Least < 0 ||
         llvm::all_of(
             Value.terms(),
             [&](const auto &Term) {
               return Term.second > 0 &&
                      llvm::all_of(Term.first, [&](const Symbol *S) {
                        const std::optional<Range> Own = ShallowRange(S);
                        return Own && Own->Least >= 0;
                      });
             });
}

Polynomial SymbolTable::wrapped(const Polynomial &Value, QualType Type) {
  const Symbol *S = Value.asSymbol();
  const std::optional<Range> Own = S ? rangeOf(*S) : std::nullopt;
  if ((Own && rangeOf(Type).contains(*Own)) || surelyFits(Value, Type))
    return Value;
  return apply(Symbol::Wrapped, {Value}, Type);
}

Polynomial SymbolTable::primed(const Polynomial &Value) {
  return Value.substitute([&](const Symbol &S) {
    if (!S.Varies)
      return Polynomial::of(&S);
    if (!Primes.contains(&S)) {
      Symbol Twin = S;
      Twin.Operands = primed(S.Operands);
      Primes[&S] = add(std::move(Twin));
    }
    return Polynomial::of(Primes[&S]);
  });
}

Conjunction SymbolTable::primed(const Conjunction &Conditions) {
  Conjunction Result;
  for (const Polynomial &Each : Conditions)
    Result.push_back(primed(Each));
  return Result;
}

std::vector<const Symbol *> stridesIn(const Polynomial &Value) {
  std::vector<const Symbol *> All;
  for (const auto &[Product, Factor] : Value.terms())
    if (Polynomial(Product, 1).varies())
      llvm::copy_if(Product, std::back_inserter(All),
                    [](const Symbol *S) { return !S->Varies; });
  std::vector<const Symbol *> Strides = All;
  std::ranges::sort(Strides, {}, [&](const Symbol *S) {
    return std::pair(-llvm::count(All, S), S->Id);
  });
  Strides.erase(llvm::unique(Strides), Strides.end());
  return Strides;
}

Polynomial unwrapped(const Polynomial &Value) {
  return Value.substitute([](const Symbol &S) {
    return S.Kind == Symbol::Wrapped ? unwrapped(S.Operands.front())
                                     : Polynomial::of(&S);
  });
}

} // namespace tma::analysis
