// Updates whose order among themselves does not matter: sums, products, masks,
// extremes and flags.
#pragma once

#include "rules/analysis/effects/Effects.h"

namespace tma::analysis {

struct Update {
  const clang::Expr *Target = nullptr;
  Reduction::OperatorKind Operator = Reduction::Add;
  /// Null for `++`, `--` and flags.
  const clang::Expr *Operand = nullptr;
  clang::QualType ComputedAs;
  bool Subtracts = false;
};

/// By its form alone: the operand may still read the target.
std::optional<Update> updateIn(const clang::Stmt *S,
                               const clang::ASTContext &AST);

/// The same for an assignment of \p Result to \p Target.
std::optional<Update> assignedUpdate(const clang::Expr *Target,
                                     const clang::Expr *Result,
                                     const clang::ASTContext &AST);

/// Nothing if its types make the order matter after all.
std::optional<Reduction> reductionOf(const Update &U,
                                     const clang::ASTContext &AST);

/// Whether they are written alike and assign to no variable.
bool areSame(const clang::Expr *A, const clang::Expr *B,
             const clang::ASTContext &AST);

} // namespace tma::analysis
