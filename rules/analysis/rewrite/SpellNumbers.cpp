// The half of the speller that writes polynomials and comparisons, in a type in
// which they neither overflow nor wrap.
#include "rules/analysis/rewrite/Speller.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

/// `A > B` or `A >= B`, whichever needs no `+ 1` that could overflow.
Polynomial exceeds(const Polynomial &A, const Polynomial &B) {
  const Polynomial Excess = A - B;
  return Excess.constantTerm() < 0 ? Excess : Excess - 1;
}

/// After promotion.
bool isUnsigned(const Symbol &S, const ASTContext &AST) {
  return !S.Type.isNull() && S.Type->isUnsignedIntegerOrEnumerationType() &&
         !AST.isPromotableIntegerType(S.Type);
}

} // namespace

std::string Speller::computed(const Symbol &S) {
  const std::vector<Polynomial> &Op = S.Operands;
  const auto Choice = [&](const Polynomial &Condition, const Polynomial &Then,
                          const Polynomial &Else) {
    const bool HasProduct = llvm::any_of(Op, [](const Polynomial &Each) {
      return Each.size() > 1 ||
             (Each.size() == 1 && Each.terms().begin()->first.size() > 1);
    });
    const bool HasNegative =
        Then.asConstant().value_or(0) < 0 || Else.asConstant().value_or(0) < 0;
    const Arithmetic In =
        HasNegative || (HasProduct && !isAllWide(Polynomial::of(&S)))
            ? "long"
            : arithmeticFor(Polynomial::of(&S));
    // Two symbols can have one spelling: a variable, and its unsigned value.
    if (sum(Then, In) == sum(Else, In))
      return "(" + sum(Then, In) + ")";
    return "(" + test(Condition) + " ? " + sum(Then, In) + " : " +
           sum(Else, In) + ")";
  };
  switch (S.Kind) {
  case Symbol::Counter:
  case Symbol::Constant:
    return Indices.contains(&S) ? Indices.at(&S) : S.Name;
  case Symbol::Stored:
    return place(S.Where);
  case Symbol::Length:
    return containerName(S.Where.type()) == "unique_ptr" ||
                   !S.Where.type()->isRecordType()
               ? fail()
               : select(S.Where, "size()");
  case Symbol::Max:
    return Choice(exceeds(Op[0], Op[1]), Op[0], Op[1]);
  case Symbol::Min:
    return Choice(exceeds(Op[1], Op[0]), Op[0], Op[1]);
  case Symbol::Select:
    return Choice(Op[0], Op[1], Op[2]);
  case Symbol::Wrapped:
    if (const Symbol *Only = Op[0].asSymbol(); Only && Only->Type == S.Type)
      return symbol(*Only, "");
    if (isUnsigned(S, Nest.AST) && Op[0].size() == 1 &&
        (Op[0] - Op[0].constantTerm()).asSymbol() &&
        (Op[0] - Op[0].constantTerm()).asSymbol()->Type == S.Type &&
        llvm::isInt<31>(static_cast<int64_t>(Op[0].constantTerm())))
      return "(" + sum(Op[0], "") + ")";
    return cast(S.Type.getAsString(), sum(Op[0], "unsigned long"));
  case Symbol::Quotient:
  case Symbol::Remainder:
    return "((" + value(Op[0]) +
           (S.Kind == Symbol::Quotient ? ") / (" : ") % (") + value(Op[1]) +
           "))";
  default:
    return fail();
  }
}

std::string Speller::symbol(const Symbol &S, Arithmetic In) {
  // SIZE_MAX for "no limit" would turn negative.
  if (In == "long" && mayBeHuge(Polynomial::of(&S)))
    return fail();
  // The user's own words are best, but for a plain variable they may be a cast.
  const Origin *From = Nest.originOf(&S);
  const Expr *Source = From ? From->Source : nullptr;
  const bool IsPlain = S.Kind == Symbol::Stored && S.Where.Steps.empty();
  const bool IsSameType = Source && plain(Source->getType()) == S.Type;
  const std::string Code =
      IsSameType && !IsPlain && Text.spanOf(Source->getSourceRange())
          ? operand(Source)
          : computed(S);
  return In.empty() || (!S.Type.isNull() && S.Type.getAsString() == In)
             ? Code
             : cast(In, Code);
}

Speller::Arithmetic Speller::arithmeticFor(const Polynomial &Number) const {
  bool HasSigned = false;
  bool HasNarrowUnsigned = false;
  bool HasUnsigned = false;
  std::function<void(const Polynomial &)> Scan = [&](const Polynomial &P) {
    for (const auto &[Product, Factor] : P.terms())
      for (const Symbol *S : Product) {
        if (S->Type.isNull()) {
          llvm::for_each(S->Operands, Scan);
          continue;
        }
        const bool Unsigned = isUnsigned(*S, Nest.AST);
        HasUnsigned |= Unsigned;
        HasNarrowUnsigned |= Unsigned && !Nest.symbols().isWide(S->Type);
        HasSigned |= !Unsigned && !(S->Kind == Symbol::Constant &&
                                    S->Operands.front().constantTerm() >= 0);
      }
  };
  Scan(Number);
  return (HasUnsigned && HasSigned) || HasNarrowUnsigned ? "long" : "";
}

bool Speller::mayBeHuge(const Polynomial &Number) const {
  return Number.anySymbol([&](const Symbol &S) {
    return S.Kind == Symbol::Wrapped && Nest.symbols().isWide(S.Type) &&
           !Nest.solver().implies({}, S.Operands.front());
  });
}

