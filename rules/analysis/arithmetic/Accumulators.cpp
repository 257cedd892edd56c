#include "rules/analysis/arithmetic/Accumulators.h"

#include "rules/analysis/effects/Updates.h"

using namespace clang;

namespace tma::arithmetic {
namespace {

using Factor = Accumulator::Factor;

std::vector<const Expr *> mentionsOf(const Expr *Target, const Stmt *Within,
                                     const ASTContext &AST) {
  std::vector<const Expr *> Found;
  forEachStmt(Within, [&](const Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    if (E && E == E->IgnoreParenImpCasts() &&
        E->getStmtClass() == Target->getStmtClass() && areSame(E, Target, AST))
      Found.push_back(E);
  });
  return Found;
}

/// Finds the k in `k * target + anything else`. For integers it is k modulo the
/// width of the target; for floating point, only 1 counts.
class Slope {
public:
  Slope(const Accumulator &Of, const ASTContext &AST) : Of(Of), AST(AST) {}

  std::optional<Factor> of(const Expr *E) const {
    E = E->IgnoreParens();
    if (mentionsOf(Of.Target, E, AST).empty())
      return Factor{0};
    if (areSame(E, Of.Target, AST) && E == E->IgnoreImpCasts())
      return Factor{1};
    if (const auto *Full = dyn_cast<FullExpr>(E))
      return of(Full->getSubExpr());
    if (const auto *Cast = dyn_cast<CastExpr>(E))
      return keepsBits(E->getType()) && (isa<ImplicitCastExpr>(E) ||
                                         !E->getType()->isSignedIntegerType())
                 ? of(Cast->getSubExpr())
                 : std::nullopt;
    if (const auto *Choice = dyn_cast<ConditionalOperator>(E)) {
      const auto Adds = [&](const Expr *Arm) {
        const std::optional<Factor> By = of(Arm);
        return By && !By->Named && By->Number == 1;
      };
      return mentionsOf(Of.Target, Choice->getCond(), AST).empty() &&
                     Of.isFloating() && Adds(Choice->getTrueExpr()) &&
                     Adds(Choice->getFalseExpr())
                 ? std::optional(Factor{1})
                 : std::nullopt;
    }
    if (const auto *Call = dyn_cast<CallExpr>(E);
        Call && Call->getNumArgs() == 3 && Call->getDirectCallee() &&
        !ownCallee(E) &&
        llvm::is_contained({"fma", "fmaf"},
                           Call->getDirectCallee()->getNameAsString()) &&
        keepsBits(E->getType()) && mentionsOf(Of.Target, E, AST).size() == 1)
      return areSame(Call->getArg(2), Of.Target, AST) ? of(Call->getArg(2))
                                                      : std::nullopt;
    const auto *Binary = dyn_cast<BinaryOperator>(E);
    return Binary ? of(Binary->getOpcode(), Binary->getLHS(), Binary->getRHS(),
                       E->getType())
                  : std::nullopt;
  }

  std::optional<Factor> of(BinaryOperatorKind Op, const Expr *Left,
                           const Expr *Right, QualType Type) const {
    const std::optional<Factor> A = of(Left), B = of(Right);
    if (!A || !B || !keepsBits(Type) || !cannotOverflow(Type))
      return std::nullopt;
    const auto IsFree = [&](const Expr *E) {
      return mentionsOf(Of.Target, E, AST).empty();
    };
    if (BinaryOperator::isAdditiveOp(Op) && IsFree(Right))
      return A;
    if (Op == BO_Add && IsFree(Left))
      return B;
    if (Of.isFloating() || A->Named || B->Named)
      return std::nullopt;
    if (BinaryOperator::isAdditiveOp(Op))
      return Factor{Op == BO_Add ? A->Number + B->Number
                                 : A->Number - B->Number};
    if (Op == BO_Mul && IsFree(Left))
      return of(Op, Right, Left, Type);
    if (!IsFree(Right))
      return std::nullopt;
    // A named constant keeps its name, so that the edit outlives its value.
    if (Op == BO_Mul && A->Number == 1)
      return Factor{.Named = Right};
    const auto *By = dyn_cast<IntegerLiteral>(Right->IgnoreParenImpCasts());
    const uint64_t Number = By ? By->getValue().getLimitedValue() : 0;
    if (By && (Op == BO_Mul || (Op == BO_Shl && Number < 64)))
      return Factor{Op == BO_Mul ? A->Number * Number : A->Number << Number};
    return std::nullopt;
  }

