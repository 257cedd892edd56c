// The bandwidth of memory when every CPU reads at once.
#pragma once

#include "profiler/collect/machine/Timing.h"
#include "profiler/profile/Machine.h"

namespace tma {

/// Fills in Threads and AllThreadsBytesPerSecond, given the rest of \p Limits.
void measureAllThreads(MachineLimits &Limits, uint64_t MemoryBytes,
                       const Deadline &End);

} // namespace tma
