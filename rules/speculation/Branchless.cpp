// Replaces a branch that the processor cannot predict with arithmetic, selects
// or a table. A store that only one way makes goes to the real slot or a dummy.
//
// Before:  if (a[i] > limit) *out++ = a[i];
// After:   const bool above = a[i] > limit;
//          *SELECT(above, out, &unused) = a[i];
//          out += above;
#include "rules/advice/Branches.h"
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/selects/Filters.h"
#include "rules/analysis/selects/Speculator.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace tma::analysis;
using namespace tma::selects;

namespace tma {
namespace {

/// An arm that runs in less than this part of its decision's runs stays a
/// branch, since that is predicted.
constexpr double RareShare = 0.02;
/// One test of a whole condition must be mispredicted this much less.
constexpr double FusedMisses = 0.7;
/// Every loop has a way out, so a branch that must stay gets advice only if it
/// costs this much of the run.
constexpr double TimeWorthAdvice = 0.08;
/// A guess, even a poor one, lets later misses of the cache start early. Where
/// the loop waits for those this much longer than it loses on the branch, a
/// select would only line them up one after another.
constexpr double DominantWait = 3;
constexpr size_t TargetsShown = 5;

bool isIndirect(const Stmt *S) {
  const auto *Call = dyn_cast<CallExpr>(S);
  const auto *Method =
      Call ? dyn_cast_or_null<CXXMethodDecl>(Call->getDirectCallee()) : nullptr;
  if (Method)
    return Method->isVirtual() ||
           containerName(Method->getFunctionObjectParameterType()) ==
               "function";
  return Call ? !Call->getDirectCallee() || selects::nameOf(*Call) == "visit"
              : isa<IndirectGotoStmt>(S);
}

bool isDecision(const Stmt &S) {
  return isa<IfStmt, SwitchStmt, ConditionalOperator>(S) || logicalOf(&S) ||
         isIndirect(&S) || isFilter(S);
}

const Stmt &headOf(const Stmt *S) {
  if (const auto *If = dyn_cast<IfStmt>(S); If && If->getCond())
    return *If->getCond();
  const auto *Switch = dyn_cast<SwitchStmt>(S);
  return Switch ? *Switch->getCond() : *S;
}

/// The statement whose own expressions hold it.
const Stmt *statementOf(const Stmt *S, const Surroundings &Around) {
  while (isa<Expr>(S)) {
    const Stmt *Parent = Around.parentOf(S);
    const auto *If = dyn_cast_or_null<IfStmt>(Parent);
    if (!Parent ||
        isa<CompoundStmt, SwitchCase, LabelStmt, AttributedStmt>(Parent) ||
        bodyOf(Parent) == S ||
        (If && (If->getThen() == S || If->getElse() == S)))
      break;
    S = Parent;
  }
  return S;
}

class Advisor {
public:
  Advisor(const Site &Hot, const UnitContext &Unit, const Branches &Seen)
      : Unit(Unit), Decision(*Hot.Node), Seen(Seen),
        Around(*Hot.Function, Decision, Unit.Opts.StrictAliasing) {}

  void explainTargets(Finding &F) const {
    F.Message = "the processor cannot predict where this goes";
    F.Evidence = {note(Decision, Seen.costOf(Decision).describe())};
    const std::vector<BranchTarget> Targets = Seen.targetsOf(Decision);
    std::vector<std::string> Shares;
    for (const BranchTarget &Each :
         llvm::ArrayRef(Targets).take_front(TargetsShown))
      Shares.push_back(llvm::formatv(
          "{0} ({1:P0})",
          !isa<CallExpr>(Decision) ? "line " + std::to_string(Each.Where.Line)
          : Each.Function.empty()  ? "unknown code"
                                   : Each.Function,
          Each.Share));
    if (Targets.size() > TargetsShown)
      Shares.push_back(
          llvm::formatv("and {0} more", Targets.size() - TargetsShown));
    if (!Shares.empty())
      F.Evidence.push_back(
          note(Decision, "it goes to " + llvm::join(Shares, ", ")));
    F.Obstacle = note(
        Decision,
        isa<CallExpr>(Decision)
            ? "only another order of the work can help: group the items by "
              "target, with one array for each type or by sorting them once. "
              "If the targets differ only in constants, a table of those needs "
              "no call"
            : "only fewer jumps can help: join the operations that often "
              "follow each other into one");
  }

