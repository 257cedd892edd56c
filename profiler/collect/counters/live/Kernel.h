// All that the counters ask of the machine. Few machines that run the tests
// have a PMU, and none has every PMU, so the tests stand in for it here.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/ErrorOr.h"

#include <chrono>
#include <linux/perf_event.h>
#include <memory>
#include <sys/types.h>

namespace tma::pmu {

/// An open event.
class Counter {
public:
  virtual ~Counter() = default;

  /// As its read_format says. Empty if the kernel has given the event up.
  virtual llvm::ErrorOr<std::vector<uint64_t>> read() = 0;
  virtual void setEnabled(bool On) = 0;
  /// What its samples carry.
  virtual uint64_t id() = 0;
  /// Only for an event with a ring.
  virtual bool threadHasEnded() = 0;

  /// Gives it a ring; see PerfRing for these three.
  virtual std::error_code map(size_t Bytes) = 0;
  virtual llvm::ArrayRef<uint8_t> front() = 0;
  virtual void pop() = 0;
  virtual std::error_code writeToRingOf(Counter &Owner) = 0;
};

class Kernel {
public:
  virtual ~Kernel() = default;

  /// For a thread, or 0 for the caller, on whichever CPU it runs.
  virtual llvm::ErrorOr<std::unique_ptr<Counter>>
  open(const perf_event_attr &Attributes, pid_t Thread, Counter *Leader) = 0;
  /// A file of /sys or /proc, trimmed; empty if there is none.
  virtual std::string readFile(const llvm::Twine &Path) = 0;
  virtual std::chrono::nanoseconds now() = 0;
  /// As perf writes it.
  virtual std::string cpuId() = 0;
  /// Where results may be kept between runs; empty if nowhere.
  virtual std::string cacheFile() = 0;

  /// Calls \p Work on a thread that is bound to some CPUs, listed as "0-7,16",
  /// or to any if the list is empty. False if none of them may be used.
  virtual bool runOn(llvm::StringRef Cpus, llvm::function_ref<void()> Work) = 0;
  /// Briefly mispredicts, misses every cache, divides, and retires between
  /// ExerciseInstructions and twice as many.
  virtual void exercise() = 0;
  static constexpr uint64_t ExerciseInstructions = 200'000;
};

Kernel &linuxKernel();

} // namespace tma::pmu
