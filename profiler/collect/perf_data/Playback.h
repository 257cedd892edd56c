// Follows the processes of one perf.data through its records, and feeds each
// sample to the profile with the mappings of its moment.
#pragma once

#include "profiler/collect/perf_data/ImportedBinaries.h"
#include "profiler/collect/perf_data/SampleFeed.h"
#include "profiler/collect/perf_data/file/PerfFile.h"

namespace tma::perf {

/// Path is where the file came from.
llvm::Expected<Run> play(PerfFile &File, llvm::StringRef Path, SampleFeed &Feed,
                         ImportedBinaries &Files);

} // namespace tma::perf
