// Makes sense of events that someone else chose, such as the user of perf.
#pragma once

#include "profiler/profile/Counts.h"
#include "profiler/profile/Events.h"

#include "llvm/ADT/ArrayRef.h"

namespace tma {

struct NamedCount {
  /// In the vendor's spelling or perf's: "UOPS_ISSUED.ANY", "slots",
  /// "cpu_core/topdown-retiring/u", "cycles:u", "cpu/event=0xc2,umask=2/".
  std::string Name;
  /// Already scaled up for multiplexing, as perf stat prints it.
  double Count = 0;
  /// The part of the time for which the counter ran, from 0 to 1.
  double Coverage = 1;
  /// Where its samples fell, if it was sampled.
  CountsByCode Placed;
};

/// One entry for each kind of core that counted something. Every count is in
/// CoreCounts::Events, and the tree holds what the counts suffice for.
///
/// \p CpuId is as perf writes it ("GenuineIntel,6,143,8",
/// "GenuineIntel-6-8F-8", "0x00000000410fd490"). If it is empty, the CPU is
/// inferred from the names. Give counts in the order in which perf printed
/// them, repeats included, and leave out those that were not counted.
std::vector<CoreCounts> interpretCounts(llvm::StringRef CpuId,
                                        llvm::ArrayRef<NamedCount> Counts);

/// By name, or else by the type and config of its perf_event_attr.
EventRole roleOfEvent(llvm::StringRef CpuId, llvm::StringRef Name,
                      uint32_t Type, uint64_t Config);

} // namespace tma
