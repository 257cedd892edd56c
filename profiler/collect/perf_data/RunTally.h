// What the records of a perf.data say about the run as a whole.
#pragma once

#include "profiler/collect/perf_data/SampleFeed.h"
#include "profiler/collect/perf_data/file/PerfFile.h"

namespace tma::perf {

class RunTally {
public:
  /// Events are numbered in the order of these calls.
  void addEvent(const Event &E) { Clocks.push_back({E}); }
  void note(uint32_t Event, const SampleRecord &S);
  void note(const Record &Other, uint64_t Time);

  /// Sets the command, times, lost samples and limitations. Fails if damage
  /// has left nothing.
  llvm::Expected<Run> finish(const PerfFile &File, llvm::StringRef Path) const;

private:
  /// The CPU time that an event's samples stand for.
  struct Clock {
    Event Sampled;
    double UserSeconds = 0, KernelSeconds = 0;
  };
  void noteTime(uint64_t Time);
  void setTimes(Run &R) const;
  /// Whether perf watched just what it launched, not CPUs or other processes.
  bool followsLaunch() const;

  std::vector<Clock> Clocks;
  uint64_t Samples = 0;
  uint64_t First = UINT64_MAX, Last = 0;
  uint64_t LostInRings = 0, LostSamples = 0;
  uint64_t Throttles = 0, Damaged = 0;
  /// As the kernel cuts it short.
  std::string FirstProgram;
  pid_t FirstProcess = -1;
  uint64_t SamplesOfFirst = 0;
};

} // namespace tma::perf
