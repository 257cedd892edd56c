// What code does with a number, plain or atomic.
#pragma once

#include "rules/analysis/sharing/Spot.h"

namespace tma::analysis::sharing {

/// One use of a slot within the loop.
struct SlotUse {
  const clang::Expr *Object = nullptr;
  /// The load, assignment or call that it is an operand of.
  const clang::Expr *User = nullptr;
  bool Writes = false;
  /// The user only adds to it, or takes away, and its result is not used.
  std::optional<int> Sign;
  /// What is added; null for 1.
  const clang::Expr *Amount = nullptr;
};

/// Nothing if its address may be kept, or if it is atomic and not just added
/// to.
std::optional<SlotUse> useAt(const Spot &At, bool IsAtomic);

} // namespace tma::analysis::sharing
