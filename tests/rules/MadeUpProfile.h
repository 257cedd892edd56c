// A profile that says of some source files what a test wants it to say.
#pragma once

#include "profiler/profile/Profile.h"

#include "clang/AST/ASTContext.h"

namespace tma {

enum class MadeUpWalk {
  Columns,
  Rows,
  Small,
  Records,
  Scattered,
  Misses,
  Shared
};

/// Every innermost loop is hot, and so is every call of an algorithm and every
/// recursive function. Comments in the source say more:
///
///   // hot        on or just above a line: only what is marked so is hot
///   // in order   the same, and its walk is sequential whatever \p Kind is
///   // rare       on a line: it hardly ever runs
Profile madeUpProfile(llvm::ArrayRef<const clang::ASTContext *> Units,
                      MadeUpWalk Kind);

} // namespace tma
