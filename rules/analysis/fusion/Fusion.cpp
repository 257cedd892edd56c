// In the fused loop, iteration i of a later pass comes ahead of the iterations
// after i of every earlier one. So no element that one of them writes may be
// touched by both. Where a stencil does that, the later pass may still follow a
// few iterations behind.
#include "rules/analysis/fusion/Fusion.h"

#include "rules/analysis/nest/Names.h"
#include "rules/analysis/rewrite/Headers.h"

using namespace clang;
using llvm::Error;

namespace tma::fusion {
namespace {

constexpr int MaxLag = 4;

Error pointless() { return llvm::make_error<Pointless>(); }

class Planner {
public:
  Planner(const LoopNest &Nest, NestEdit &Change, Plan &Result)
      : Nest(Nest), Change(Change), Needs(Change.Needs), Result(Result),
        Passes(Result.Passes) {}

  Error addPasses(size_t Depth) {
    for (const Node *Loop : Nest.root().Children) {
      Pass &Added = Passes.emplace_back(Pass{perfectChain(*Loop)});
      if (!Loop->Loop || Added.Levels.size() < Depth)
        return pointless();
      Added.Levels.resize(Depth);
    }
    for (const Pass &Each : llvm::drop_begin(Passes))
      if (!reusesData(Each))
        return pointless();
    return Error::success();
  }

  Error checkHeaders() const {
    for (const Pass &Each : Passes)
      for (const Node *Level : Each.Levels) {
        if (Level->Loop->Breaks || Level->Loop->CounterIsReadLater)
          return Nest.refuse(Level->Source,
                             "this loop can end early, or its counter is used "
                             "after it");
        if (llvm::any_of(Level->Does.Accesses, std::mem_fn(&Access::Writes)))
          return Nest.refuse(Level->Source, "this header changes memory");
        if (Each.Levels.size() > 1 && !isa<ForStmt>(Level->Source))
          return pointless();
      }
    return checkScratchVariables();
  }

  void separate() {
    for (const auto &[A, B, Between] : Overlaps)
      if (Between.Kind == Relation::SameRows
              ? !Change.Apart->separateRows(A->Where, B->Where)
              : !Change.Apart->separate(Between.First, Between.Second))
        Change.Agreed.Untestable = {A, B};
    Change.HasFallback =
        !Needs.conditions().empty() || !Needs.rowLengths().empty();
  }

  /// In step if that is possible, else with the least lag.
  Error order() {
    const Preconditions Before = Needs;
    for (int Lag = -1; Lag <= MaxLag; ++Lag) {
      if (!llvm::errorToBool(
              order(Lag < 0 ? std::nullopt : std::optional(Lag))))
        return Error::success();
      Needs = Before;
      Overlaps.clear();
      Change.Agreed = {};
    }
    return pointless();
  }

private:
  /// With \p Lag, the last pass need not match the others.
  Error order(std::optional<int> Lag) {
    Passes.back().Lag = Lag;
    if (!fitBounds() || (Lag && !canTrail(Passes.back())))
      return pointless();
    for (const PlacedAccess &A : Change.Accesses)
      for (const PlacedAccess &B : Change.Accesses)
        if (Error Refused = check(A, B))
          return Refused;
    return Error::success();
  }

  size_t indexOf(const PlacedAccess &A) const {
    return llvm::find_if(Passes,
                         [&](const Pass &Each) {
                           return A.In->isWithin(*Each.Levels.front());
                         }) -
           Passes.begin();
  }

  /// With the counters of \p From replaced by those of \p To.
  static Polynomial moved(Polynomial Value, const Pass &From, const Pass &To) {
    for (const size_t Level : llvm::seq(From.Levels.size()))
      Value = Value.substitute(From.loop(Level).Counter,
                               Polynomial::of(To.loop(Level).Counter));
    return Value.folded();
  }

