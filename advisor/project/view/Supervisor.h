#pragma once

#include "advisor/project/View.h"

namespace tma {

/// Runs a command and all its descendants on the files of an overlay.
llvm::Expected<Outcome> supervise(const Invocation &Command, Overlay &Files);

} // namespace tma
