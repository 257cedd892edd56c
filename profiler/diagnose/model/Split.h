// From a region's simulated cycles to its top-level buckets.
#pragma once

#include "profiler/diagnose/model/Pace.h"

namespace tma::model {

/// What the traced instructions of a region really took, in cycles, by bucket.
/// \p Pace corrects the simulation where it was measured.
TimeSplit splitOf(const Region &Traced,
                  const std::optional<LoopPace::Measurement> &Pace,
                  const Sharing &Shared);

} // namespace tma::model
