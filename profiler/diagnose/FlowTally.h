// Counts the legs of all traces. Its size follows the code that they ran.
#pragma once

#include "profiler/diagnose/Trace.h"

#include "llvm/ADT/DenseMap.h"

namespace tma {

/// Shares the sampled CPU time out among the bursts, whose rate varies.
class BurstShares {
public:
  using Duration = std::chrono::duration<double, std::milli>;

  void noteSample(uint64_t Milliseconds) {
    Unclaimed += Duration(Milliseconds);
  }
  /// The time that the latest burst stands for.
  Duration claim();

private:
  Duration Unclaimed{};
  uint64_t Bursts = 0;
};

class FlowTally {
public:
  /// Each execution in the record stands for Weight of them.
  void addRecord(const Trace &T, double Weight);
  void addBurst(const Trace &T, BurstShares::Duration StandsFor);
  /// Sets Module::Flow.
  void store(Profile &P) const;

private:
  /// A module, and a leg of it.
  using Key = std::tuple<uint32_t, uint64_t, uint64_t, uint64_t>;
  struct Count {
    double Executions = 0;
    uint64_t Records = 0;
  };
  void cut(const Trace &T);
  void addLatest(double Weight);

  llvm::DenseMap<Key, uint32_t> Latest;
  llvm::DenseMap<Key, Count> Legs;
};

} // namespace tma