bool Speller::isAllWide(const Polynomial &Number) const {
  return !Number.anySymbol([&](const Symbol &S) {
    return !S.Type.isNull() && S.Kind != Symbol::Constant &&
           !Nest.symbols().isWide(S.Type);
  });
}

std::string Speller::sum(const Polynomial &Number, Arithmetic In) {
  std::vector<std::pair<Monomial, Coefficient>> Terms(Number.terms().begin(),
                                                      Number.terms().end());
  std::ranges::stable_partition(
      Terms, [](const auto &Term) { return Term.second > 0; });
  std::string Code;
  for (const auto &[Product, Factor] : Terms) {
    llvm::SmallVector<std::string> Factors;
    for (const Symbol *S : Product) {
      // One wide operand widens the rest, unless that one is unsigned.
      const bool Leads =
          Factors.empty() &&
          (Code.empty() || Product.size() > 1 || (Factor != 1 && Factor != -1));
      const bool Differs =
          In == "long" &&
          (S->Type.isNull() ||
           (isUnsigned(*S, Nest.AST) && Nest.symbols().isWide(S->Type)));
      Factors.push_back(symbol(*S, Leads || Differs ? In : ""));
    }
    if (const Coefficient Size = Factor < 0 ? -Factor : Factor;
        Size != 1 || Product.empty())
      Factors.push_back(llvm::utostr(static_cast<uint64_t>(Size)));
    Code +=
        Code.empty() ? (Factor < 0 ? "-" : "") : (Factor < 0 ? " - " : " + ");
    Code += llvm::join(Factors, " * ");
  }
  return Code.empty() ? "0" : Code;
}

std::string Speller::value(const Polynomial &Number) {
  if (const Symbol *Only = Number.asSymbol()) {
    const std::string Code = symbol(*Only, "");
    return Only->Type.isNull() ? Code.substr(1, Code.size() - 2) : Code;
  }
  return sum(Number, arithmeticFor(Number));
}

std::string Speller::index(const Polynomial &Number) {
  const bool IsPlain =
      Number.asSymbol() || isAllWide(Number) ||
      (Number.size() == 1 && (Number - Number.constantTerm()).asSymbol());
  return IsPlain ? value(Number) : sum(Number, "long");
}

std::string Speller::multiple(StringRef Unit, const Polynomial &Number) {
  if (Number == 1)
    return Unit.str();
  if (Number.terms().size() == 1 && Number.terms().begin()->second > 0)
    return (Unit + " * " + sum(Number, "")).str();
  return (Unit + " * (" + sum(Number, "long") + ")").str();
}

std::string Speller::comparison(const Polynomial &Condition,
                                bool GreaterFirst) {
  const bool IsStrict = Condition.constantTerm() < 0;
  Polynomial Greater;
  Polynomial Less;
  for (const Polynomial Rest = Condition + (IsStrict ? 1 : 0);
       const auto &[Product, Factor] : Rest.terms())
    (Factor > 0 ? Greater : Less) += {Product, Factor > 0 ? Factor : -Factor};

  const auto IsAtom = [](const Polynomial &Side) {
    return Side.asSymbol() || Side.asConstant();
  };
  // A limit such as INT_MAX must survive being added to.
  const auto MayOverflow = [](const Polynomial &Side) {
    const Polynomial Folded = Side.folded();
    return !(Folded - Folded.constantTerm()).asSymbol() && !Folded.asConstant();
  };
  const bool AnyUnsigned = Condition.anySymbol(
      [&](const Symbol &S) { return isUnsigned(S, Nest.AST); });
  Arithmetic In = arithmeticFor(Condition);
  const Symbol *A = Greater.asSymbol();
  const Symbol *B = Less.asSymbol();
  if (IsAtom(Greater) && IsAtom(Less) &&
      (!A || !B || (A->Type == B->Type && !A->Type.isNull())))
    In = "";
  // An unsigned value that stands for a negative one shows only as signed.
  if (((MayOverflow(Greater) || MayOverflow(Less)) && !isAllWide(Condition)) ||
      (AnyUnsigned && Less == 0 && !IsStrict))
    In = "long";
  // Subtracting from the other side is safe where adding to INT_MAX is not.
  for (auto [Side, Other] :
       {std::pair(&Greater, &Less), std::pair(&Less, &Greater)}) {
    const Coefficient Added = Side->constantTerm();
    if (Added <= 0 || Side->size() == 0)
      continue;
    if (mayBeHuge(*Side))
      return fail();
    if (!AnyUnsigned || !In.empty()) {
      *Side += -Added;
      *Other += -Added;
    }
  }
  const std::string Equal = IsStrict ? " " : "= ";
  return GreaterFirst ? sum(Greater, In) + " >" + Equal + sum(Less, In)
                      : sum(Less, In) + " <" + Equal + sum(Greater, In);
}

std::string Speller::test(const Polynomial &Condition) {
  const bool HasGreater = llvm::any_of(Condition.terms(), [](const auto &Term) {
    return Term.second > 0 && !Term.first.empty();
  });
  return comparison(Condition, HasGreater);
}

std::string Speller::test(const Polynomial &Condition, const Symbol *Counter) {
  return comparison(Condition, Condition.coefficientOf({Counter}) > 0);
}

} // namespace tma::analysis
