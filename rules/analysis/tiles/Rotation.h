// A time loop often ends each step by exchanging its grids: `swap(now, next)`.
// After a few steps each is back in its place, so a tile of that many steps can
// keep the exchange as it is. Only the proof has to know that a name may stand
// for any of the grids.
#pragma once

#include "rules/analysis/rewrite/NestEdit.h"

namespace tma::analysis {

struct Rotation {
  /// Neighbours in the loop's body. The nest must be built without them.
  std::vector<const clang::Stmt *> Statements;
  /// The variables, or members of `*this`, that take each other's place.
  std::vector<const clang::ValueDecl *> Grids;
};

/// Empty unless the body passes two or more pointers or vectors round in one
/// cycle.
Rotation rotationIn(const Site &Loop);

/// Makes each access to one of the grids an access to all of them.
llvm::Error mirrorAccesses(const Rotation &Turns, NestEdit &Edit);

} // namespace tma::analysis
