// The loops that are timed to learn the machine's limits. They are written in
// assembly, so that no compiler or optimisation level changes what they show.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>

namespace tma::kernels {

/// The first three do this many instructions in a round.
constexpr unsigned PerRound = 96;

/// Each waits one cycle for the one before.
void dependentAdds(uint64_t Rounds);
/// Trivial, independent and of several kinds, so only issue width limits them.
void independentOperations(uint64_t Rounds);
/// The widest multiplications and additions. Returns how many flops they were.
double arithmetic(uint64_t Rounds);
unsigned vectorBits();

/// One branch for each bit, which says whether it is taken.
void branchOnBits(llvm::ArrayRef<uint64_t> Words);

/// A line that holds the address of another.
using Link = const void *;
/// Follows a multiple of eight links.
void chase(Link First, uint64_t Steps);
/// Loads from each, and no load waits for another.
void gather(llvm::ArrayRef<Link> Lines);
/// Reads a multiple of 256 bytes, aligned to a line, with the widest loads.
void stream(llvm::ArrayRef<char> Bytes, uint64_t Passes = 1);

/// Takes lines out of every cache.
void evict(llvm::ArrayRef<Link> Lines);
void evict(llvm::ArrayRef<char> Bytes);

} // namespace tma::kernels
