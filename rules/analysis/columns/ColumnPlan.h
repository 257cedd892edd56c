// The fix that stores the fields of an array's elements apart, in all units.
#pragma once

#include "rules/analysis/columns/Layout.h"
#include "rules/analysis/layout/RecordWalk.h"

namespace tma::analysis::columns {

/// Completes the finding for a walk: its evidence, and a candidate for each
/// grouping or else the reason why there is none.
void offer(Finding &F, const RecordWalk &Walk, llvm::ArrayRef<Grouping> Ways);

} // namespace tma::analysis::columns
