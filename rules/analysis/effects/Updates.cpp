#include "rules/analysis/effects/Updates.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTContext.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// Without what only passes a value on unchanged.
const Expr *bare(const Expr *E) {
  for (;;) {
    E = E->IgnoreParens();
    const auto *Cast = dyn_cast<ImplicitCastExpr>(E);
    if (const auto *Full = dyn_cast<FullExpr>(E))
      E = Full->getSubExpr();
    else if (Cast && llvm::is_contained({CK_NoOp, CK_LValueToRValue},
                                        Cast->getCastKind()))
      E = Cast->getSubExpr();
    else
      return E;
  }
}

std::optional<Update> arithmeticUpdate(const Expr *Target,
                                       BinaryOperatorKind Op,
                                       const Expr *Operand, QualType Type) {
  static const std::map<BinaryOperatorKind, Reduction::OperatorKind> Kinds{
      {BO_Add, Reduction::Add},      {BO_Sub, Reduction::Add},
      {BO_Mul, Reduction::Multiply}, {BO_And, Reduction::And},
      {BO_Or, Reduction::Or},        {BO_Xor, Reduction::Xor}};
  if (!Kinds.contains(Op))
    return std::nullopt;
  return Update{Target, Kinds.at(Op), Operand, Type, Op == BO_Sub};
}

/// `if (x > best) best = x`, where \p Test decides whether \p New is taken.
std::optional<Update> extremeUpdate(const Expr *Target, const Expr *New,
                                    const Expr *Test, bool TakesIfTrue,
                                    const ASTContext &AST) {
  const auto *Compare = dyn_cast<BinaryOperator>(Test->IgnoreParenImpCasts());
  if (!Compare || !Compare->isRelationalOp())
    return std::nullopt;
  // Both sides and the target must order their values alike.
  const QualType Type = plain(Target->getType());
  const QualType Compared = plain(Compare->getLHS()->getType());
  const bool IsPromoted = Compared == AST.IntTy &&
                          AST.isPromotableIntegerType(Type) &&
                          plain(New->IgnoreParenImpCasts()->getType()) == Type;
  if (Compared != Type && !IsPromoted)
    return std::nullopt;
  const bool NewIsLeft = areSame(Compare->getLHS(), New, AST);
  if (!areSame(NewIsLeft ? Compare->getRHS() : Compare->getLHS(), Target,
               AST) ||
      !(NewIsLeft || areSame(Compare->getRHS(), New, AST)))
    return std::nullopt;
  const bool LeftIsLarger =
      llvm::is_contained({BO_GT, BO_GE}, Compare->getOpcode());
  const bool TakesLarger = (LeftIsLarger == NewIsLeft) == TakesIfTrue;
  return Update{Target, TakesLarger ? Reduction::Max : Reduction::Min, New,
                Type};
}

bool isNeverNegative(const Expr *E, QualType As, const ASTContext &AST) {
  E = E->IgnoreParenImpCasts();
  Expr::EvalResult Number;
  if (E->EvaluateAsInt(Number, AST))
    return Number.Val.getInt().isNonNegative();
  return E->isKnownToHaveBooleanValue() ||
         (E->getType()->isUnsignedIntegerType() &&
          AST.getIntWidth(E->getType()) < AST.getIntWidth(As));
}

} // namespace

bool areSame(const Expr *A, const Expr *B, const ASTContext &AST) {
  llvm::FoldingSetNodeID First;
  llvm::FoldingSetNodeID Second;
  A->IgnoreParenImpCasts()->Profile(First, AST, /*Canonical=*/true);
  B->IgnoreParenImpCasts()->Profile(Second, AST, /*Canonical=*/true);
  return First == Second && assignedIn(A).empty();
}

