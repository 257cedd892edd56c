// What the model has learnt about the code, over all bursts.
#pragma once

#include "profiler/diagnose/CodeModel.h"
#include "profiler/diagnose/model/Operation.h"

#include "llvm/ADT/MapVector.h"

namespace tma::model {

/// A time in cycles, on each of four cores that run the same path. Each has
/// the troubles of the one before, and one more.
using Cycles = float __attribute__((vector_size(4 * sizeof(float))));
enum Core { Ideal, WithFrontend, WithMispredicts, Real };

struct Region;

/// An instruction that was traced.
struct Spot {
  Operation Op;
  CodeAddress Code;
  uint8_t Bytes = 0;
  FlowGraph::Flow Leaves = FlowGraph::Flow::Next;
  Region *Owner = nullptr;
  uint32_t FirstPath = 0;

  uint64_t Executions = 0;
  /// The cycles that its slots would fill.
  double Retiring = 0;
  /// The executions that came after the predictor had met it often enough.
  uint64_t Predictions = 0;
  uint64_t Mispredicts = 0;
  uint64_t L3Misses = 0;
  /// Its latest step through memory, as a stride prefetcher sees it.
  uint64_t LastAddress = 0;
  int64_t LastStride = 0;
  uint32_t LastPath = NoIndex;
  bool Streams = false;
};

/// A loop without its inner loops, or a function without its loops. Samples say
/// how much time a region takes, and its simulated cycles say how that splits.
struct Region {
  std::vector<Spot *> Spots;
  /// Those in which its instructions were the next to retire.
  std::array<double, Real + 1> Spent{};
  double Retiring = 0;
  /// For how long its misses kept the path to memory busy, seen or not.
  double Traffic = 0;
  Work Done;
  /// Who held it up, and how. The weights compare only within one of frontend,
  /// speculation, memory and core.
  llvm::MapVector<std::pair<const Spot *, Bucket>, double> Blame;
};

} // namespace tma::model
