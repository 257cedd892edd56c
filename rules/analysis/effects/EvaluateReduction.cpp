// An update of shared memory is recorded as one access, a reduction.
#include "rules/analysis/effects/Evaluator.h"

#include "rules/analysis/effects/Updates.h"

using namespace clang;

namespace tma::analysis {

bool Evaluator::reduce(const Stmt *S) {
  const std::optional<Update> U = updateIn(S, AST);
  std::optional<Reduction> Reduces = U ? reductionOf(*U, AST) : std::nullopt;
  if (!Reduces)
    return false;

  // A private target is better followed by its value. Try, and take it back.
  Effects Trial;
  Effects *const Real = std::exchange(Out, &Trial);
  const Locals Before = Values;
  const bool IsPrivate = place(U->Target).Root == Place::Private;
  const bool IsRepeatable =
      llvm::none_of(Trial.Accesses, std::mem_fn(&Access::Writes));
  Values = Before;
  Out = Real;
  if (IsPrivate || !IsRepeatable)
    return false;

  if (U->Operator == Reduction::Add || U->Operator == Reduction::Multiply)
    noteRounding(U->Operator == Reduction::Add ? BO_Add : BO_Mul,
                 U->ComputedAs);
  const size_t First = Out->Accesses.size();
  if (U->Operand && U->Operand->isGLValue())
    read(U->Operand);
  else if (U->Operand)
    evaluate(U->Operand);
  // An extreme may compute its operand twice, or not.
  if (isa<IfStmt>(S) || U->Operator == Reduction::Min ||
      U->Operator == Reduction::Max)
    if (llvm::any_of(llvm::drop_begin(Out->Accesses, First),
                     std::mem_fn(&Access::Writes)))
      return false;
  if (!Callees.empty())
    Reduces->Operand = nullptr;
  const Place Target = place(U->Target);
  const Stmt *const Whole =
      std::exchange(Current, Callees.empty() ? U->Target : Current);
  record(Target, U->Target->getType(), /*Writes=*/true, Reduces);
  Current = Whole;
  return true;
}

} // namespace tma::analysis