  void offerFixes(Finding &F) const {
    const SourceManager &SM = Unit.AST.getSourceManager();
    const Stmt &Root = *statementOf(&Decision, Around);
    F.Message = "the processor cannot predict this branch";
    F.Evidence = {note(headOf(&Decision), Seen.costOf(Decision).describe())};
    if (isFilter(Decision)) {
      Flattened Result =
          flattenFilter(cast<CallExpr>(Decision), Around.Function);
      std::tie(F.Fixes, F.Obstacle) = std::tie(Result.Fixes, Result.Obstacle);
      return;
    }
    if (!takesStatementsAhead(Root)) {
      F.Obstacle =
          note(Decision,
               "this is in the head of a statement, where no other can go");
      return;
    }
    F.Where = positionOf(Root.getBeginLoc(), SM);
    const IsRare Rare = [&](const Stmt &Arm, const Stmt &Of) {
      const auto Taken = Seen.runsOf(Arm), All = Seen.runsOf(headOf(&Of));
      return &Of != &Root && Taken && All && *Taken < RareShare * *All;
    };
    for (const Shape Wanted : shapesOf(Root)) {
      const Region Code = regionOf(Root, Wanted, Around, Rare);
      Flattened Result = flatten(Code, Around, Unit, suffixFor(Root));
      if (!Result.Fixes.empty()) {
        F.Fixes = std::move(Result.Fixes);
        F.Obstacle.reset();
        F.EndLine = endOf(Code.Statements.back()->getEndLoc(), SM).Line;
        return;
      }
      F.Obstacle = F.Obstacle ? F.Obstacle : Result.Obstacle;
    }
  }

private:
  Note note(const Stmt &S, std::string Message) const {
    return noteAt(S.getSourceRange(), std::move(Message), Unit.AST);
  }

  bool takesStatementsAhead(const Stmt &Root) const {
    const Stmt *Parent = Around.parentOf(&Root);
    if (!Parent || isa_and_nonnull<StmtExpr>(Around.parentOf(Parent)))
      return false;
    return isa<DeclStmt>(Root)
               ? isa<CompoundStmt>(Parent) && !Around.hasGoto()
               : isa<IfStmt, SwitchStmt, Expr, ReturnStmt>(Root);
  }

  /// The most thorough first.
  std::vector<Shape> shapesOf(const Stmt &Root) const {
    std::vector<Shape> Shapes;
    if (isa<IfStmt, SwitchStmt>(Root) && mayJumpOut(&Root))
      Shapes.push_back({.TakesRest = true});
    const auto *If = dyn_cast<IfStmt>(&Root);
    if (!If || !If->getCond()) {
      Shapes.emplace_back();
      return Shapes;
    }
    // Tests such as `i < n &&` cost nothing, and vouch for those after them.
    const std::vector<const Expr *> Parts = conjunctsOf(If->getCond());
    const size_t Most = If->getElse() ? 0 : Parts.size() - 1;
    size_t Steady = 0;
    while (Steady < Most && isSteady(*Parts[Steady]))
      ++Steady;
    for (size_t Guards = Steady; Guards <= Most; ++Guards)
      if (Guards == Steady || Seen.costIn(*Parts[Guards]).isUnpredictable())
        Shapes.push_back({.Guards = Guards});
    if (hasChoice(If->getCond()) && paysToFuse(*If) &&
        (Steady == 0 || Steady < Most))
      Shapes.push_back({.KeepsArms = true, .Guards = Steady});
    return Shapes;
  }

