// What `perf stat` printed, as text, CSV or JSON.
#pragma once

#include "profiler/collect/counters/NamedCounts.h"
#include "profiler/profile/Profile.h"

namespace tma::perf {

struct StatReport {
  /// Summed over intervals and CPUs. The top-down percentages that perf worked
  /// out come last, as "tma_retiring" or "cpu_atom/tma_retiring/".
  std::vector<NamedCount> Counts;
  /// The command, times and page faults, and what was not counted.
  Run Recorded;
};

/// As PowerShell saves what a command printed.
bool isUtf16(llvm::StringRef Text);
/// Nothing if it is no such output. The program's own may be mixed in.
std::optional<StatReport> parseStat(llvm::StringRef Text);

} // namespace tma::perf
