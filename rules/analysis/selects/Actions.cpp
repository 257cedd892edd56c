#include "rules/analysis/selects/Actions.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Exits.h"
#include "rules/analysis/selects/Facts.h"

#include "clang/AST/StmtCXX.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

using Statements = llvm::ArrayRef<const Stmt *>;

constexpr size_t MaxTests = 64;
constexpr size_t MaxKept = 2;
constexpr long MaxJoins = 4;

class Lowering {
public:
  Lowering(const Surroundings &Around, const IsRare &Rare, Shape Wanted)
      : Around(Around), Rare(Rare), Wanted(Wanted) {}

  Region run(const Stmt &Root) {
    Result.Statements = {&Root};
    const Stmt *Block = Around.parentOf(&Root);
    const Stmt *Loop = Around.loopAround(&Root);
    if (Wanted.TakesRest && isa<CompoundStmt>(Block)) {
      const auto All = cast<CompoundStmt>(Block)->body();
      Result.Statements.assign(llvm::find(All, &Root), All.end());
      EndsIteration = Loop && bodyOf(Loop) == Block;
      EndsFunction = Block == Around.Function.getBody();
    }
    MayReturn = Wanted.TakesRest && !Loop;
    Flow All = isa<IfStmt, SwitchStmt>(Root) ? lower(Result.Statements)
                                             : lowerChoices(Root);
    const Tree Results = grafted(
        All.Ends, [](const Tree &End) { return End->Value ? End : nullptr; });
    if (Results && goesOn(All.Ends))
      refuse(&Root, "only some ways through this return");
    if (Results)
      All.Does.push_back({Action::Return, Results});
    if (!Wanted.KeepsArms)
      checkProgress(All, Root);
    Result.Actions = std::move(All.Does);
    return std::move(Result);
  }

private:
  /// A leaf of Ends has the jump that ends its path, or no Source if the path
  /// goes on. A path that a kept statement has left has no leaf.
  struct Flow {
    Actions Does;
    Tree Ends;
  };

  static bool goesOn(const Tree &Ends) {
    return llvm::any_of(leavesOf(Ends), [](auto *End) { return !End->Source; });
  }

  Flow refuse(const Stmt *S, StringRef Why) {
    if (!Result.Obstacle)
      Result.Obstacle = noteAt(S->getSourceRange(), Why.str(), Around.AST);
    return {{}, Onward};
  }

  /// Each statement that is kept is a branch, so those must be the exception.
  void checkProgress(const Flow &All, const Stmt &Root) {
    std::vector<const Stmt *> Kept;
    bool Acts = false;
    for (const Action &Each : All.Does)
      if (Each.Kind == Action::Keep)
        Kept.push_back(leavesOf(Each.Paths).front()->Source);
      else
        Acts |= Each.Kind != Action::Ask;
    for (const Stmt *Arm : Kept)
      if (!Acts || !All.Ends || Kept.size() > MaxKept ||
          llvm::is_contained(Root.children(), Arm))
        refuse(Arm, "this leaves the code around it, which takes a branch");
  }

  void append(Flow &First, Statements Rest) {
    if (Rest.empty() || !goesOn(First.Ends))
      return;
    if (llvm::count(leavesOf(First.Ends), Onward.get()) > MaxJoins) {
      refuse(Rest.front(), "too many ways lead to this");
      return;
    }
    Flow Next = lower(Rest);
    for (Action &A : Next.Does) {
      A.Paths = grafted(First.Ends, [&](const Tree &End) {
        return End->Source ? nullptr : A.Paths;
      });
      First.Does.push_back(std::move(A));
    }
    First.Ends = grafted(First.Ends, [&](const Tree &End) {
      return End->Source ? End : Next.Ends;
    });
  }

  Flow lower(Statements Code) {
    if (Code.empty())
      return {{}, Onward};
    const Stmt *S = Code.consume_front();
    while (isa<AttributedStmt>(S))
      S = cast<AttributedStmt>(S)->getSubStmt();
    if (const auto *If = dyn_cast<IfStmt>(S))
      return lowerIf(*If, Code);
    Flow First = lowerOne(S);
    append(First, Code);
    return First;
  }

