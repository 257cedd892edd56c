// The points of a tile move inside an inner loop only for the bulk of its
// iterations: those that all of the points have. The rest are its edges, which
// stay with the statements before and after it, in their old order. That one
// idea covers ragged ends, triangles and rows that trail each other:
//
//   for i { A; for (k = 0; k < i; k++) B; C }
//
//   for i0 {
//     for i in tile { A }
//     for (k = 0; k < i0; k++) for i in tile { B }
//     for i in tile { for (k = i0; k < i; k++) B; C }
//   }
//
// So a triangular solver, whose row needs the rows just before it, can be
// tiled.
#pragma once

#include "rules/analysis/tiles/TiledEdit.h"
#include "rules/analysis/tiles/Tiling.h"

namespace tma::analysis {

/// Where a loop's body now is.
struct Position {
  /// The loops that move inwards, in their old order. They have no children.
  Schedule Moving;
  /// The innermost of those that stay outside.
  TileLoop *Around = nullptr;
  Conjunction Known;
};

/// The parts of a crossed loop.
struct Cut {
  /// The code that the middle needs first.
  std::string Setup;
  TileLoop *Head = nullptr;
  /// A Bulk, or Tiles with their Points.
  TileLoop *Middle = nullptr;
  TileLoop *Points = nullptr;
  TileLoop *Tail = nullptr;
};

llvm::Expected<Cut> cut(const Node &Loop, const Position &At,
                        const Tiling &Plan, TiledEdit &Edit);

} // namespace tma::analysis
