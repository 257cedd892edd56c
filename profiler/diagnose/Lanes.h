// With AVX-512, Clang unrolls a loop of hundreds of trips into a few dozen
// gathers, and no loop is left. Each lane then seems to walk along a row as the
// loop around it goes on, though the source walks down a column. So the lanes
// are judged as the iterations that they were.
#pragma once

#include "profiler/diagnose/Streams.h"

namespace tma {

/// The streams of one gather or scatter: their indices, in the order of lanes.
using Lanes = llvm::SmallVector<uint32_t, 16>;

/// Replaces the judgements of lanes that make up more than FewTrips iterations
/// of a loop that is gone.
void judgeUnrolledLanes(std::vector<Lanes> Gathers,
                        llvm::ArrayRef<const Stream *> Streams,
                        uint32_t FewTrips,
                        llvm::MutableArrayRef<std::optional<Judgement>> Judged);

} // namespace tma