  /// Whether its jumps are such as only skip the rest of the region.
  bool staysInside(const Stmt *Jump) const {
    if (const auto *Block = dyn_cast<CompoundStmt>(Jump))
      return staysInside(*llvm::find_if(Block->body(), leaves));
    if (const auto *If = dyn_cast<IfStmt>(Jump))
      return staysInside(If->getThen()) || staysInside(If->getElse());
    if (const auto *Return = dyn_cast<ReturnStmt>(Jump))
      return Return->getRetValue() ? MayReturn : EndsFunction;
    return isa<ContinueStmt>(Jump) ? EndsIteration
                                   : isa<BreakStmt>(Jump) && IsInSwitch;
  }

  Flow lowerArm(const Stmt *Arm, const Stmt &Decision, Statements Rest = {}) {
    const bool Leaves = Arm && leaves(Arm);
    Flow Own = {{}, Onward};
    // A way out of a loop is taken once in a pass.
    if (Arm && (Leaves ? !staysInside(Arm) &&
                             (!mayJumpOut(Arm) || Around.loopAround(Arm) ||
                              Rare(*Arm, Decision))
                       : !mayJumpOut(Arm) && Rare(*Arm, Decision)))
      Own = keep(Arm);
    else if (Arm)
      Own = lower(Arm);
    append(Own, Rest);
    return Own;
  }

  Flow keep(const Stmt *Arm) {
    if (IsInSwitch && mayJumpOut(Arm) && !isa<ReturnStmt>(Arm))
      forEachStmt(Arm, [&](const Stmt *S) {
        if (isa<BreakStmt>(S))
          refuse(S, "this leaves a switch that would be gone");
      });
    return {{{Action::Keep, leaf(Arm)}}, leaves(Arm) ? nullptr : Onward};
  }

  Flow join(const Test &Asks, const Flow &Then, const Flow &Else) {
    if (++Tests > MaxTests)
      return refuse(Asks.Condition,
                    "this has too many ways through it to take them all");
    return {merged(Asks, Then.Does, Else.Does, Around),
            Then.Ends == Else.Ends ? Then.Ends
                                   : fork(Asks, Then.Ends, Else.Ends)};
  }

  Flow asking(const Expr *Condition, Flow Rest) {
    Rest.Does.insert(Rest.Does.begin(),
                     {Action::Ask, leaf(Condition, nullptr, Condition)});
    return Rest;
  }

  Flow lowerIf(const IfStmt &If, Statements Rest) {
    const Shape Own = &If == Result.Statements.front() ? Wanted : Shape();
    if (If.hasInitStorage() || If.hasVarStorage() || If.isConstexpr() ||
        If.isConsteval())
      return refuse(&If, "this is more than a plain test");
    // The rest of the block is the other arm of one that leaves.
    const bool ThenLeaves = leaves(If.getThen()),
               ElseLeaves = If.getElse() && leaves(If.getElse());
    const Flow Then =
        Own.KeepsArms
            ? keep(If.getThen())
            : lowerArm(If.getThen(), If, ElseLeaves ? Rest : Statements());
    const Flow Else =
        Own.KeepsArms && If.getElse()
            ? keep(If.getElse())
            : lowerArm(If.getElse(), If, ThenLeaves ? Rest : Statements());
    Flow All = Then;
    std::vector Conditions{If.getCond()};
    if (Own.Guards > 0) {
      Conditions = conjunctsOf(If.getCond());
      Result.Guards.assign(Conditions.begin(),
                           Conditions.begin() + long(Own.Guards));
    }
    for (const Expr *Each :
         llvm::reverse(llvm::drop_begin(Conditions, Own.Guards)))
      All = asking(Each, join({Each}, All, Else));
    append(All, ThenLeaves || ElseLeaves ? Statements() : Rest);
    return All;
  }

