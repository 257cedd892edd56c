// That an event opens proves nothing. Virtual machines offer counters that stay
// at zero, and a group may open yet never get onto the PMU, because the NMI
// watchdog holds a counter. So each event must first count a known workload.
#pragma once

#include "profiler/collect/Permissions.h"
#include "profiler/collect/counters/live/CorePmu.h"

namespace tma::pmu {

struct TestedPmus {
  std::vector<CorePmu> Cores;
  /// Why there are none.
  std::optional<Refusal> Refused;
};

/// The PMUs that pass, with what they proved able to do. The results are kept
/// until the next boot or change of settings, and used again unless \p Afresh.
TestedPmus testPmus(Kernel &System, bool Afresh);

} // namespace tma::pmu
