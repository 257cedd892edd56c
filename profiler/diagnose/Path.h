// A trace, instruction by instruction.
#pragma once

#include "profiler/diagnose/CodeModel.h"

#include "profiler/collect/bursts/Burst.h"

namespace tma {

struct Path {
  struct Step {
    CodeModel::Function *In;
    uint32_t Index; ///< Among the function's steps.
    /// How many of the path's accesses it made.
    uint16_t Accesses = 0;
    bool Jumps = false;
  };
  /// Whole iterations of a loop, back to back, with all that they call.
  struct Iterations {
    const CodeModel::Function *In;
    uint32_t Loop;
    uint32_t Begin, End; ///< Into Steps.
  };

  pid_t Process = 0;
  std::vector<Step> Steps;
  std::vector<DataAccess> Accesses;
  std::vector<Iterations> Loops;
};

} // namespace tma
