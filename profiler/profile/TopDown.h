// The top-down tree. A core has a few issue slots each cycle; each slot either
// retires work or is lost, and the tree says to what.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <map>
#include <optional>

namespace tma {

/// Where a figure comes from, least direct first. The values are stored.
enum class Basis : uint8_t { Modelled, Traced, Sampled, Counted };

/// The values are stored, so a new bucket goes last.
enum class Bucket : uint8_t {
  Retiring,
  LightOperations,
  HeavyOperations,
  BadSpeculation,
  BranchMispredicts,
  MachineClears,
  FrontendBound,
  FetchLatency,
  InstructionCache,
  InstructionTlb,
  FetchBandwidth,
  BackendBound,
  MemoryBound,
  L1Bound,
  DataTlb,
  L2Bound,
  L3Bound,
  ContestedAccesses,
  DramBound,
  DramLatency,
  DramBandwidth,
  StoreBound,
  FalseSharing,
  CoreBound,
  Divider,
  Ports,
  DependencyChain,
  /// Slots that went to the core's other hardware thread.
  SmtContention,
  /// Measured time for which the model has no cause.
  Unexplained,
};
constexpr unsigned BucketCount = static_cast<unsigned>(Bucket::Unexplained) + 1;

/// Nothing for a bucket of the first level.
std::optional<Bucket> parentOf(Bucket B);
/// Whether \p B is \p Outer or a part of it.
bool isPartOf(Bucket B, Bucket Outer);
/// "memory_bound"
llvm::StringRef nameOf(Bucket B);

struct Figure {
  /// A fraction of all slots.
  double Share = 0;
  Basis How = Basis::Modelled;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Share);
    Field(2, Self.How);
  }
};

/// A parent's share includes its children's. What is not known is absent.
using TopDown = std::map<Bucket, Figure>;

/// Time in samples. Each amount is in one bucket only, the most exact that is
/// known, so splits add up entry by entry.
using TimeSplit = std::map<Bucket, double>;

void accumulate(TimeSplit &Sum, const TimeSplit &Part, double Factor = 1);
double totalOf(const TimeSplit &Time);
/// The time in a bucket and all that is within it.
double timeIn(const TimeSplit &Time, Bucket Outer);
/// The modelled tree; empty if there is no time.
TopDown treeOf(const TimeSplit &Time);

} // namespace tma
