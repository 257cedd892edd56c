// Divides the sampled time among buckets, and among the instructions to blame.
#pragma once

#include "profiler/diagnose/model/Pace.h"

namespace tma::model {

struct SampledRegion {
  std::map<CodeAddress, double> Samples;
  /// Those on an instruction that follows a load or a store.
  double BehindAccesses = 0;
  /// Empty if no burst went there.
  const Region *Traced = nullptr;
  std::optional<LoopPace::Measurement> Pace;
};

void apportion(llvm::ArrayRef<SampledRegion> Regions,
               const MachineLimits &Limits, CodeModel &Code, Profile &P);

} // namespace tma::model
