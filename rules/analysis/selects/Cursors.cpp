#include "rules/analysis/selects/Cursors.h"

#include "rules/analysis/selects/Hazards.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

/// A private index, from its declaration to the end of the loop that moves it.
struct Cursor {
  const VarDecl *Var;
  const Expr *Base;
  /// In the block of the declaration.
  const Stmt *Loop = nullptr;
  /// Between the two.
  Changes Before;
  std::vector<const Stmt *> Steps;
};

const VarDecl *indexOf(const Expr *Object) {
  const std::optional<Element> Part = elementOf(Object);
  if (!Part || !Part->Index)
    return nullptr;
  const std::optional<Update> Step = updateOf(bare(Part->Index));
  return variableOf(Step && Step->IsPostfix ? Step->Target : Part->Index);
}

/// Nothing unless all that changes it in \p Code is a step of one.
std::optional<std::vector<const Stmt *>> stepsOf(const VarDecl *Var,
                                                 const Stmt *Code) {
  std::vector<const Stmt *> Steps;
  bool AreAllSteps = true;
  forEachStmt(Code, [&](const Stmt *S) {
    if (const auto Objects = swapOf(S))
      AreAllSteps &=
          !llvm::is_contained(llvm::map_range(*Objects, rootOf), Var);
    const std::optional<Update> Change =
        isa<FullExpr>(S) ? std::nullopt : updateOf(S);
    if (!Change || rootOf(Change->Target) != Var)
      return;
    Steps.push_back(S);
    AreAllSteps &=
        Change->Op == BO_AddAssign &&
        (!Change->Value || integerOf(Change->Value, Var->getASTContext()) == 1);
  });
  return AreAllSteps ? std::optional(Steps) : std::nullopt;
}

std::optional<Cursor> cursorOf(const Expr *Object, const Surroundings &Around) {
  const VarDecl *Var = indexOf(Object);
  if (!Var || !Var->hasInit() || Around.hasGoto() || !Around.isPrivate(Var) ||
      Around.AST.isPromotableIntegerType(Var->getType()))
    return std::nullopt;
  const Stmt *Declaration = Around.parentOf(Var->getInit());
  const auto *Block = dyn_cast_or_null<CompoundStmt>(
      Declaration ? Around.parentOf(Declaration) : nullptr);
  if (!Block || mayJumpIn(Block))
    return std::nullopt;
  Cursor Found{Var, elementOf(Object)->Base};
  for (const auto *At = llvm::find(Block->body(), Declaration);
       At != Block->body_end() && !Found.Loop; ++At)
    if (Around.contains(*At, Object))
      Found.Loop = *At;
    else
      Found.Before.add(Around.changesOf(*At));
  const auto Steps = Found.Loop ? stepsOf(Var, Found.Loop) : std::nullopt;
  if (!Steps || Found.Before.Assigned.contains(Var) ||
      Around.affects(Around.changesOf(Found.Loop), Found.Base,
                     Found.Base->isGLValue() && wholeOf(Object)) ||
      llvm::any_of(usesIn(Found.Base), [&](const DeclRefExpr *Use) {
        return isWithin(Use->getDecl()->getLocation(), Found.Loop,
                        Around.AST.getSourceManager());
      }))
    return std::nullopt;
  Found.Steps = *Steps;
  return Found;
}

} // namespace

bool isNextToWrite(const Expr *Object, const Surroundings &Around) {
  const std::optional<Cursor> Next = cursorOf(Object, Around);
  if (!Next || integerOf(Next->Var->getInit(), Around.AST) != 0)
    return false;
  const auto Stores = [&](const Stmt *S) {
    const std::optional<Update> Change = S ? updateOf(S) : std::nullopt;
    const Expr *Target = Change ? Change->Target : nullptr;
    while (Target && !isSame(Target, Object))
      Target = wholeOf(Target);
    return Target != nullptr;
  };
  // Each step is a part of such a store, or directly follows one.
  return llvm::all_of(Next->Steps, [&](const Stmt *Step) {
    const Stmt *Whole = Step;
    while (isa<Expr>(Around.parentOf(Whole)))
      Whole = Around.parentOf(Whole);
    if (Stores(Whole))
      return Around.contains(updateOf(Whole)->Target, Step);
    const auto *Block = dyn_cast<CompoundStmt>(Around.parentOf(Whole));
    return Whole == Step && Block && Block->body_front() != Step &&
           Stores(llvm::find(Block->body(), Step)[-1]) &&
           stepsOf(Next->Var, llvm::find(Block->body(), Step)[-1])->empty();
  });
}

std::vector<const Expr *> trailingElementsOf(const Stmt &Root,
                                             const Facts &Known,
                                             const Surroundings &Around) {
  const auto *Loop = dyn_cast_or_null<ForStmt>(Around.loopAround(&Root));
  if (!Loop || !Loop->getInc() || mayJumpOut(Loop->getBody()) ||
      (Loop->getBody() != &Root && Loop->getBody() != Around.parentOf(&Root)) ||
      Around.changesOf(Loop).IsOpaque)
    return {};
  const auto [Counter, First] = counterOf(*Loop);
  if (!Counter || !First || !Around.isPrivate(Counter) ||
      !Around.changesOf(First).empty() ||
      Around.changesOf(Loop->getBody()).Assigned.contains(Counter) ||
      (Loop->getCond() && !Around.changesOf(Loop->getCond()).empty()) ||
      stepsOf(Counter, Loop->getInc()) !=
          std::vector<const Stmt *>{Loop->getInc()})
    return {};
  std::vector<const Expr *> Read, Trailing;
  forEachStmt(Loop->getBody(), [&](const Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    if (E && indexOf(E) == Counter && Known.holds(Facts::Readable, E))
      Read.push_back(elementOf(E)->Base);
  });
  forEachStmt(&Root, [&](const Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    const std::optional<Cursor> Behind =
        E && E == bare(E) ? cursorOf(E, Around) : std::nullopt;
    if (Behind && Behind->Loop == Loop && Behind->Steps.size() == 1 &&
        Around.contains(&Root, Behind->Steps.front()) &&
        Around.loopAround(Behind->Steps.front()) == Loop &&
        ASTContext::hasSameType(Behind->Var->getType(), Counter->getType()) &&
        isSame(Behind->Var->getInit(), First) &&
        Around.changesOf(Behind->Var->getInit()).empty() &&
        !Around.affects(Behind->Before, First) &&
        llvm::any_of(
            Read, [&](const Expr *Base) { return isSame(Base, Behind->Base); }))
      Trailing.push_back(E);
  });
  return Trailing;
}

} // namespace tma::selects