  Flow lowerSwitch(const SwitchStmt &Switch) {
    const auto *Body = dyn_cast<CompoundStmt>(Switch.getBody());
    if (!Body || Switch.hasInitStorage() || Switch.hasVarStorage() ||
        Body->body_empty() || !isa<SwitchCase>(Body->body_front()))
      return refuse(&Switch, "this is more than a plain switch");
    struct Arm {
      Test Labels;
      size_t First;
      bool IsDefault = false;
    };
    std::vector<Arm> Arms;
    std::vector<const Stmt *> Code;
    for (const Stmt *S : Body->body()) {
      if (isa<SwitchCase>(S))
        Arms.push_back({{Switch.getCond()}, Code.size()});
      for (; isa<SwitchCase>(S); S = cast<SwitchCase>(S)->getSubStmt())
        if (const auto *Case = dyn_cast<CaseStmt>(S))
          Arms.back().Labels.Cases.push_back(Case);
        else
          Arms.back().IsDefault = true;
      Code.push_back(S);
    }
    const llvm::SaveAndRestore Inside(IsInSwitch, true);
    const auto Lower = [&](const Arm &Each) {
      const Statements Own = Statements(Code).drop_front(Each.First);
      Flow Made =
          leaves(Own.front()) ? lowerArm(Own.front(), Switch) : lower(Own);
      Made.Ends = grafted(Made.Ends, [&](const Tree &End) {
        return isa_and_nonnull<BreakStmt>(End->Source) ? Onward : End;
      });
      return Made;
    };
    const auto Default = llvm::find_if(Arms, std::mem_fn(&Arm::IsDefault));
    Flow All = Default == Arms.end() ? Flow{{}, Onward} : Lower(*Default);
    for (const Arm &Each : llvm::reverse(Arms))
      if (!Each.IsDefault)
        All = join(Each.Labels, Lower(Each), All);
    return asking(Switch.getCond(), std::move(All));
  }

