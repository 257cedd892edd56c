// The top-down tree that hardware counters give, for all or part of a program.
#pragma once

#include "profiler/profile/Counts.h"

#include "llvm/ADT/ArrayRef.h"

namespace tma {

/// For the whole program. Kinds of core are weighted by their shares of the
/// time. Empty if nothing was counted; what no counter gave is absent.
TopDown countedTopDown(const Counts &Counted);

/// For some instructions, each named once. The basis is Sampled. Empty if too
/// few samples fell there to tell.
TopDown countedTopDown(const Counts &Counted, llvm::ArrayRef<CodeAddress> Code);

} // namespace tma
