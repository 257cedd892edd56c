// Timer samples from the kernel.
#pragma once

#include "profiler/collect/timer/AddressSpaces.h"
#include "profiler/collect/timer/Sampler.h"

#include "llvm/Support/ErrorOr.h"

namespace tma {

/// Samples the process from its next exec on, with all the threads and children
/// that it then makes.
llvm::ErrorOr<std::unique_ptr<Sampler>> sampleWithPerf(pid_t Process,
                                                       AddressSpaces &Spaces);

} // namespace tma
