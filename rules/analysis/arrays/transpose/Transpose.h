// Stores matrices column by column, wherever the program uses them.
#pragma once

#include "rules/analysis/arrays/flow/Family.h"

namespace tma::arrays {

/// Transposes what the instantiations of a hot loop walk down the columns of.
Outcome transpose(llvm::ArrayRef<const Site *> Hot, Workspace &All);

/// The elements whose place a change of layout has been worked out for.
struct Transposed {
  /// Those of them whose indices are known to be in range.
  llvm::DenseSet<const Expr *> InRange;
  /// Loops that walk along memory before and after.
  llvm::DenseSet<const Stmt *> Unaffected;
};

/// For `a[row * columns + column]`.
bool transposeFlat(Family &Arrays, Transposed &Done);
/// For `a[row][column]`.
bool transposeNested(Family &Arrays, Transposed &Done);

/// Whether the iterations of a nest may run in any order, given that each has
/// its own element of \p Arrays, and that those are all in range.
bool iterationsCommute(const Stmt *Loop, const Entities &Arrays,
                       Workspace &All);

/// Swaps the loops of each nest that walks along the rows and does not mind.
void swapRowWalks(Family &Arrays, Transposed &Done);

/// `for (i = 0; i < Limit; ++i)`, with a body that leaves `i` alone.
struct Count {
  const clang::ForStmt *Loop;
  const clang::VarDecl *Counter;
  const Expr *Limit;

  static std::optional<Count> of(const Stmt *S, Values &Vals);
  /// The loop around \p Index that counts with it.
  static std::optional<Count> behind(const Expr *Index, Values &Vals);
};

/// Whether a `break` leaves this very loop.
bool isBrokenOutOf(const Stmt *Loop, const Program &Code);

/// resize() keeps elements at their offsets, so there must be none.
void checkResize(const Source &Resize, const Entity &Holder, Family &Arrays);

} // namespace tma::arrays
