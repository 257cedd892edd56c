// An out-of-order core, reduced to when each instruction can start and end.
//
// A cause costs what its removal would save, and costs overlap: a miss may hide
// a division. So four cores run each path side by side, in the lanes of one
// vector, and the difference between neighbours is the cost of one cause.
#pragma once

#include "profiler/diagnose/model/Reuse.h"
#include "profiler/diagnose/model/Tallies.h"

namespace tma::model {

/// One instruction of a path, with what the predictor and the caches made of
/// it.
struct Execution {
  Spot *At = nullptr;
  /// How many touches of code lines and of data lines it made.
  uint8_t Fetches = 0;
  uint16_t Touches = 0;
  bool Jumps = false;
  bool IsMispredicted = false;
};

/// What an instruction did with a line of data.
struct DataUse {
  uint64_t Address = 0;
  bool Reads = false;
  bool Writes = false;
};

struct Script {
  std::vector<Execution> Executions;
  std::vector<LineTouch> Fetches;
  /// These two run in step.
  std::vector<LineTouch> Touches;
  std::vector<DataUse> Uses;
};

/// Adds the script's costs to its spots and their regions. Returns when each
/// instruction retires on the real core.
std::vector<float> simulate(const Script &S, const MachineLimits &Limits,
                            const OperationDecoder &Core);

} // namespace tma::model
