// The events that a recording sampled.
#pragma once

#include "profiler/profile/CodeAddress.h"

#include <map>
#include <string>

namespace tma {

/// What a sample of an event says. The values are stored.
enum class EventRole : uint8_t {
  Other,
  /// Cycles, or a clock.
  Time,
  /// Each sample is a load that missed the last cache.
  L3Miss,
  /// Each sample is a mispredicted branch.
  Mispredict,
  /// Each sample is a load or store, and tells which level served it.
  MemoryAccess,
  /// Each sample is any operation, and tells what befell it: IBS and SPE.
  Operation,
};

struct SampledEvent {
  /// As perf spells it.
  std::string Name;
  uint64_t Samples = 0;
  EventRole Role = EventRole::Other;
  /// A PMU counted it, not the kernel.
  bool IsHardware = false;
  /// The occurrences that the samples stand for: the sum of their periods.
  uint64_t Count = 0;
  /// The part of Count that fell in the kernel.
  uint64_t KernelCount = 0;
  /// Samples that name the very instruction, not one soon after it.
  uint64_t ExactSamples = 0;
  /// The taken branches that came with the samples.
  uint64_t BranchRecords = 0;
  /// Count, by instruction. Empty for an event behind Profile::Stacks.
  std::map<CodeAddress, uint64_t> CountAt;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Name);
    Field(2, Self.Samples);
    Field(3, Self.Role);
    Field(4, Self.IsHardware);
    Field(5, Self.Count);
    Field(6, Self.KernelCount);
    Field(7, Self.ExactSamples);
    Field(8, Self.BranchRecords);
    Field(9, Self.CountAt);
  }
};

} // namespace tma
