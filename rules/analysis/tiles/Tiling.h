// The ways to tile a nest, each from a plan to a fix or to the reason why not.
// An error is a Refusal.
#pragma once

#include "rules/analysis/tiles/Rotation.h"

namespace tma::analysis {

/// Some loops are cut into tiles, and the short loops over the points of a tile
/// move to the very inside. With few points, that is unroll and jam.
struct Tiling {
  /// The loops that the points move into. They hang together from the root.
  LoopSet Crossed;
  /// The iterations in a tile, for the root and for some of the crossed loops.
  llvm::SmallDenseMap<const Node *, unsigned> Sizes;
  /// Crossed loops that move inside the tiles of their own inner loop.
  LoopSet Sunk;
  /// If not zero, the iterations of the root in a block of its tiles, all of
  /// which use a part of the other arrays while that is cached.
  unsigned Block = 0;
  /// By this many iterations of an innermost loop, a row trails the one before.
  unsigned Lag = 0;
  /// An innermost loop runs ahead of the statements before it.
  bool BulkFirst = false;
  /// The points are unrolled, and what they share is kept in variables.
  bool InRegisters = true;
  /// The points of these loops are the outermost and the innermost, if any.
  LoopSet First, Last;

  /// Whether the points get no further than the body of this loop.
  bool isInnermost(const Node &Loop) const {
    return llvm::none_of(Loop.Children, [&](const Node *Child) {
      return Crossed.contains(Child);
    });
  }
  bool operator==(const Tiling &) const = default;
};

llvm::Expected<Fix> tile(const LoopNest &Nest, const Tiling &Plan);

/// Several iterations of the root, each of them some sweeps over a grid, move
/// through the grid together.
struct Wavefront {
  /// The children of the root that run over the rows. The others are at an
  /// edge.
  LoopSet Sweeps;
  Rotation Turns;
  /// A multiple of the number of grids that take turns.
  unsigned Steps = 0;
  /// How many rows each sweep does in one turn.
  unsigned Rows = 1;
  /// By this many rows, a sweep trails the one before.
  unsigned Lag = 1;
};

llvm::Expected<Fix> tile(const LoopNest &Nest, const Wavefront &Plan);

} // namespace tma::analysis