  bool isSteady(const Expr &Test) const {
    const std::optional<Outcomes> Went = Seen.outcomesOf(Test);
    return Went && Went->odds() > 1 - RareShare;
  }

  bool paysToFuse(const IfStmt &If) const {
    const std::optional<Outcomes> Went = Seen.outcomesOf(*If.getCond());
    const std::optional<double> Rate = Seen.costOf(If).MissRate;
    return !Went || !Rate ||
           std::min(Went->odds(), 1 - Went->odds()) < FusedMisses * *Rate;
  }

  /// The edits of one function must not declare the same names.
  std::string suffixFor(const Stmt &Root) const {
    llvm::SmallPtrSet<const Stmt *, 4> Earlier;
    bool IsPast = false;
    forEachStmt(Around.Function.getBody(), [&](const Stmt *S) {
      IsPast |= S == &Root;
      if (!IsPast && isDecision(*S) && Seen.costOf(*S).isUnpredictable())
        Earlier.insert(statementOf(S, Around));
    });
    if (Earlier.empty())
      return "";
    constexpr size_t Letters = 26;
    return "_" + std::string(Earlier.size() / Letters + 1,
                             char('a' + Earlier.size() % Letters));
  }

  const UnitContext &Unit;
  const Stmt &Decision;
  const Branches &Seen;
  const Surroundings Around;
};

class Branchless final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(A processor guesses which way each branch goes, and loses some twenty cycles when
it is wrong. A branch that depends on irregular data is wrong up to half of the
time. It is then cheaper to compute both ways and select the result.

    if (a[i] > limit)               const bool above = a[i] > limit;
      *out++ = a[i];          ->    *SELECT(above, out, &unused) = a[i];
                                    out += above;

The rule fires on an if, a switch, ?:, && or || that the profile shows to be
mispredicted. A predictable branch is all but free, and gets no finding. The
edit counts by adding truth values, selects between results, looks constants up
in a table, and collects what push_back would append in a small buffer. What
only one way may load or store goes through a pointer to the real object or to
a dummy, so no memory is touched that the original left alone. std::copy_if and
std::remove_if become functions that test a batch before they copy.

Compilers turn a plain ?: back into a branch, so the edit defines a macro for
its selects. There are four; --verify times them, and says whether the rebuilt
program still has a jump in the new lines.

An indirect or virtual call whose target cannot be predicted gets advice, with
its targets and their shares.

Assumptions that an edit may need:
  fp-contraction  the compiler may fuse other multiplications and additions
)";
  }

  std::optional<std::vector<std::unique_ptr<Site>>>
  ownSites(const UnitContext &Unit) const override {
    return findDecisions(Unit, isDecision);
  }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const Branches &Seen = Known.at(Hot, Unit);
    const BranchCost Cost = Seen.costOf(*Hot.Node);
    if (!Cost.isUnpredictable() || (isIndirect(Hot.Node) && Cost.Indirect == 0))
      return std::nullopt;
    if (Cost.TimeShare && waitForMemoryIn(Hot) * Hot.Measured.Share >
                              DominantWait * *Cost.TimeShare)
      return std::nullopt;
    const Advisor Advice(Hot, Unit, Seen);
    Finding F = findingAt(Hot, "");
    if (isIndirect(Hot.Node))
      Advice.explainTargets(F);
    else
      Advice.offerFixes(F);
    if (F.Fixes.empty() && Cost.TimeShare && Cost.MissSamples == 0 &&
        *Cost.TimeShare < TimeWorthAdvice)
      return std::nullopt;
    return F;
  }

  mutable BranchesByFunction Known;
};

const RuleRegistry::Add<Branchless>
    Entry("branchless",
          "Replace unpredictable branches with selects or tables");

} // namespace
} // namespace tma
