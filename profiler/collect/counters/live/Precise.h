// Which events are sampled for misses and branch records, and how. What a CPU
// offers says little about what its kernel or hypervisor allows, so each event
// is tried, and then tried with less.
#pragma once

#include "profiler/collect/counters/live/Groups.h"

namespace tma::pmu {

/// One group for each purpose that can be served. Its last member samples, and
/// is named as perf would name it, with the precision that was obtained.
std::vector<Group> preciseGroups(Kernel &System, const CorePmu &Pmu);

/// Lets the kernel find the period, since the event's rate is not known.
void sampleByFrequency(Kernel &System, perf_event_attr &Attributes);

} // namespace tma::pmu
