// The PMU of one kind of core on this machine: its entry in the table, less
// what the kernel lacks and what fails the self-test.
#pragma once

#include "profiler/collect/counters/live/Kernel.h"
#include "profiler/collect/counters/table/Tree.h"
#include "profiler/collect/perf_data/SampleFeed.h"

namespace tma::pmu {

struct CorePmu {
  /// Its folder in sysfs: "cpu", or on a hybrid CPU "cpu_core" or "cpu_atom".
  std::string Name;
  uint32_t Type = PERF_TYPE_RAW;
  /// Those of a hybrid CPU that are of this kind.
  std::string Cpus;
  /// The entry, with only the events that may be opened.
  Cpu Usable;
  Numbers Constants;
  /// How many events fit on general counters, beside one for cycles.
  unsigned Room = 0;
  /// Events that opened, but counted nothing where they had to.
  std::vector<std::string> Silent;
  /// To take turns on the counters would slow the program down.
  bool SwitchesSlowly = false;

  bool isHybrid() const { return Name != "cpu"; }
  /// Makes the event one of this PMU.
  void claim(perf_event_attr &Attributes) const;
  perf::Event eventFor(const EventKind &Kind) const;
  /// What reports call it.
  std::string title() const;
};

/// Before the self-test. Empty if there is no PMU.
std::vector<CorePmu> findCorePmus(Kernel &System);

/// Counts in user code, and is read as a group.
perf_event_attr userEvent(const Encoding &Code);

/// A file in the folder of a PMU in sysfs.
std::string readPmuFile(Kernel &System, llvm::StringRef Pmu,
                        const llvm::Twine &File);
/// The number in some text, or \p Otherwise.
uint64_t numberOr(llvm::StringRef Text, uint64_t Otherwise);

} // namespace tma::pmu
