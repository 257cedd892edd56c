// Whether a run was long enough for an optimiser to learn from.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/ADT/ArrayRef.h"

namespace tma {

/// How many times the present data it takes for the modules' counts to be sure
/// enough; 1 if they are.
double runsNeeded(llvm::ArrayRef<const Module *> Modules);

/// A sentence that says how much longer to run, if the modules' counts are too
/// unsure.
std::optional<std::string>
adviseLongerRun(const Run &Recorded, llvm::ArrayRef<const Module *> Modules);

} // namespace tma