std::optional<Update> assignedUpdate(const Expr *Target, const Expr *Result,
                                     const ASTContext &AST) {
  Expr::EvalResult Number;
  if (Result->EvaluateAsInt(Number, AST) && Number.Val.getInt().isOne())
    return Update{Target, Reduction::Flag, nullptr, Target->getType()};

  if (const auto *Binary =
          dyn_cast<BinaryOperator>(Result->IgnoreParenImpCasts())) {
    const bool IsLeft = areSame(Binary->getLHS(), Target, AST);
    // In `found = test || found`, the test runs whatever came before.
    if (Binary->isLogicalOp() && Target->getType()->isBooleanType() &&
        areSame(Binary->getRHS(), Target, AST))
      return arithmeticUpdate(Target,
                              Binary->getOpcode() == BO_LOr ? BO_Or : BO_And,
                              Binary->getLHS(), AST.IntTy);
    if (!IsLeft && (Binary->getOpcode() == BO_Sub ||
                    !areSame(Binary->getRHS(), Target, AST)))
      return std::nullopt;
    return arithmeticUpdate(Target, Binary->getOpcode(),
                            IsLeft ? Binary->getRHS() : Binary->getLHS(),
                            Binary->getType());
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(bare(Result))) {
    const bool KeepsIfFalse = areSame(Choice->getFalseExpr(), Target, AST);
    if (!KeepsIfFalse && !areSame(Choice->getTrueExpr(), Target, AST))
      return std::nullopt;
    return extremeUpdate(
        Target, KeepsIfFalse ? Choice->getTrueExpr() : Choice->getFalseExpr(),
        Choice->getCond(), KeepsIfFalse, AST);
  }
  const auto *Call = dyn_cast<CallExpr>(bare(Result));
  const std::optional<Selection> Picks =
      Call ? selectionOf(*Call) : std::nullopt;
  if (!Picks || Picks == Selection::Clamp)
    return std::nullopt;
  const bool IsFirst = areSame(Call->getArg(0), Target, AST);
  if (!IsFirst && !areSame(Call->getArg(1), Target, AST))
    return std::nullopt;
  return Update{Target,
                Picks == Selection::Min ? Reduction::Min : Reduction::Max,
                Call->getArg(IsFirst ? 1 : 0), Call->getType()};
}

std::optional<Update> updateIn(const Stmt *S, const ASTContext &AST) {
  const auto *If = dyn_cast<IfStmt>(S);
  if (If) {
    if (If->getElse() || If->getInit() || If->getConditionVariable() ||
        If->isConsteval())
      return std::nullopt;
    const auto *Block = dyn_cast<CompoundStmt>(If->getThen());
    S = Block && Block->size() == 1 ? Block->body_front() : If->getThen();
  }
  const Expr *E = isa<Expr>(S) ? bare(cast<Expr>(S)) : nullptr;
  const auto *Assign = dyn_cast_or_null<BinaryOperator>(E);
  if (Assign && Assign->getOpcode() == BO_Assign)
    return If ? extremeUpdate(Assign->getLHS(), Assign->getRHS(), If->getCond(),
                              true, AST)
              : assignedUpdate(Assign->getLHS(), Assign->getRHS(), AST);
  if (If)
    return std::nullopt;
  if (const auto *Compound = dyn_cast_or_null<CompoundAssignOperator>(E))
    return arithmeticUpdate(
        Compound->getLHS(),
        BinaryOperator::getOpForCompoundAssignment(Compound->getOpcode()),
        Compound->getRHS(), Compound->getComputationResultType());
  const auto *Unary = dyn_cast_or_null<UnaryOperator>(E);
  if (!Unary || !Unary->isIncrementDecrementOp())
    return std::nullopt;
  const QualType Type = Unary->getSubExpr()->getType();
  return Update{Unary->getSubExpr(), Reduction::Add, nullptr,
                AST.isPromotableIntegerType(Type) ? AST.IntTy : Type,
                Unary->isDecrementOp()};
}

std::optional<Reduction> reductionOf(const Update &U, const ASTContext &AST) {
  const QualType Type = U.Target->getType();
  const bool IsBitwise =
      U.Operator != Reduction::Add && U.Operator != Reduction::Multiply;
  Reduction Result{
      .Operator = U.Operator, .Operand = U.Operand, .ComputedAs = U.ComputedAs};
  if (Type->isRealFloatingType() && U.ComputedAs->isRealFloatingType()) {
    Result.Hazard = Reduction::Rounds;
    return Result;
  }
  if (!Type->isIntegerType() || !U.ComputedAs->isIntegerType() ||
      Type->isEnumeralType() || U.Target->refersToBitField())
    return std::nullopt;
  // A bool does not wrap: it takes whatever is not zero as true.
  if (Type->isBooleanType() && U.Operator != Reduction::Flag &&
      !(IsBitwise &&
        U.Operand->IgnoreParenImpCasts()->isKnownToHaveBooleanValue()))
    return std::nullopt;
  if (IsBitwise || U.ComputedAs->isUnsignedIntegerType())
    return Result;

  const auto IsNarrow = [&](QualType T) {
    return AST.getIntWidth(T) < AST.getIntWidth(U.ComputedAs);
  };
  const bool HasRoom =
      U.Operator == Reduction::Add && IsNarrow(Type) &&
      (!U.Operand || IsNarrow(U.Operand->IgnoreParenImpCasts()->getType()));
  if (!HasRoom)
    Result.Hazard = Reduction::Overflows;
  Result.NeverDecreases =
      U.Operator == Reduction::Add && !U.Subtracts && !IsNarrow(Type) &&
      (!U.Operand || isNeverNegative(U.Operand, U.ComputedAs, AST));
  return Result;
}

} // namespace tma::analysis
