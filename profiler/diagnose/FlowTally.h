// Counts the legs of all traces. Its size follows the code that they ran.
#pragma once

#include "profiler/diagnose/Trace.h"

#include "llvm/ADT/DenseMap.h"

namespace tma {

/// Says how many executions of the whole run one execution in a burst stands
/// for. Bursts start by time, so slow code gets more than its share of them. A
/// burst that took twice as long therefore counts half.
class BurstWeigher {
public:
  void noteSample(uint64_t Milliseconds) { Unclaimed += double(Milliseconds); }
  double weigh(const Trace &Burst);

private:
  /// The CPU time that no burst stands for yet, in milliseconds.
  double Unclaimed = 0;
  uint64_t Bursts = 0;
};

class FlowTally {
public:
  /// Each execution in the trace stands for Weight of them.
  void add(const Trace &T, double Weight);
  /// Sets Module::Flow.
  void store(Profile &P) const;

private:
  struct Count {
    double Executions = 0;
    uint32_t Records = 0;
    uint32_t LastRecord = 0;
  };
  void count(uint32_t Module, FlowLeg Leg, double Weight);

  llvm::DenseMap<std::tuple<uint32_t, uint64_t, uint64_t, uint64_t>, Count>
      Legs;
  uint32_t Records = 0;
};

} // namespace tma
