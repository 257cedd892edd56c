// Tells the compiler which arm of an `if` is rare, so that it moves that arm
// away and the usual path takes no jump.
//
// Before:  if (lost) { resend(); }
// After:   if (lost) [[unlikely]] { resend(); }
#include "rules/advice/Rule.h"
#include "rules/advice/SourceFlow.h"
#include "rules/analysis/cold/Fetching.h"
#include "rules/analysis/cold/Outline.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/rewrite/SourceText.h"

#include "clang/Basic/Builtins.h"

using namespace clang;
using namespace tma::analysis;
using namespace tma::cold;

namespace tma {
namespace {

bool hasHint(const RareArm &Rare) {
  bool Found = Stmt::getLikelihood(Rare.If->getThen(), Rare.If->getElse()) !=
               Stmt::LH_None;
  forEachStmt(Rare.If->getCond(), [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    Found |= Call &&
             llvm::is_contained({Builtin::BI__builtin_expect,
                                 Builtin::BI__builtin_expect_with_probability,
                                 Builtin::BI__builtin_unpredictable},
                                Call->getBuiltinCallee());
  });
  return Found || isKnownToBeCold(Rare.arm());
}

/// What makes 0 or 1 of the condition, if it is not that already.
llvm::StringRef conversionFor(const RareArm &Rare, const ASTContext &AST) {
  const Expr *Condition = Rare.If->getCond()->IgnoreUnlessSpelledInSource();
  const auto *Binary = dyn_cast<BinaryOperator>(Condition);
  // Another instantiation may overload the operators.
  bool IsDependent = false;
  if (const FunctionDecl *Pattern =
          Rare.Function->getTemplateInstantiationPattern())
    forEachStmt(Pattern->getBody(), [&](const Stmt *S) {
      const auto *If = dyn_cast<IfStmt>(S);
      IsDependent |= If && If->getIfLoc() == Rare.If->getIfLoc() &&
                     If->getCond()->isTypeDependent();
    });
  if (Condition->isKnownToHaveBooleanValue() && !IsDependent &&
      !(Binary && Binary->isCommaOp()))
    return "";
  return AST.getLangOpts().CPlusPlus ? "static_cast<bool>" : "!!";
}

/// None if the text does not allow one.
std::vector<Edit> hintFor(const RareArm &Rare, const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  const IfStmt &If = *Rare.If;
  if (!If.getLParenLoc().isFileID() || !If.getRParenLoc().isFileID())
    return {};
  const SourceText Text(AST, If.getIfLoc());
  // Other units may include a header under an older standard.
  if (AST.getLangOpts().CPlusPlus20 && SM.isInMainFile(If.getIfLoc()) &&
      !isa<DeclStmt, LabelStmt, SwitchCase, AttributedStmt>(If.getThen())) {
    const unsigned End = SM.getFileOffset(If.getRParenLoc()) + 1;
    return {Text.replace({End, End},
                         Rare.isThen() ? " [[unlikely]]" : " [[likely]]")};
  }
  const std::optional<Span> Test = Text.spanOf(If.getCond()->getSourceRange());
  if (!Test || If.hasVarStorage() || Text[*Test].contains('#'))
    return {};
  const std::string Conversion = conversionFor(Rare, AST).str();
  return {Text.replace({Test->Begin, Test->Begin},
                       "__builtin_expect(" + Conversion +
                           (Conversion.empty() ? "" : "(")),
          Text.replace({Test->End, Test->End},
                       llvm::formatv("{0}, {1})", Conversion.empty() ? "" : ")",
                                     int(!Rare.isThen())))};
}

class BranchHint final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(A compiler guesses which arm of an `if` is the usual one. Where it is wrong, the
hot path jumps around code that hardly runs, and that code takes room in the
instruction cache. A hint corrects the guess.

    if (lost) {            ->   if (lost) [[unlikely]] {               C++20
                                if (__builtin_expect(!!(lost), 0)) {   before

The rule fires only if the program waits for instructions at least a fifth of
the time. It hints a condition that went one way in 98% of its traced runs, and
only if that way took a jump. The hints of a file are one finding. A hint never
changes what a program does, but it slows down an input for which it is wrong.
)";
  }

  std::optional<std::vector<std::unique_ptr<Site>>>
  ownSites(const UnitContext &Unit) const override {
    std::vector<std::unique_ptr<Site>> Sites;
    for (RareArms &InFile : findRareArms(Unit, [&](const RareArm &Rare) {
           return Rare.IsInTheWay && !hasHint(Rare) &&
                  !hintFor(Rare, Unit.AST).empty();
         })) {
      Sites.push_back(std::make_unique<Site>(InFile.site()));
      Found[Sites.back().get()] = std::move(InFile);
    }
    return Sites;
  }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const RareArms &InFile = Found.at(&Hot);
    const size_t Count = InFile.Arms.size();
    Finding F = findingAt(
        Hot,
        llvm::formatv("the hot path jumps around the rare arm of {0}; {1}",
                      Count == 1 ? "this `if`"
                                 : llvm::utostr(Count) + " `if`s in this file",
                      describeFetching(Unit.Recorded).front()));
    F.Evidence = InFile.notes(Unit.AST);
    Fix &Hints = F.Fixes.emplace_back(
        Fix{.Title = "tell the compiler which way is usual",
            .Justification = "a hint changes only where code is placed"});
    for (const RareArm &Rare : InFile.Arms)
      llvm::append_range(Hints.Edits, hintFor(Rare, Unit.AST));
    return F;
  }

  mutable std::map<const Site *, RareArms> Found;
};

const RuleRegistry::Add<BranchHint>
    Entry("branch-hint", "Hint the branches whose usual way takes a jump");

} // namespace
} // namespace tma
