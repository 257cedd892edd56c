// Samples of the timer, and of page faults, from the kernel.
#pragma once

#include "profiler/collect/timer/AddressSpaces.h"
#include "profiler/collect/timer/EventRings.h"

namespace tma {

/// Makes the change of mappings, if any, that a record tells of.
void follow(const perf::Record &Change, AddressSpaces &Spaces);

enum class Joining : uint8_t { AtNextExec, Now };

/// Samples the process with all the threads and children that it has or makes.
llvm::ErrorOr<std::unique_ptr<Sampler>> sampleWithPerf(EventRings Rings,
                                                       pid_t Process,
                                                       Joining When,
                                                       AddressSpaces &Spaces);

} // namespace tma
