// A call of std::accumulate or std::inner_product becomes one of a function
// that takes the same arguments. std::reduce would not do: it adds elements to
// each other in their own type, and libstdc++'s has only four chains.
#include "rules/analysis/arithmetic/Lanes.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/arithmetic/Helpers.h"

using namespace clang;
using llvm::formatv;
using llvm::StringRef;

namespace tma::arithmetic {
namespace {

constexpr const char *Definition =
    R"(// Like std::{0}, with partial results that do not wait for each other.
template <int Lanes, typename Iterator, {1}>
{2}T @(Iterator first, Iterator last, {3}) {{
  T parts[Lanes] = {{};
{4}  for (auto blocks = (last - first) / Lanes; blocks > 0; --blocks) {{
    #pragma GCC unroll 16
    for (int lane = 0; lane < Lanes; ++lane, {5})
      parts[lane] = {6};
  }
  for (const T part : parts)
    total = {7};
  for (; first != last; {5})
    total = {8};
  return total;
})";

bool isProduct(const CallExpr &Call) {
  return Call.getDirectCallee()->getName() == "inner_product";
}

/// Null if the call has none.
const Expr *operationOf(const CallExpr &Call) {
  const unsigned Index = isProduct(Call) ? 4 : 3;
  return Index < Call.getNumArgs() ? Call.getArg(Index) : nullptr;
}

/// What `[](double sum, const Item &x) { return sum + x.weight; }` does.
std::optional<Accumulator> foldBy(const FunctionDecl &Operation, QualType Type,
                                  const ASTContext &AST) {
  const auto *Body = dyn_cast<CompoundStmt>(Operation.getBody());
  const auto *Return =
      Body ? dyn_cast_or_null<ReturnStmt>(Body->body_back()) : nullptr;
  if (!Return || !Return->getRetValue() || Operation.getNumParams() != 2 ||
      !Operation.getReturnType()->isRealFloatingType())
    return std::nullopt;
  const ParmVarDecl *Old = Operation.getParamDecl(0);
  const std::vector<const DeclRefExpr *> Uses = usesIn(Return);
  const auto Use = llvm::find_if(
      Uses, [&](const DeclRefExpr *Each) { return variableOf(Each) == Old; });
  size_t Returns = 0;
  forEachStmt(Body, [&](const Stmt *S) { Returns += isa<ReturnStmt>(S); });
  if (Use == Uses.end() || Returns != 1 ||
      Old->getType()->isRValueReferenceType() ||
      plain((*Use)->getType()) != Type ||
      countUses(Old, Body) != countUses(Old, Return))
    return std::nullopt;
  std::optional<Accumulator> Found =
      accumulation(*Use, Return->getRetValue(), AST);
  if (Found && Found->Compared && !isRepeatable(*Found->Compared, Operation))
    return std::nullopt;
  return Found;
}

} // namespace

std::optional<Accumulator> foldIn(const Stmt &S, const ASTContext &AST) {
  const auto *Call = dyn_cast<CallExpr>(&S);
  if (!Call || !isAlgorithmCall(S) ||
      !llvm::is_contained({"accumulate", "inner_product"},
                          Call->getDirectCallee()->getNameAsString()) ||
      !Call->getType()->isRealFloatingType() ||
      !isFlatIterator(Call->getArg(0)->getType()))
    return std::nullopt;
  const Expr *Operation = operationOf(*Call);
  const StringRef Standard =
      Operation ? containerName(Operation->getType()) : "plus";
  if (Standard == "plus" || Standard == "multiplies") {
    // A class may mean anything by its operators, and std::plus<int> truncates.
    const FunctionDecl *Defined =
        Operation ? callOperatorOf(*Operation) : nullptr;
    bool IsOfNumbers =
        !Defined || Defined->getReturnType()->isRealFloatingType();
    forEachStmt(Call->getDirectCallee()->getBody(), [&](const Stmt *Part) {
      const auto *Read = dyn_cast<Expr>(Part);
      const auto *Unary = dyn_cast<UnaryOperator>(Part);
      const auto *Operator = dyn_cast<CXXOperatorCallExpr>(Part);
      if ((Unary && Unary->getOpcode() == UO_Deref) ||
          (Operator && Operator->getOperator() == OO_Star))
        IsOfNumbers &= Read->getType()->isArithmeticType() && !ownCallee(Part);
    });
    if (!IsOfNumbers)
      return std::nullopt;
    return Accumulator{Call, Standard == "plus" ? Accumulator::Sum
                                                : Accumulator::Product};
  }
  const FunctionDecl *Own = callOperatorOf(*Operation);
  std::optional<Accumulator> Found =
      Own ? foldBy(*Own, plain(Call->getType()), AST) : std::nullopt;
  if (Found)
    Found->Target = Call;
  return Found;
}

llvm::Expected<Fix> splitFold(const Site &Where, const Accumulator &Folded,
                              unsigned Lanes) {
  const ASTContext &AST = Where.Function->getASTContext();
  const auto &Call = *cast<CallExpr>(Where.Node);
  const SourceText Text(AST, Call.getBeginLoc());
  const auto *Callee =
      dyn_cast<DeclRefExpr>(Call.getCallee()->IgnoreImpCasts());
  const std::optional<Span> Named =
      Text.spanOf(Call.getCallee()->getSourceRange());
  if (!Named || !Callee || Callee->hasExplicitTemplateArgs() ||
      !AST.getLangOpts().CPlusPlus11)
    return llvm::make_error<Refusal>(noteAt(
        Call.getSourceRange(),
        "the call is in a macro, names its types, or predates C++11", AST));

  const bool HasTwo = isProduct(Call), HasOwn = operationOf(Call) != nullptr;
  const StringRef Term = !HasTwo  ? "*first"
                         : HasOwn ? "combine(*first, *other)"
                                  : "*first * *other";
  const auto Step = [&](StringRef Old) {
    return formatv(HasOwn ? "fold({0}, {1})" : "{0} + {1}", Old, Term).str();
  };
  const auto Join = [&](StringRef Second, StringRef Total, StringRef Fold,
                        StringRef Combine) {
    return ((HasTwo ? Second : "") + Total + (HasOwn ? Fold : "") +
            (HasOwn && HasTwo ? Combine : ""))
        .str();
  };
  constexpr std::array Merges{"total + part", "total * part",
                              "part < total ? part : total",
                              "part > total ? part : total"};
  constexpr std::array Stems{"sum", "product", "minimum", "maximum"};
  Fix Result{.Title = formatv("split the {0} into {1} parts",
                              Stems[Folded.Kind], Lanes),
             .Level = Safety::Assumed,
             .Justification = whyItRounds(Folded, "the result"),
             .Assumptions = {"reassociation"}};
  const std::string Name = provide(
      formatv("{0}{1}{2}_in_parts", Stems[Folded.Kind],
              HasTwo ? "_of_pairs" : "", HasOwn ? "_by" : "")
          .str(),
      formatv(
          Definition, HasTwo ? "inner_product" : "accumulate",
          Join("typename Other, ", "typename T", ", typename Fold",
               ", typename Combine"),
          AST.getLangOpts().CPlusPlus20 ? "constexpr " : "",
          Join("Other other, ", "T total", ", Fold fold", ", Combine combine"),
          Folded.Kind == Accumulator::Sum
              ? ""
              : formatv("  for (T &part : parts)\n    part = {0};\n",
                        Folded.isExtreme() ? "total" : "1")
                    .str(),
          HasTwo ? "++first, ++other" : "++first", Step("parts[lane]"),
          Merges[Folded.Kind], Step("total"))
          .str(),
      *Where.Function, Result.Edits);
  Result.Edits.push_back(
      Text.replace(*Named, formatv("{0}<{1}>", Name, Lanes)));
  return Result;
}

} // namespace tma::arithmetic