  /// Whether it sweeps an array in step with an earlier pass.
  bool reusesData(const Pass &Later) const {
    const auto Sweeps = [&](const PlacedAccess &A) {
      const Pass &Own = Passes[indexOf(A)];
      return A.What.When.Loops.size() >= Own.Levels.size() &&
             llvm::all_of(A.What.When.Loops, [&](const CountedLoop *Loop) {
               return llvm::any_of(A.What.Where.Steps, [&](const Step &S) {
                 return S.Index.mentions(Loop->Counter);
               });
             });
    };
    for (const PlacedAccess &A : Change.Accesses)
      for (const PlacedAccess &B : Change.Accesses) {
        const Pass &Earlier = Passes[indexOf(A)];
        if (&Passes[indexOf(B)] != &Later || &Earlier >= &Later || !Sweeps(A) ||
            !Sweeps(B))
          continue;
        // Two members of one record share its cache lines.
        const Place Ours = A.What.Where.prefix(A.What.Where.storageDepth());
        const auto Steps = llvm::zip(A.What.Where.Steps, B.What.Where.Steps);
        const auto AreInStep = [&](const auto &Both) {
          const auto &[Mine, Theirs] = Both;
          return (!Mine.Index.varies() && !Theirs.Index.varies()) ||
                 (Mine.isLike(Theirs) &&
                  llvm::all_of(llvm::seq(Later.Levels.size()), [&](size_t L) {
                    return Mine.Index.divide(Earlier.loop(L).Counter)
                               .first.folded() ==
                           Theirs.Index.divide(Later.loop(L).Counter)
                               .first.folded();
                  }));
        };
        if (Ours.isLike(B.What.Where.prefix(B.What.Where.storageDepth())) &&
            llvm::all_of(Steps, AreInStep))
          return true;
      }
    return false;
  }

  /// What one pass takes for its own in each iteration leaves no accesses.
  Error checkScratchVariables() const {
    for (const Pass &A : Passes) {
      const VarSet Kept = sharedBy(*A.Levels.front());
      for (const VarDecl *Var : assignedIn(A.Levels.front()->Source))
        for (const Pass &B : Passes)
          if (&A != &B && !Kept.contains(Var) &&
              sharedBy(*B.Levels.front()).contains(Var))
            return Nest.refuse(A.Levels.front()->Source,
                               "this loop overwrites '" + Var->getName() +
                                   "', which another one still needs");
    }
    return Error::success();
  }

  /// Whether \p Wide has all the iterations of \p Each, which then lists what
  /// it must test. With \p MayGuard, the two must be alike.
  bool spans(const Pass &Wide, Pass &Each, bool MayGuard) {
    Each.Narrower.clear();
    Conjunction Around;
    for (const size_t Level : llvm::seq(Wide.Levels.size())) {
      const CountedLoop &Ours = Wide.loop(Level), &Theirs = Each.loop(Level);
      const bool IsDense = std::abs(int(Ours.Increment)) == 1;
      if (Ours.Increment != Theirs.Increment || Ours.Bounds.size() != 2 ||
          Theirs.Bounds.size() != 2 ||
          (IsDense ? !llvm::all_of(
                         Theirs.Restrictions,
                         [&](const Polynomial &P) { return Needs.require(P); })
                   : Ours.Counter->Type != Theirs.Counter->Type))
        return false;
      for (const auto [Outer, Inner] : llvm::zip(Ours.Bounds, Theirs.Bounds)) {
        const Polynomial Slack = Outer.folded() - moved(Inner, Each, Wide);
        const auto Holds = [&](const Polynomial &Claim) {
          return MayGuard ? Needs.require(Claim, Around)
                          : Nest.solver().implies(Around, Claim);
        };
        if (!Holds(Slack))
          return false;
        if (Holds(-Slack))
          continue;
        if (!IsDense || Wide.Levels.size() > 1 || MayGuard)
          return false;
        Each.Narrower.push_back(Inner);
      }
      Around = Around + Ours.Bounds;
    }
    return true;
  }

