// From a tiling to its tree of loops.
#pragma once

#include "rules/analysis/tiles/TiledEdit.h"
#include "rules/analysis/tiles/Tiling.h"

namespace tma::analysis {

struct TileOrder {
  /// One loop, over the root's whole tiles. Each loop in it is either intact or
  /// a TileLoop.
  Schedule Loops;
  /// The root's first iteration that is in no tile.
  const Symbol *Rest = nullptr;
  /// For the root and each crossed loop, the points that its body runs for.
  llvm::DenseMap<const Node *, Schedule> Points;
};

/// \p Dropped are statements that get no place of their own.
llvm::Expected<TileOrder> orderOf(const Tiling &Plan,
                                  llvm::ArrayRef<const Node *> Dropped,
                                  TiledEdit &Edit);

} // namespace tma::analysis
