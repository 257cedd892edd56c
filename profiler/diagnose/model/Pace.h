// How fast a loop really runs. A burst cannot tell, since logging slows healthy
// code far more than stalled code. But a timer sample holds the registers, so
// two samples in one loop show how far its counter went at native speed, and a
// trace shows how much work goes with each step of that counter.
#pragma once

#include "profiler/diagnose/model/Pipeline.h"

#include <random>

namespace tma::model {

using RegisterValues = std::array<uint64_t, GeneralRegisters>;

class LoopPace {
public:
  /// \p Milliseconds is the thread's CPU time so far.
  void addSample(pid_t Thread, uint64_t Milliseconds,
                 const RegisterValues &Values);
  /// \p Retired has a time for each execution. \p IsOwn tells the loop's
  /// function from its callees.
  void addIterations(llvm::ArrayRef<Execution> Executions,
                     llvm::ArrayRef<float> Retired,
                     llvm::function_ref<bool(const Spot &)> IsOwn);

  struct Measurement {
    /// Real cycles for each simulated one.
    double Slowness = 1;
    /// The part of the intervals in which the counter went forward. In the
    /// rest, the loop had started again.
    double Steadiness = 0;
  };
  std::optional<Measurement> measure(double CyclesPerSecond) const;

  /// The simulated cycles of the iterations, by where they were spent.
  const llvm::MapVector<const Region *, double> &regions() const {
    return Spent;
  }

private:
  struct Sighting {
    uint64_t Milliseconds = 0;
    RegisterValues Values;
  };
  struct Interval {
    uint32_t Milliseconds = 0;
    /// Cut to 32 bits, which is all that some counters have.
    std::array<int32_t, GeneralRegisters> Changes;
  };
  std::optional<Measurement> measureBy(unsigned Register,
                                       double CyclesPerSecond) const;

  llvm::SmallDenseMap<pid_t, Sighting, 1> Latest;
  /// A fair sample of all intervals.
  std::vector<Interval> Intervals;
  uint64_t IntervalsSeen = 0;
  std::minstd_rand Random;

  llvm::MapVector<const Region *, double> Spent;
  std::array<double, GeneralRegisters> Progress{};
  RegisterSet Overwritten = 0;
};

} // namespace tma::model
