// Decides when to take a burst with its accesses. Advice needs a few bursts of
// each hot loop, and more only cost time.
#pragma once

#include "profiler/diagnose/Trace.h"

#include "llvm/ADT/DenseMap.h"

#include <chrono>

namespace tma {

/// Times are measured from the start of the run.
class BurstPacer {
public:
  using Duration = std::chrono::nanoseconds;

  void noteSample(CodeAddress Code, uint32_t Weight);
  /// Seen is null if the attempt gave no burst. Held is the time that it
  /// cost the program.
  void noteAttempt(Duration Now, Duration Held, const Trace *Seen);

  /// When the next attempt should be made, given the samples so far. Attempts
  /// that are made together are followed by a longer pause.
  Duration due(bool AfterSeveral = false) const;

private:
  /// A short run of code.
  struct Spot {
    uint32_t Samples = 0;
    /// Bursts that passed through it, or that were taken for its sake.
    uint32_t Visits = 0;
    uint32_t LastVisit = 0;
  };
  Spot &spotAt(CodeAddress Code);
  void visit(CodeAddress Code);

  llvm::DenseMap<std::pair<uint32_t, uint64_t>, Spot> Spots;
  /// Hot code of which too little is known, sampled since the last attempt.
  std::optional<CodeAddress> Unknown;
  uint32_t Attempts = 0;
  uint32_t Bursts = 0;
  Duration Last{};
  Duration Spent{};
};

} // namespace tma
