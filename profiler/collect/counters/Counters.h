// Hardware counters on a running program: top-down counts for the whole of it,
// samples that place them in its code, and precise samples of its misses.
#pragma once

#include "profiler/collect/Permissions.h"
#include "profiler/collect/counters/live/Kernel.h"
#include "profiler/collect/perf_data/SampleFeed.h"

#include "llvm/Support/Error.h"

namespace tma {

enum class CounterUse : uint8_t {
  /// Only the events that the user named.
  None,
  /// As much as costs the program next to nothing here.
  Affordable,
  Full,
};

struct CounterOptions {
  CounterUse Use = CounterUse::Affordable;
  std::vector<std::string> Events;
};

class Counters {
public:
  /// Tests the PMU and chooses events. It may be called on any thread, and does
  /// not yet use \p Feed or \p Spaces. Fails if a named event cannot be
  /// counted, or if the use is Full and there is no PMU to trust. Otherwise,
  /// without a PMU, the result does nothing.
  static llvm::Expected<std::unique_ptr<Counters>>
  prepare(const CounterOptions &Options, perf::SampleFeed &Feed,
          AddressSpaces &Spaces, pmu::Kernel &System = pmu::linuxKernel());
  virtual ~Counters() = default;

  /// Counts a thread and those that it goes on to start, from now or from its
  /// next exec.
  virtual void attach(pid_t Thread, bool FromExec) = 0;
  /// The timer saw a thread use so many milliseconds. Busy ones get sampled.
  virtual void noteRunning(pid_t Thread, uint32_t Milliseconds) = 0;
  /// Feeds the samples from before a moment of CLOCK_MONOTONIC, in nanoseconds.
  /// Call it before each change to the address spaces, and after each poll.
  virtual void collect(uint64_t Until) = 0;
  /// Adds counts and limitations to a profile that is otherwise complete.
  virtual void finish(Profile &P) = 0;
};

/// What the counters of one kind of core can do here, found by trying.
struct CoreSupport {
  /// "Zen 4"; empty for a CPU that is not in the table.
  std::string Core;
  /// How many levels of the top-down tree are counted; 0 for none.
  unsigned Levels = 0;
  /// The events that are sampled for misses and branch records.
  std::vector<std::string> Sampled;
};

struct CounterSupport {
  /// Why Cores is empty, if it is.
  std::optional<Refusal> Refused;
  std::vector<CoreSupport> Cores;
  /// Sentences, as in Run::Limitations.
  std::vector<std::string> Limitations;
};

/// Runs the self-test afresh.
CounterSupport probeCounters(pmu::Kernel &System = pmu::linuxKernel());

} // namespace tma