  /// Whether an operation in this type is unsigned once the target is.
  bool cannotOverflow(QualType Type) const {
    return !Type->isSignedIntegerType() ||
           AST.getIntWidth(Type) <= AST.getIntWidth(Of.partType(AST));
  }

private:
  bool keepsBits(QualType Type) const {
    return Of.isFloating()
               ? Type->isRealFloatingType()
               : Type->isIntegerType() && !Type->isEnumeralType() &&
                     AST.getIntWidth(Type) >= AST.getIntWidth(Of.type());
  }

  const Accumulator &Of;
  const ASTContext &AST;
};

bool isNumber(const Expr *Target, const ASTContext &AST) {
  const QualType Type = Target->getType();
  return !Type.isVolatileQualified() && !Target->refersToBitField() &&
         Type->isBuiltinType() && !Type->isBooleanType() &&
         (Type->isRealFloatingType() ||
          (Type->isIntegerType() && AST.getIntWidth(Type) <= 64));
}

std::optional<Accumulator> withSlope(Accumulator A, std::optional<Factor> By) {
  if (!By || (!By->Named && By->Number == 0))
    return std::nullopt;
  if (By->Named || By->Number != 1) {
    A.Kind = Accumulator::Polynomial;
    A.Factors = {*By};
  }
  return A;
}

/// Sums are left to Slope, which knows more ways to write them.
std::optional<Accumulator> fromUpdate(const std::optional<Update> &U,
                                      const ASTContext &AST) {
  static const std::map<Reduction::OperatorKind, Accumulator::KindType> Kinds{
      {Reduction::Multiply, Accumulator::Product},
      {Reduction::Min, Accumulator::Least},
      {Reduction::Max, Accumulator::Greatest}};
  if (!U || !Kinds.contains(U->Operator) || !isNumber(U->Target, AST) ||
      !reductionOf(*U, AST))
    return std::nullopt;
  Accumulator A{U->Target->IgnoreParenImpCasts(), Kinds.at(U->Operator)};
  if (!mentionsOf(A.Target, U->Operand, AST).empty() ||
      !(A.isExtreme() ? plain(U->ComputedAs) == A.type()
                      : Slope(A, AST).cannotOverflow(U->ComputedAs)))
    return std::nullopt;
  if (A.isExtreme())
    A.Compared = U->Operand;
  else if (!A.isFloating())
    A.Factors = {{.Named = U->Operand}};
  return A;
}

std::optional<Accumulator> updatedBy(const Stmt *S, const ASTContext &AST) {
  if (auto Found = fromUpdate(updateIn(S, AST), AST))
    return Found;
  const auto *E = dyn_cast<Expr>(S);
  const auto *Assign =
      E ? dyn_cast<BinaryOperator>(E->IgnoreImplicit()->IgnoreParens())
        : nullptr;
  if (!Assign || !Assign->isAssignmentOp() || !isNumber(Assign->getLHS(), AST))
    return std::nullopt;
  const auto *Compound = dyn_cast<CompoundAssignOperator>(Assign);
  if (!Compound)
    return accumulation(Assign->getLHS(), Assign->getRHS(), AST);
  const Accumulator A{Assign->getLHS()->IgnoreParens()};
  return withSlope(
      A, Slope(A, AST).of(
             BinaryOperator::getOpForCompoundAssignment(Assign->getOpcode()),
             Assign->getLHS(), Assign->getRHS(),
             Compound->getComputationResultType()));
}

/// Visits the statements whose value, if they have one, goes unused.
void forEachStatement(const Stmt *S,
                      llvm::function_ref<bool(const Stmt *)> IsDealtWith) {
  if (!S || IsDealtWith(S))
    return;
  if (const auto *If = dyn_cast<IfStmt>(S)) {
    forEachStatement(If->getThen(), IsDealtWith);
    forEachStatement(If->getElse(), IsDealtWith);
  } else if (const auto *Switch = dyn_cast<SwitchStmt>(S)) {
    forEachStatement(Switch->getBody(), IsDealtWith);
  } else if (const auto *Label = dyn_cast<SwitchCase>(S)) {
    forEachStatement(Label->getSubStmt(), IsDealtWith);
  } else if (isa<CompoundStmt, AttributedStmt>(S)) {
    for (const Stmt *Child : S->children())
      forEachStatement(Child, IsDealtWith);
  }
}

/// An update that does not go with the others counts as any other use does.
void absorb(Accumulator &Into, const Accumulator &Next) {
  if (Into.Kind != Next.Kind) {
    if (Into.isFloating() || Into.isExtreme() || Next.isExtreme())
      return;
    Into.Kind = Accumulator::Polynomial;
  }
  llvm::append_range(Into.Updates, Next.Updates);
  llvm::append_range(Into.Mentions, Next.Mentions);
  llvm::append_range(Into.Factors, Next.Factors);
}

/// Whether \p S gives a variable a new value that takes long to come from the
/// one that it had in the iteration before.
bool isSlowRecurrence(const Stmt *S, const HotLoop &Loop) {
  const auto *Assign = dyn_cast<BinaryOperator>(S);
  if (!Assign || !Assign->isAssignmentOp())
    return false;
  const VarDecl *Var = variableOf(Assign->getLHS());
  if (!Var || !Loop.Vars.isLiveIn(Var, Loop.Where.Node) ||
      (Assign->getOpcode() == BO_Assign && !countUses(Var, Assign->getRHS())))
    return false;
  const std::optional<Update> U = updateIn(S, Loop.AST);
  return !U || U->Operator == Reduction::Multiply ||
         Var->getType()->isRealFloatingType();
}

} // namespace

QualType Accumulator::partType(const ASTContext &AST) const {
  if (isFloating() || isExtreme())
    return type();
  return AST.getIntWidth(type()) <= AST.getIntWidth(AST.IntTy)
             ? AST.UnsignedIntTy
             : AST.getCorrespondingUnsignedType(type());
}

std::string whyItRounds(const Accumulator &A, const llvm::Twine &Name) {
  return (Name + " takes its terms in another order, so " +
          (A.isExtreme() ? "the sign of a zero or the effect of a NaN"
                         : "its last digits") +
          " may change")
      .str();
}

std::optional<Accumulator> accumulation(const Expr *Target, const Expr *Result,
                                        const ASTContext &AST) {
  if (auto Found = fromUpdate(assignedUpdate(Target, Result, AST), AST))
    return Found;
  const Accumulator A{Target->IgnoreParenImpCasts()};
  return withSlope(A, Slope(A, AST).of(Result));
}

std::vector<Accumulator> accumulatorsOf(const HotLoop &Loop) {
  const ASTContext &AST = Loop.AST;
  const Stmt *Whole = Loop.Where.Node;
  std::vector<Accumulator> Found;
  forEachStatement(bodyOf(Whole), [&](const Stmt *S) {
    std::optional<Accumulator> New = updatedBy(S, AST);
    // An extreme computes its operand once or twice, as the old value has it.
    if (!New ||
        (New->Compared && !isRepeatable(*New->Compared, *Loop.Where.Function)))
      return false;
    New->Updates = {S};
    New->Mentions = mentionsOf(New->Target, S, AST);
    const auto Old = llvm::find_if(Found, [&](const Accumulator &A) {
      return areSame(A.Target, New->Target, AST);
    });
    if (Old == Found.end())
      Found.push_back(*New);
    else
      absorb(*Old, *New);
    return true;
  });

  const std::vector<const VarDecl *> Assigned = assignedIn(Whole);
  std::erase_if(Found, [&](const Accumulator &A) {
    const auto Moves = [&](const DeclRefExpr *Use) {
      return Loop.Nest.isDeclaredInside(variableOf(Use)) ||
             (Use != A.Target && llvm::is_contained(Assigned, variableOf(Use)));
    };
    return (A.Kind == Accumulator::Sum && !A.isFloating()) ||
           llvm::any_of(usesIn(A.Target), Moves) ||
           mentionsOf(A.Target, Whole, AST).size() != A.Mentions.size();
  });

  bool HasOtherChain = false;
  forEachStmt(Whole, [&](const Stmt *S) {
    const auto IsUpdated = [&](const Accumulator &A) {
      return areSame(A.Target, assignmentTarget(S), AST);
    };
    HasOtherChain |=
        isSlowRecurrence(S, Loop) && llvm::none_of(Found, IsUpdated);
  });
  return HasOtherChain ? std::vector<Accumulator>() : Found;
}

} // namespace tma::arithmetic
