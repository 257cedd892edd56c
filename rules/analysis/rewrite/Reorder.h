// From a new order of a nest's loops to a fix, or to the reason why not.
#pragma once

#include "rules/analysis/nest/Schedule.h"

namespace tma::analysis {

struct Reordering {
  /// The loops that the root moves into.
  LoopSet Crossed;
  /// If not empty, the order of the root and those loops, outermost first. They
  /// must be perfectly nested.
  std::vector<const Node *> Permutation;
  /// Accumulate in the destination, where one can be used for that.
  bool InPlace = false;

  Schedule schedule(const LoopNest &Nest) const {
    return Permutation.empty() ? sink(Nest, Crossed) : permute(Permutation);
  }
};

/// An error is a Refusal.
llvm::Expected<Fix> reorder(const LoopNest &Nest, const Reordering &Plan,
                            llvm::StringRef Title);

} // namespace tma::analysis
