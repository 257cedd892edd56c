// The loops of a directed graph.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace tma {

/// For each node, the nodes that it leads to. Node 0 is the entry.
using Successors = std::vector<llvm::SmallVector<uint32_t, 2>>;

struct LoopNesting {
  /// Those of outer loops come first.
  std::vector<uint32_t> Headers;
  /// For each node, the header of the innermost loop around it, not counting
  /// one that it heads itself; NoIndex if there is none.
  std::vector<uint32_t> Enclosing;
};

/// Finds the natural loops. A cycle with several entries is a loop too, headed
/// by the entry that a depth-first search meets first.
LoopNesting findLoops(const Successors &Graph);

} // namespace tma
