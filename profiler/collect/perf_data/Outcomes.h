// What the hardware says befell a sampled instruction.
#pragma once

#include "profiler/collect/perf_data/SampleFeed.h"

namespace tma::perf {

/// From the registers of AMD's IBS if the sample has them, or else from its
/// data source, or else from what the event counts.
SampleOutcome outcomeOf(const Event &E, const SampleRecord &S);

struct DataUse {
  uint64_t Address;
  bool Writes;
};
/// Nothing unless the sample is known to be of a load or store, and where.
std::optional<DataUse> accessOf(const Event &E, const SampleRecord &S);

} // namespace tma::perf
