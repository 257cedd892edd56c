// What would waste a training run, found beforehand. Each error has the cure.
#pragma once

#include "advisor/optimize/Optimizer.h"

namespace tma {

/// The canonical path of the binary to optimise, if it and the output are fit
/// for what the options ask.
llvm::Expected<std::string> checkTarget(const OptimizeOptions &Options);

/// Fails unless it was linked so that its functions can move.
llvm::Error checkLinkedForBolt(llvm::StringRef Binary);

} // namespace tma
