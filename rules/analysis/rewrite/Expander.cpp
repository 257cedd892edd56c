// An expanded variable needs an element for each iteration of the root loop.
// Taking that from the heap could fail, so a long or unknown loop runs in
// strips, each with a small array on the stack:
//
//   for (j_begin = 0, j_end; j_begin < n; j_begin = j_end) {
//     double sum[1024];
//     ...for (j = j_begin; j < j_end; j++) sum[j - j_begin]...
#include "rules/analysis/rewrite/Expander.h"

#include "rules/analysis/rewrite/Headers.h"

using namespace clang;
using llvm::Expected;
using llvm::formatv;
using llvm::StringRef;

namespace tma::analysis {
namespace {

// With doubles, a few such arrays stay in the first-level cache.
constexpr Coefficient StripLength = 1024;

} // namespace

llvm::Error Expander::prepareArrays() {
  const CountedLoop &Root = *Nest.root().Loop;
  if (llvm::all_of(Expansions, std::mem_fn(&Expansion::FinalStore)))
    return llvm::Error::success();
  const auto *For = dyn_cast<ForStmt>(Root.Source);
  if (!For || Root.Increment != 1 || Nest.isConstexpr() ||
      !(Nest.AST.getLangOpts().CPlusPlus || Nest.AST.getLangOpts().C99) ||
      !llvm::all_of(Root.Restrictions, [&](const Polynomial &Each) {
        return Nest.solver().implies({}, Each) ||
               Root.Counter->Type->isUnsignedIntegerType();
      }))
    return Nest.refuse(Root.Source,
                       "'" + Expansions.front().Var->getName() +
                           "' would need an element for each iteration of this "
                           "loop, which does not count up by one");
  const std::string &Counter = Root.Counter->Name;
  const Polynomial Limit =
      Root.Bounds.back() + Polynomial::of(Root.Counter) + 1;
  const std::optional<Coefficient> Trips = Limit.folded().asConstant();
  // A named limit may grow later, so only a literal is sure to fit the stack.
  if (Root.Start == 0 && Root.Bounds.size() == 2 && Limit.asConstant() &&
      *Trips > 0 && *Trips <= StripLength) {
    ArrayLength = Spell.value(Limit);
    ArrayIndex = Counter;
    return llvm::Error::success();
  }
  StripBegin = Text.freshName(Counter + "_begin", Whole);
  StripEnd = Text.freshName(Counter + "_end", Whole);
  ArrayLength = Spell.value(StripLength);
  ArrayIndex = Counter + " - " + StripBegin;
  return llvm::Error::success();
}

std::string Expander::homeOf(const Expansion &Each) {
  return Each.FinalStore
             ? Spell.operand(Each.home())
             : formatv("{0}[{1}]", ArrayNames.lookup(Each.Var), ArrayIndex)
                   .str();
}

llvm::Error Expander::rename(const Expansion &Each, Touchups &Changes) {
  for (const DeclRefExpr *Use : usesIn(Each.Level->Loop->Body)) {
    if (variableOf(Use) != Each.Var)
      continue;
    const std::optional<Span> Where = Text.spanOf(Use->getSourceRange());
    if (!Where || Text[*Where] != Each.Var->getName())
      return refuseMacro(Nest, Use);
    Changes[*Where] = homeOf(Each);
  }
  return llvm::Error::success();
}

llvm::Error Expander::prepare(llvm::ArrayRef<Expansion> All, Touchups &Changes,
                              const std::optional<Shape> &Tile) {
  Expansions = All;
  // An array must not hide a variable from outside that it stands for.
  for (const Expansion &Each : All)
    if (!ArrayNames.contains(Each.Var))
      ArrayNames[Each.Var] =
          Nest.isDeclaredInside(Each.Var)
              ? Each.Var->getNameAsString()
              : Text.freshName(
                    Each.Var->getNameAsString() + "_" +
                        (Tile ? "tile" : Nest.root().Loop->Counter->Name),
                    Whole);
  if (Tile) {
    ArrayLength = Tile->Lengths;
    ArrayIndex = Tile->Indices;
  } else if (llvm::Error Refused = prepareArrays()) {
    return Refused;
  }
  for (const Expansion &Each : Expansions)
    if (llvm::Error Refused = rename(Each, Changes))
      return Refused;
  return llvm::Error::success();
}

std::vector<std::string> Expander::declarationsAt(const Node *Level) const {
  std::vector<std::string> Lines;
  for (const Expansion &Each : Expansions)
    if (Each.Level == Level && !Each.FinalStore) {
      const std::string Type = Spell.typeOf(*Each.Var);
      Lines.push_back(formatv("{0}{1}{2}[{3}];", Type,
                              Type.ends_with('*') ? "" : " ",
                              ArrayNames.lookup(Each.Var), ArrayLength));
    }
  return Lines;
}

Expected<std::string> Expander::initialValue(const VarDecl &Var,
                                             const Touchups &Changes) const {
  const std::optional<Span> Name = Text.spanOf(Var.getLocation());
  const std::optional<Span> All =
      Text.spanOf({Var.getLocation(), Var.getEndLoc()});
  if (!Name || !All)
    return refuseMacro(Nest, Var.getInit());
  // What follows the name: `= x`, `{x}`, `(x)`, `= {x}` or nothing.
  const std::string Code = Text.code({Name->End, All->End}, Changes);
  StringRef Value = StringRef(Code).ltrim();
  const bool IsAssigned = Value.consume_front("=");
  Value = Value.ltrim();
  const bool IsList = Value.starts_with("{");
  const std::string Type = Spell.typeOf(Var);
  if (!Var.getType()->isRecordType()) {
    if (IsList || !IsAssigned)
      Value = Value.drop_front()
                  .drop_back(Value.ends_with(IsList ? "}" : ")"))
                  .trim();
    return Value.empty() ? "0" : Value.rtrim(',').str();
  }
  if (!Nest.AST.getLangOpts().CPlusPlus)
    return (IsList ? "(" + Type + ")" : "") + Value.str();
  return IsList || (!IsAssigned && !Value.empty())
             ? Type + Value.str()
             : (Type + "(" + Value + ")").str();
}

Expected<std::string> Expander::statement(const Node &N,
                                          const Touchups &Changes) {
  const std::vector<const VarDecl *> Declared = declaredBy(N.Source);
  std::vector<std::string> Assignments;
  bool IsExpanded = false;
  for (const VarDecl *Var : Declared) {
    const auto *Each = std::ranges::find(Expansions, Var, &Expansion::Var);
    if (Each == Expansions.end())
      continue;
    IsExpanded = true;
    if (!Var->hasInit())
      continue;
    Expected<std::string> Value = initialValue(*Var, Changes);
    if (!Value)
      return Value.takeError();
    Assignments.push_back(homeOf(*Each) + " = " + *Value + ";");
  }
  return IsExpanded ? llvm::join(Assignments, "\n")
                    : Text.code(*Text.statement(N.Source), Changes);
}

std::string Expander::headerInStrip() const {
  const CountedLoop &Root = *Nest.root().Loop;
  return headerWith(Root, StripBegin, Root.Counter->Name + " < " + StripEnd,
                    Text, Spell);
}

Conjunction Expander::inStrip(const Conjunction &Bounds) const {
  const CountedLoop &Root = *Nest.root().Loop;
  const auto Distance = [&](StringRef Name) {
    return Polynomial::of(Root.Counter) -
           Polynomial::of(Nest.symbols().counter(Name, Root.Counter->Type));
  };
  Conjunction Confined{Distance(StripBegin), -Distance(StripEnd) - 1};
  llvm::copy_if(Bounds, std::back_inserter(Confined), [&](const Polynomial &P) {
    return !llvm::is_contained(Root.Bounds, P);
  });
  return Confined;
}

std::string Expander::inStrips(StringRef Body) {
  const CountedLoop &Root = *Nest.root().Loop;
  const auto &For = *cast<ForStmt>(Root.Source);
  const std::string Type = Spell.typeOf(*Root.Variable);
  const Polynomial Counter = Polynomial::of(Root.Counter);
  std::optional<Polynomial> Limit;
  for (const Polynomial &Bound : Root.Bounds)
    if (Bound.coefficientOf({Root.Counter}) < 0) {
      const Polynomial Own = Bound + Counter + 1;
      Limit =
          Limit ? Nest.symbols().apply(Symbol::Min, {*Limit, Own}, {}) : Own;
    }
  const Symbol *Begin = Nest.symbols().counter(StripBegin, Root.Counter->Type);
  const Polynomial Left = *Limit - Polynomial::of(Begin);
  const bool IsSameType = !Limit->anySymbol([&](const Symbol &S) {
    return !S.Type.isNull() && S.Type != Root.Counter->Type;
  });
  const std::string End = Spell.value(*Limit);
  const std::string Start =
      Text.spanOf(counterOf(For).second->getSourceRange()) &&
              !isa<InitListExpr>(counterOf(For).second)
          ? Text.code(*Text.spanOf(counterOf(For).second->getSourceRange()))
          : Spell.value(Root.Start);
  const std::string Head =
      formatv("for ({0} {1} = {2}, {3}; {4}; {1} = {3})", Type, StripBegin,
              Start, StripEnd, Spell.test(Left - 1, Begin));
  // In this form, no value exceeds the limit, so none can overflow.
  const std::string Next = formatv(
      "{0} = {1} > {2} ? {3} + {2} : {4};", StripEnd, Spell.value(Left),
      ArrayLength, StripBegin, IsSameType ? End : Spell.cast(Type, End));
  return Text.block(Head, Next + "\n" + Body.str());
}

} // namespace tma::analysis
