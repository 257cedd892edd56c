#pragma once

#include "profiler/diagnose/AccessTally.h"
#include "profiler/diagnose/Path.h"
#include "profiler/diagnose/Trace.h"

namespace tma {

/// Follows the trace through the code's blocks, loops and calls. It counts
/// executions and iterations in Code, and access patterns in Tally.
Path replay(const Trace &T, CodeModel &Code, AccessTally &Tally);

} // namespace tma
