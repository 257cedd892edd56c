// What the commands that write a report have in common.
#pragma once

#include "advisor/cli/Session.h"

#include "llvm/Support/raw_ostream.h"

namespace tma {

/// Analyses, verifies and fixes as the arguments ask, and writes the report to
/// their output or else to \p Default. Returns the exit status.
llvm::Expected<int> adviseOn(const Session &S, const Arguments &Args,
                             llvm::raw_fd_ostream &Default);

} // namespace tma
