// Timer samples where perf_event_open is refused, as in many containers.
#pragma once

#include "profiler/collect/timer/AddressSpaces.h"
#include "profiler/collect/timer/Sampler.h"

namespace tma {

/// Samples the process and its descendants by stopping their running threads
/// for a moment.
std::unique_ptr<Sampler> sampleWithStops(pid_t Process, AddressSpaces &Spaces);

} // namespace tma
