// How a loop advances: the variables that each iteration moves by a constant,
// and the bound that one of them runs up to.
#pragma once

#include "rules/analysis/latency/memory/Disturbance.h"

namespace tma::latency {

struct Cursor {
  const clang::VarDecl *Var;
  int64_t Step;
  /// The one expression in the loop that changes it.
  const Expr *Update;
};

struct Course {
  std::vector<Cursor> Cursors;
  /// The body runs while `Bounded Relation Bound`. Null for a range-based loop.
  const clang::VarDecl *Bounded = nullptr;
  clang::BinaryOperatorKind Relation = clang::BO_LT;
  /// Null for the zero of `while (n--)`.
  const Expr *Bound = nullptr;
  /// What the test adds to the cursor, as in `i + 1 < n`.
  int64_t Margin = 0;
  /// Its first value, if the header says it.
  const Expr *Start = nullptr;
  /// A second test, which may end the loop before the bound does.
  const Expr *OtherTest = nullptr;

  /// Nothing unless a cursor has a bound.
  static std::optional<Course> of(const Stmt *Loop, arrays::Workspace &All);
  const Cursor *find(const clang::ValueDecl *Var) const;
};

/// A loop over one row of a sparse matrix, within a loop over the rows, where
/// each row begins at the end of the last:
///
///   for (r = 0; r < rows; ++r)
///     for (j = start[r]; j < start[r + 1]; ++j)
///
/// The inner cursor then takes every value up to `start[rows]`.
struct Chain {
  const Stmt *Outer;
  /// `start[r + 1]`, and `rows`.
  const Expr *RowEnd;
  const Expr *Rows;

  static std::optional<Chain> of(const Stmt *Inner, arrays::Workspace &All);
};

/// The statements of a block, or else the one statement.
llvm::SmallVector<const Stmt *> statementsOf(const Stmt *S);

/// What \p Update adds to the variable that it changes, if that is a constant.
std::optional<int64_t> stepOf(const Expr *Update, const Program &Code);

/// What changes an automatic variable within \p Within.
std::vector<const Stmt *> writesIn(const clang::ValueDecl *Var,
                                   const Stmt *Within, arrays::Workspace &All);

} // namespace tma::latency
