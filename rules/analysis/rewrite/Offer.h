#pragma once

#include "rules/analysis/nest/LoopNest.h"

namespace tma::analysis {

/// Adds a fix to a finding, unless it has that one already. Of the refusals,
/// the first is kept for as long as there is no fix.
inline void offer(Finding &F, llvm::Expected<Fix> Made) {
  if (!Made)
    llvm::handleAllErrors(Made.takeError(), [&](const Refusal &Why) {
      F.Obstacle = F.Obstacle.value_or(Why.Reason);
    });
  else if (!llvm::is_contained(
               llvm::map_range(F.Fixes, std::mem_fn(&Fix::Edits)), Made->Edits))
    F.Fixes.push_back(std::move(*Made));
  if (!F.Fixes.empty())
    F.Obstacle.reset();
}

} // namespace tma::analysis
