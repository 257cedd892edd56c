// Arm's Statistical Profiling Extension writes its samples itself, as a trace
// of packets that perf stores unread.
#pragma once

#include "profiler/collect/perf_data/Records.h"

namespace tma::perf {

/// Delivers each record of the trace as the sample that the kernel would have
/// made of it. It has no process, and a thread only if the trace names it.
void decodeSpe(Bytes Trace, llvm::function_ref<void(SampleRecord &)> Deliver);

} // namespace tma::perf
