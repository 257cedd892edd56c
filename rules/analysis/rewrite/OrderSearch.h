#pragma once

#include "rules/analysis/nest/Locality.h"
#include "rules/analysis/rewrite/Reorder.h"

namespace tma::analysis {

struct BetterOrder {
  const LoopNest *Nest;
  Reordering Plan;
  /// Modelled: the lines that the nest fetches, as a share of those now.
  double Cost;
  std::string Title;
};

/// The orders that move the root of a nest inwards and, by the model, spare a
/// hot loop much of its traffic. Whether they are legal is for reorder().
std::vector<BetterOrder> betterOrders(const LoopNest &Nest,
                                      const Locality &Model, const Node &Hot);

} // namespace tma::analysis
