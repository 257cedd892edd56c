// What the hot loops run in each pass, and which arrays they walk.
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::analysis::columns {
namespace {

std::vector<const FunctionDecl *> calleesOf(const Stmt *S) {
  const auto *Call = dyn_cast<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (Callee && !isInLibrary(*Callee))
    return {Callee};
  std::vector<const FunctionDecl *> Callbacks;
  if (isAlgorithm(libraryName(Callee)))
    for (const Expr *Argument : Call->arguments())
      llvm::append_range(Callbacks, targetsOf(Argument));
  return Callbacks;
}

bool mayLeave(const Stmt *S) {
  bool Leaves = false;
  forEachStmt(S, [&](const Stmt *Inner) {
    Leaves |= isa<ContinueStmt, ReturnStmt>(Inner);
  });
  return Leaves;
}

} // namespace

void Walker::findHotCode(const Stmt *S) {
  if (!S || bodyOf(S) || isa<LambdaExpr, SwitchStmt>(S) ||
      !HotCode.insert(S).second)
    return;
  if (const auto *If = dyn_cast<IfStmt>(S))
    return findHotCode(If->getCond());
  if (const auto *Choice = dyn_cast<ConditionalOperator>(S))
    return findHotCode(Choice->getCond());
  for (const FunctionDecl *Callee : calleesOf(S))
    findHotCode(Callee->getBody());
  for (const Stmt *Child : S->children()) {
    findHotCode(Child);
    if (isa<CompoundStmt>(S) && mayLeave(Child))
      return;
  }
}

bool Walker::isMereCopy(const VarDecl &Copy, const Stmt *Within) const {
  return llvm::all_of(usesIn(Within), [&](const DeclRefExpr *Use) {
    return Use->getDecl() != &Copy ||
           (isa_and_nonnull<MemberExpr>(consumerOf(Use)) && isReadOnly(Use) &&
            !Use->refersToEnclosingVariableOrCapture());
  });
}

void Walker::findViews() {
  for (const Stmt *S : HotCode)
    for (const FunctionDecl *Callee : calleesOf(S)) {
      const FunctionDecl *Definition = Callee->getDefinition();
      if (!IsCxx || !Definition || !takesStandIns(*Callee) ||
          (Definition->isExternallyVisible() && !Definition->isInlined()))
        continue;
      for (const ParmVarDecl *Each : Definition->parameters())
        if (kindOf(Each->getType()) == Kind::Element &&
            !Each->getType()->isReferenceType() &&
            isMereCopy(*Each, Definition->getBody()) &&
            !Reach(Definition->getBody(), *this).mayWriteElements())
          for (const FunctionDecl *Same : Definition->redecls())
            Views.insert(Same->getParamDecl(Each->getFunctionScopeIndex()));
    }
}

void Walker::plantSeeds(const Stmt *Hot) {
  const auto Plant = [&](const Expr *E) {
    if (const Slot Of = addressOf(slotOf(E)); !Of.empty()) {
      Known.Seeds.insert(Of);
      Known.HasArray = true;
    }
  };
  for (const Stmt *S : Reach(Hot, *this).Code) {
    if (const auto *Loop = dyn_cast<CXXForRangeStmt>(S))
      Plant(Loop->getRangeInit());
    const auto *E = dyn_cast<Expr>(S);
    if (!E || kindOf(E) == Kind::None)
      continue;
    const auto *Binary = dyn_cast<BinaryOperator>(E);
    const auto *Call = dyn_cast<CallExpr>(E);
    const bool Steps =
        kindOf(E) == Kind::Pointer &&
        (assignmentTarget(E) || (Binary && Binary->isAdditiveOp()));
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    const bool IsLookUp = isa<ArraySubscriptExpr>(E) ||
                          (Callee && !Callee->isDefaulted() && !movedIn(E));
    const auto *Consumer = dyn_cast_or_null<CallExpr>(consumerOf(E));
    const bool IsRange = Consumer && isCursor(E) &&
                         isAlgorithm(libraryName(Consumer->getDirectCallee()));
    if (Steps || IsLookUp || IsRange)
      Plant(E);
  }
}

} // namespace tma::analysis::columns
