// Whether the iterations of a loop could run side by side, in the lanes of a
// vector. Places that merely may overlap count as apart: that is for a guard.
#pragma once

#include "rules/analysis/nest/Dependence.h"

namespace tma::analysis {

struct Lanes {
  /// An access that depends on a write of an earlier iteration.
  const Access *Follows = nullptr;
  /// A floating-point sum or extreme, whose order must stay.
  const Access *Rounds = nullptr;
  /// No iteration reads an element that a later one overwrites, either.
  bool AreIndependent = true;
  /// Something other than an integer in a register is written each time.
  bool RewritesMemory = false;
  /// Two accesses to one array are a distance apart that is no constant, which
  /// compilers cannot see through.
  const Access *Doubtful = nullptr;
  /// All accesses that meet one of another iteration.
  llvm::SmallPtrSet<const Access *, 8> Serial;
  /// All this holds only on either side of the iteration with this counter.
  std::optional<Polynomial> Pivot;
};

/// What outlives an iteration in a private variable is seen only if \p Loop is
/// the root of the nest. A loop with an obstacle is merely not independent.
Lanes lanesOf(const LoopNest &Nest, const Node &Loop, Preconditions &Needs);

/// Those of the node and of all within it.
std::vector<const Access *> accessesIn(const LoopNest &Nest, const Node &Outer);

/// Whether it may be another element in the next iteration.
bool moves(const Place &Where, const CountedLoop &Loop);

/// Whether no pointer can reach it, so that it lives in a register.
bool isRegister(const Place &Where, const Variables &Vars);

} // namespace tma::analysis
