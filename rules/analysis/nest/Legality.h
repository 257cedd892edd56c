// Whether a nest does the same in another order, and on what terms.
#pragma once

#include "rules/analysis/nest/Extents.h"

namespace tma::analysis {

/// What a new order is right under, besides its Preconditions.
struct Terms {
  /// Signed updates that must be done unsigned.
  std::vector<const Access *> MustWrap;
  /// A floating-point update whose order changes.
  const Access *Reassociated = nullptr;
  /// Two accesses that may overlap, with no cheap test to tell.
  std::optional<std::pair<const Access *, const Access *>> Untestable;
};

/// Refuses a nest that no order but its own is right for.
llvm::Error checkMovable(const LoopNest &Nest, Preconditions &Needs);

/// The result points into \p Accesses.
llvm::Expected<Terms> checkOrder(const LoopNest &Nest, const Schedule &Order,
                                 llvm::ArrayRef<PlacedAccess> Accesses,
                                 Preconditions &Needs, Separations &Apart);

/// Whether a header that moves outside the root loop could fault or run away
/// where the root loop, being empty, kept it from running.
bool needsRootToRun(const Node &Loop, const LoopNest &Nest);

/// The user's own text of an access, quoted.
std::string quoted(const Access &A, const LoopNest &Nest);

} // namespace tma::analysis
