// The events that the user names.
#pragma once

#include "profiler/collect/counters/live/SelfTest.h"

#include "llvm/Support/Error.h"

namespace tma::pmu {

struct NamedEvent {
  perf::Event Counted;
  /// Null for an event that no core counts, such as page faults.
  const CorePmu *Pmu = nullptr;
};

/// One for each kind of core that has the event. Each is known to open. The
/// name is the table's, perf's or libpfm4's, and is looked up in that order.
llvm::Expected<std::vector<NamedEvent>>
resolveEvent(Kernel &System, const TestedPmus &Pmus, llvm::StringRef Name);

} // namespace tma::pmu
