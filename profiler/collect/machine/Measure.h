// Finds the machine's limits by running into them.
#pragma once

#include "profiler/profile/Machine.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tma {

/// Takes about half a second, and at most \p MemoryBytes. With under 4 MiB it
/// leaves the caches and memory at their typical values.
MachineLimits measureLimits(uint64_t MemoryBytes);

/// The largest size from \p Least up to \p Most that still fits in a cache.
/// Sizes grow by a fifth or so; one that fails by chance does not end the
/// search.
uint64_t largestFitting(uint64_t Least, uint64_t Most,
                        llvm::function_ref<bool(uint64_t Bytes)> Fits);

/// Of each figure, the less disturbed one.
MachineLimits bestOf(const MachineLimits &A, const MachineLimits &B);

} // namespace tma
