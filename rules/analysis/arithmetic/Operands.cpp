#include "rules/analysis/arithmetic/Operands.h"

using namespace clang;

namespace tma::arithmetic {
namespace {

/// Null unless the evaluator could follow all of the loop, with no way out.
const Evaluation *evaluationOf(const Expr *E, const LoopNest &Nest) {
  const Evaluation *Found = nullptr;
  for (const Node &N : Nest.nodes()) {
    if (!N.Does.Obstacles.empty() || !N.Does.Failures.empty())
      return nullptr;
    if (const auto Entry = N.Does.Evaluated.find(E);
        Entry != N.Does.Evaluated.end())
      Found = &Entry->second;
  }
  return Found;
}

/// Whether it is defined even where the original does not compute it.
bool isAlwaysDefined(const Expr *Divisor, const HotLoop &Loop) {
  bool Defined = true;
  const auto Check = [&](const Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    const VarDecl *Var = isa<DeclRefExpr>(S) ? variableOf(E) : nullptr;
    const auto *Cast = dyn_cast<CastExpr>(S);
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    if (Var)
      Defined &=
          !Var->hasLocalStorage() || isa<ParmVarDecl>(Var) || Var->hasInit();
    else if (Cast)
      Defined &= Cast->getCastKind() != CK_FloatingToIntegral;
    else if (isa<BinaryOperator, UnaryOperator>(S))
      Defined &= E->isEvaluatable(Loop.AST) ||
                 E->getType()->isRealFloatingType() ||
                 (Binary && E->getType()->isUnsignedIntegerType() &&
                  (Binary->isAdditiveOp() || Binary->getOpcode() == BO_Mul));
  };
  forEachStmt(Divisor, [&](const Stmt *S) {
    Check(S);
    // A getter is as good as its member.
    if (const FunctionDecl *Callee = ownCallee(S))
      forEachStmt(Callee->getBody(), [&](const Stmt *Part) {
        Check(Part);
        Defined &= !ownCallee(Part);
      });
  });
  Vocabulary Words(Loop.AST);
  const Effects Done =
      effectsOf(*Divisor, *Loop.Where.Function, Loop.Vars, Words);
  return Defined &&
         llvm::none_of(
             Done.Accesses,
             [](const Access &A) { return A.Where.mayBeInvalid(); }) &&
         llvm::none_of(Words.Origins.keys(),
                       [](const Symbol *S) { return mayFault(*S); });
}

} // namespace

std::optional<std::string> testToComputeAhead(const Division &D,
                                              const HotLoop &Loop,
                                              const SourceText &Text) {
  if (!Loop.holdsStill(D.divisor()) ||
      llvm::any_of(usesIn(D.divisor()), [&](const DeclRefExpr *Use) {
        return Loop.Nest.isDeclaredInside(variableOf(Use));
      }))
    return std::nullopt;
  if (isAlwaysDefined(D.divisor(), Loop))
    return "";
  // Else it may be computed only if the first iteration is going to.
  const Evaluation *Seen = evaluationOf(D.divisor(), Loop.Nest);
  Preconditions Needs(Loop.Nest);
  if (!Seen || Seen->When.Loops.size() != 1 ||
      !Needs.requireReached(Seen->When))
    return std::nullopt;
  Speller Spell(Loop.Nest, Text);
  std::vector<std::string> Tests;
  for (const Polynomial &Each : Needs.conditions())
    Tests.push_back(Spell.test(Each));
  if (Spell.hasFailed())
    return std::nullopt;
  return llvm::join(Tests, " && ");
}

bool isDividendAtMost(const Division &D, const HotLoop &Loop, int Times,
                      int Less) {
  const Evaluation *X = evaluationOf(D.Op->getLHS(), Loop.Nest);
  const Evaluation *By = evaluationOf(D.divisor(), Loop.Nest);
  if (!X || !By || !X->Gives.Integer || !By->Gives.Integer ||
      !By->Gives.Integer->asSymbol() ||
      llvm::any_of(X->When.Loops, std::mem_fn(&CountedLoop::MayRunAway)))
    return false;
  const Conjunction Claims{*X->Gives.Integer, *By->Gives.Integer * Times -
                                                  Less - *X->Gives.Integer};
  // The evaluator takes a value to hold still unless it is written by name.
  const auto MayChange = [&](const Polynomial &Each) {
    return Each.anySymbol([&](const Symbol &S) {
      return S.Kind == Symbol::Stored && !Loop.spares(S.Where);
    });
  };
  return llvm::none_of(Claims + X->When.Domain, MayChange) &&
         llvm::all_of(Claims, [&](const Polynomial &Claim) {
           return Loop.Nest.solver().implies(X->When.Domain, Claim);
         });
}

} // namespace tma::arithmetic
