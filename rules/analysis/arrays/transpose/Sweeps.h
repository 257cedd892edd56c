// The uses of a flat matrix that take all of it in storage order: loops with
// one counter, and the library's algorithms.
#pragma once

#include "rules/analysis/arrays/transpose/Subscripts.h"

namespace tma::arrays {

struct Sweep {
  /// The loop or the call.
  const Stmt *By = nullptr;
  /// Those that it goes through side by side.
  llvm::SmallVector<const Expr *, 2> Arrays;
  /// For a counted loop, the subscripts that are its counter.
  llvm::SmallVector<const Expr *, 2> Elements;
  /// Its result is the same if all of its arrays are shuffled alike.
  bool IsBlind = false;
  /// It may run in any order, but needs to know the old offset.
  bool Commutes = false;
};

/// Nothing if the use is no part of one.
std::optional<Sweep> sweepOf(const Use &Part, Workspace &All);

/// Makes it go by rows and columns. False, and no edit, if that cannot be done.
bool rewriteSweep(const Sweep &Old, Family &Arrays, Subscripts &Indices,
                  Transposed &Done);

} // namespace tma::arrays