  bool fitBounds() {
    const Preconditions Before = Needs;
    const size_t InStep = Passes.size() - Passes.back().Lag.has_value();
    for (const bool MayGuard : {false, true})
      for (const size_t Index : llvm::seq(InStep)) {
        Result.Widest = Index;
        Passes.back().Narrower.clear();
        if (llvm::all_of(llvm::seq(InStep), [&](size_t Other) {
              return spans(Passes[Index], Passes[Other], MayGuard);
            }))
          return true;
        Needs = Before;
      }
    return false;
  }

  bool canTrail(const Pass &Last) const {
    const CountedLoop &Lead = Passes[Result.Widest].loop(), &Own = Last.loop();
    const auto *For = dyn_cast<ForStmt>(Own.Source);
    const auto *Declaration =
        For ? dyn_cast<DeclStmt>(For->getInit()) : nullptr;
    // From a start that is not negative, the distance cannot overflow.
    return For && For->getInc() && isa<ForStmt>(Lead.Source) &&
           (!Declaration || Declaration->isSingleDecl()) &&
           Last.Levels.size() == 1 && Lead.Increment == 1 &&
           Own.Increment == 1 && Lead.Counter->Type == Own.Counter->Type &&
           (*Last.Lag < 2 || Nest.solver().implies({}, Own.Start));
  }

  /// The ways in which an iteration of \p Later, primed, comes first.
  std::vector<Conjunction> overtakings(const Pass &Earlier,
                                       const Pass &Later) const {
    std::vector<Conjunction> Ways;
    Conjunction SameSoFar;
    for (const size_t Level : llvm::seq(Later.Levels.size())) {
      const CountedLoop &Loop = Later.loop(Level);
      const Polynomial Lead =
          (Polynomial::of(Earlier.loop(Level).Counter) -
           Nest.symbols().primed(Polynomial::of(Loop.Counter))) *
          (Loop.Increment > 0 ? 1 : -1);
      Ways.push_back(SameSoFar + Conjunction{Lead - Later.Lag.value_or(0) - 1});
      SameSoFar = SameSoFar + equal(Lead, 0);
    }
    return Ways;
  }

  /// Whether the model's subscripts or bounds may rest on what is read.
  static bool isPremise(const PlacedAccess &A) {
    const QualType Type = A.What.Where.type();
    return !A.What.Writes && !Type.isNull() && !Type->isRealFloatingType() &&
           (!A.What.Where.varies() ||
            (A.In->Loop && !llvm::is_contained(A.What.When.Loops, A.In->Loop)));
  }

  Error check(const PlacedAccess &First, const PlacedAccess &Second) {
    const Access &A = First.What, &B = Second.What;
    const size_t Ours = indexOf(First), Theirs = indexOf(Second);
    // Within a pass, nothing changes its order.
    if (Ours > Theirs || !(A.Writes || B.Writes) ||
        (Ours == Theirs && !isPremise(Second)))
      return Error::success();
    const Relation Between = Nest.Aliases.relate(A.Where, B.Where);
    if (Between.Kind == Relation::MayOverlap ||
        Between.Kind == Relation::SameRows)
      Overlaps.push_back({&A, &B, Between});
    if (!Between.isOneArray() || Ours == Theirs)
      return Error::success();
    const bool Commute = A.Reduces && B.Reduces && A.Where.isLike(B.Where) &&
                         A.Reduces->Operator == B.Reduces->Operator &&
                         A.Reduces->Operator != Reduction::Count;
    if ((Commute && A.Reduces->Hazard == Reduction::None &&
         B.Reduces->Hazard == Reduction::None) ||
        !Dependences(Nest, Needs)
             .mayMeetWhen(A, B, Between.SharedSteps,
                          overtakings(Passes[Ours], Passes[Theirs])))
      return Error::success();
    if (!Commute || A.Reduces->Hazard != Reduction::Rounds)
      return pointless();
    Change.Agreed.Reassociated = &A;
    return Error::success();
  }

