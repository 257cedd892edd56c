#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

/// Of the run's L3 misses; less is not worth a mention.
constexpr double MinMissShare = 0.03;

/// Whether hardware samples show enough misses for a rule to fire on them.
inline bool areSampledOften(const Misses &Seen) {
  constexpr uint64_t MinSamples = 10;
  return Seen.Samples >= MinSamples && Seen.Share >= MinMissShare;
}

} // namespace tma
