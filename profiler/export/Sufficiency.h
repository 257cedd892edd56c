// Whether a run was long enough for an optimiser to learn from.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/ADT/ArrayRef.h"

namespace tma {

/// A sentence that says how much longer to run, if the modules' counts are too
/// unsure.
std::optional<std::string>
adviseLongerRun(const Run &Recorded, llvm::ArrayRef<const Module *> Modules);

} // namespace tma