  Flow lowerOne(const Stmt *S) {
    if (const auto *Block = dyn_cast<CompoundStmt>(S))
      return lower({Block->body_begin(), Block->body_end()});
    if (const auto *Switch = dyn_cast<SwitchStmt>(S))
      return lowerSwitch(*Switch);
    if (isa<NullStmt>(S))
      return {{}, Onward};
    if (isa<ReturnStmt, ContinueStmt, BreakStmt>(S)) {
      const auto *Return = dyn_cast<ReturnStmt>(S);
      if (!staysInside(S))
        return refuse(S, "this jumps to other code on some of the paths");
      return {{}, leaf(S, nullptr, Return ? Return->getRetValue() : nullptr)};
    }
    if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
      if (!Declaration->isSingleDecl() ||
          !isa<VarDecl>(Declaration->getSingleDecl()))
        return refuse(S, "this declares more than one variable");
      return withSteps(S, {Action::Declare, leaf(S)}, operandsOf(S));
    }
    const Expr *E = isa<Expr>(S) ? bare(cast<Expr>(S)) : nullptr;
    if (!E)
      return refuse(S, "this is too much to run on both ways");
    if (const auto *Both = dyn_cast<BinaryOperator>(E);
        Both && Both->isCommaOp())
      return lower({Both->getLHS(), Both->getRHS()});
    if (const auto Objects = swapOf(E))
      return withSteps(E, {Action::Swap, leaf(E, (*Objects)[0], (*Objects)[1])},
                       operandsOf(E));
    if (const Expr *Container = appendedTo(E))
      return withSteps(E, {Action::Append, leaf(E, Container)}, operandsOf(E));
    const std::optional<Update> Change = updateOf(E);
    if (!Change)
      return refuse(S, "this has effects that only one way may have");
    return withSteps(E, assignment(E, *Change), operandsOf(E));
  }

  Flow lowerChoices(const Stmt &S) {
    return withSteps(&S, {Action::Finish, leaf(&S)},
                     operandsOf(isa<Expr>(S) ? bare(cast<Expr>(&S)) : &S));
  }

  static Action assignment(const Stmt *Source, const Update &Change) {
    return {Action::Assign, leaf(Source, Change.Target, Change.Value),
            Change.Op};
  }

  /// `a[i++] = x` is `a[i] = x; i++`.
  Flow withSteps(const Stmt *Whole, Action Main, Statements Operands) {
    Actions Before, After;
    for (const Stmt *Operand : Operands)
      llvm::append_range(After, stepsIn(Operand, Whole, &Before));
    if (isa<ReturnStmt>(Whole) && !After.empty())
      refuse(Whole, "this changes a variable as it returns");
    Before.push_back(std::move(Main));
    llvm::append_range(Before, After);
    return {std::move(Before), Onward};
  }

  /// Returns the postfix ones. \p Before is null where \p S may not run.
  Actions stepsIn(const Stmt *S, const Stmt *Whole, Actions *Before) {
    if (const auto *Choice = dyn_cast<ConditionalOperator>(S))
      return merged({Choice->getCond()},
                    stepsIn(Choice->getTrueExpr(), Whole, nullptr),
                    stepsIn(Choice->getFalseExpr(), Whole, nullptr), Around);
    const std::optional<Update> Step =
        isa<FullExpr>(S) ? std::nullopt : updateOf(S);
    Actions After;
    if (Step && !Step->Value && (Step->IsPostfix || Before) &&
        isAlone(*Step, Whole)) {
      Result.Steps.push_back(cast<Expr>(S));
      (Step->IsPostfix ? After : *Before).push_back(assignment(S, *Step));
    } else if (!Step && !logicalOf(S) && !isa<LambdaExpr, StmtExpr>(S)) {
      for (const Stmt *Operand : operandsOf(S))
        llvm::append_range(After, stepsIn(Operand, Whole, Before));
    }
    return After;
  }

  /// Whether nothing else in the statement can tell when the step is taken.
  bool isAlone(const Update &Step, const Stmt *Whole) const {
    const bool IsPrivate = Around.isPrivate(Step.Target);
    if (!Around.changesOf(Step.Target).empty() ||
        (!IsPrivate && !isa<MemberExpr, DeclRefExpr>(bare(Step.Target))))
      return false;
    const std::function<bool(const Stmt *)> Overlooks = [&](const Stmt *S) {
      if (S == Step.Target)
        return true;
      const auto *Call = dyn_cast<CallExpr>(S);
      if ((isa<Expr>(S) && cast<Expr>(S) == bare(cast<Expr>(S)) &&
           isSame(cast<Expr>(S), Step.Target) && !updateOf(S)) ||
          (Call && !IsPrivate && !isLibraryQuery(*Call) && !updateOf(Call)))
        return false;
      // The test of a choice is over before its arms start.
      const auto *Choice = dyn_cast<ConditionalOperator>(S);
      if (!Choice || !Step.IsPostfix)
        return llvm::all_of(operandsOf(S), Overlooks);
      return llvm::all_of(
          llvm::drop_begin(operandsOf(S), Around.contains(S, Step.Target)),
          Overlooks);
    };
    return Overlooks(Whole);
  }

  const Surroundings &Around;
  const IsRare &Rare;
  Shape Wanted;
  const Tree Onward = leaf(nullptr);
  Region Result;
  size_t Tests = 0;
  bool MayReturn = false, EndsFunction = false, EndsIteration = false;
  bool IsInSwitch = false;
};

} // namespace

std::vector<const Expr *> conjunctsOf(const Expr *Condition) {
  const auto *Both = logicalOf(Condition->IgnoreImplicit());
  if (!Both || Both->getOpcode() != BO_LAnd)
    return {Condition};
  std::vector<const Expr *> All = conjunctsOf(Both->getLHS());
  All.push_back(Both->getRHS());
  return All;
}

Region regionOf(const Stmt &Root, Shape Wanted, const Surroundings &Around,
                const IsRare &Rare) {
  return Lowering(Around, Rare, Wanted).run(Root);
}

} // namespace tma::selects