  const LoopNest &Nest;
  NestEdit &Change;
  Preconditions &Needs;
  Plan &Result;
  std::vector<Pass> &Passes;
  std::vector<std::tuple<const Access *, const Access *, Relation>> Overlaps;
};

} // namespace

llvm::Expected<Fix> fuse(llvm::ArrayRef<const Stmt *> Statements,
                         const Site &First, const UnitContext &Unit,
                         size_t Depth) {
  // The nest is a block of the loops alone. It claims to be where the last one
  // starts: facts from earlier code must last until there, and variables that
  // are declared between the loops must count as outside.
  std::vector<Stmt *> Loops;
  for (const Stmt *S : Statements)
    if (bodyOf(S))
      Loops.push_back(const_cast<Stmt *>(S));
  const SourceLocation Last = Loops.back()->getBeginLoc();
  const Site Block{CompoundStmt::Create(Unit.AST, Loops, {}, Last, Last),
                   First.Function, First.Parent};
  const Variables Vars(*First.Function);
  const LoopNest Nest(Block, Vars, Unit);
  NestEdit Change(Nest);
  const SourceText &Text = Change.Text;

  Plan Fused;
  Planner Planning(Nest, Change, Fused);
  if (Error Refused = Planning.addPasses(Depth))
    return Refused;
  for (const Stmt *S : Statements)
    if (!Text.statement(S) || (S->getBeginLoc().isMacroID() && bodyOf(S)))
      return refuseMacro(Nest, S);
  if (Error Refused = checkMovable(Nest, Change.Needs))
    return Refused;
  if (Error Refused = Planning.order())
    return Refused;
  if (Error Refused = placeStatements(Statements, Nest, Text, Fused))
    return Refused;
  if (Error Refused = Planning.checkHeaders())
    return Refused;
  if (Error Refused = NestEdit(LoopNest(First, Vars, Unit)).checkText())
    return Refused;
  if (Error Refused =
          Change.checkText(Span{Text.statement(Statements.front())->Begin,
                                Text.statement(Statements.back())->End}))
    return Refused;
  Planning.separate();
  llvm::Expected<Guard> Test = Change.guard();
  if (!Test)
    return Test.takeError();

  // Each statement takes along the comments above and beside it.
  std::vector<std::string> Before, After, Comments, Originals;
  unsigned Done = Change.Whole.Begin;
  for (const Stmt *S : Statements) {
    Span Own = *Text.statement(S);
    const std::string Above = Text.commentsIn({Done, Own.Begin});
    const Span Beside = S == Statements.back() ? Span{Own.End, Own.End}
                                               : Text.commentAfter(Own.End);
    Done = Own.End = Beside.End;
    if (bodyOf(S))
      Comments.push_back(Above + Text.commentsIn(Beside));
    (bodyOf(S)                             ? Originals
     : llvm::is_contained(Fused.Before, S) ? Before
                                           : After)
        .push_back(Above + Text.code(Own));
  }
  llvm::Expected<std::string> Code = print(Fused, Comments, Change);
  if (!Code)
    return Code.takeError();
  Before.push_back(Test->isEmpty()
                       ? *Code
                       : Test->around(*Code, llvm::join(Originals, "\n")));
  llvm::append_range(Before, After);
  Change.Result.Edits.push_back(Text.replace(
      Change.Whole, Text.placed(llvm::join(Before, "\n"), Change.Whole.Begin)));
  Change.Result.Title = llvm::formatv(
      "make one {0} of these {1}", Depth > 1 ? "nest" : "loop", Loops.size());
  if (const std::optional<int> Lag = Fused.Passes.back().Lag;
      Lag.value_or(0) > 0)
    Change.Result.Title +=
        llvm::formatv(", with the last one {0} behind", *Lag);
  return Change.Result;
}

} // namespace tma::fusion
