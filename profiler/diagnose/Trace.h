// A burst in terms of the binaries that ran, whatever their load addresses.
#pragma once

#include "profiler/collect/bursts/Burst.h"
#include "profiler/profile/Profile.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <chrono>

namespace tma {

struct Trace {
  /// Instructions that ran one after another, up to a taken branch.
  struct Stretch {
    CodeAddress First;
    /// An address within the last instruction.
    uint64_t Last = 0;
    /// How many of the trace's accesses they made.
    uint32_t Accesses = 0;
    /// What the loader added to the module's addresses.
    uint64_t Bias = 0;
  };

  Trace(Burst Seen, llvm::function_ref<CodeAddress(uint64_t)> Resolve);

  pid_t Process = 0;
  pid_t Thread = 0;
  std::vector<Stretch> Stretches;
  /// Their instructions are addresses in the module of their stretch.
  std::vector<DataAccess> Accesses;
  /// The last stretch stops short of a taken branch.
  bool EndsMidway = false;
  /// How long it ran; 0 if unknown.
  std::chrono::nanoseconds Running{};
};

} // namespace tma
