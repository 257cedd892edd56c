// What the hardware says befell a sampled instruction.
#pragma once

#include "profiler/collect/perf_data/SampleFeed.h"

namespace tma::perf {

/// From the registers of AMD's IBS if the sample has them, or else from its
/// data source, or else from what the event counts.
Outcome outcomeOf(const Event &E, const SampleRecord &S);

} // namespace tma::perf
