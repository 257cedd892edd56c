#include "rules/analysis/sharing/SlotUse.h"

#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/sharing/Calls.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

bool isStatement(const Spot &At) {
  const Spot Outer = At.wrapped();
  const Stmt *Parent = Outer.parent().Node;
  const auto *If = dyn_cast<IfStmt>(Parent);
  return isa<CompoundStmt>(Parent) || bodyOf(Parent) == Outer.Node ||
         (If && (If->getThen() == Outer.Node || If->getElse() == Outer.Node));
}

/// For an atomic too, in any of the ways to write it.
void classifyAddition(SlotUse &Use) {
  if (const auto *Unary = dyn_cast<UnaryOperator>(Use.User))
    Use.Sign = Unary->isIncrementOp() ? 1 : -1;
  if (const auto *Binary = dyn_cast<CompoundAssignOperator>(Use.User))
    if (llvm::is_contained({BO_AddAssign, BO_SubAssign}, Binary->getOpcode())) {
      Use.Sign = Binary->getOpcode() == BO_AddAssign ? 1 : -1;
      Use.Amount = Binary->getRHS();
    }
  if (const auto *Atomic = dyn_cast<AtomicExpr>(Use.User))
    if (Atomic->getOp() == AtomicExpr::AO__c11_atomic_fetch_add) {
      Use.Sign = 1;
      Use.Amount = Atomic->getVal1();
    }
  const auto *Call = dyn_cast<CallExpr>(Use.User);
  if (!Call || !Call->getDirectCallee())
    return;
  const std::string Name = Call->getDirectCallee()->getNameAsString();
  if (llvm::is_contained({"fetch_add", "operator+=", "operator++"}, Name))
    Use.Sign = 1;
  if (llvm::is_contained({"fetch_sub", "operator-=", "operator--"}, Name))
    Use.Sign = -1;
  if (Use.Sign && !Name.ends_with("++") && !Name.ends_with("--"))
    Use.Amount = invocationAt(*Call)->Arguments.front();
}

} // namespace

std::optional<SlotUse> useAt(const Spot &At, bool IsAtomic) {
  const Spot Outer = At.wrapped();
  Spot User = Outer.parent();
  if (IsAtomic &&
      (isa<MemberExpr>(User.Node) ||
       (isa<UnaryOperator>(User.Node) && !assignmentTarget(User.Node))))
    User = User.wrapped().parent();
  SlotUse Use{cast<Expr>(At.Node), dyn_cast<Expr>(User.Node)};
  const auto *Call = dyn_cast<CallExpr>(User.Node);
  if (!IsAtomic &&
      (!cast<Expr>(Outer.Node)->isGLValue() || (Call && selectionOf(*Call)))) {
    Use.User = cast<Expr>(Outer.Node);
    return Use;
  }
  if (!Use.User || (!IsAtomic && assignmentTarget(User.Node) != Outer.Node))
    return std::nullopt;
  Use.Writes = true;
  if (isStatement(User))
    classifyAddition(Use);
  if (Use.Amount && !Use.Amount->IgnoreImpCasts()->getType()->isIntegerType())
    Use.Sign.reset();
  return IsAtomic && !Use.Sign ? std::nullopt : std::optional(Use);
}

} // namespace tma::analysis::sharing
