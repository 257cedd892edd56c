// Replaces divisions with something faster.
#pragma once

#include "rules/analysis/arithmetic/Reciprocals.h"

namespace tma::arithmetic {

/// The choices that only a measurement can make.
struct Recipe {
  /// Take a remainder of a sum for a step around a ring.
  bool Wraps = false;
  Goal For = Goal::Latency;
  /// A callee keeps its last reciprocal, and does not count on the compiler to
  /// move that out of the loop.
  bool Remembers = false;
  enum { Never, IfExact, Always } InvertsFloats = Never;
};

/// \p Loop is the one over which divisors hold still; null if the site is no
/// loop. An error is a Refusal.
llvm::Expected<Fix> undivide(llvm::ArrayRef<Division> All, const HotLoop *Loop,
                             const Recipe &How);

} // namespace tma::arithmetic
