// Sends a report where the arguments say, in the form that they ask for.
#pragma once

#include "advisor/cli/Arguments.h"
#include "advisor/report/Report.h"

#include "llvm/Support/raw_ostream.h"

namespace tma {

/// \p Default is where it goes without `-o`.
llvm::Error
writeOutput(const Arguments &Args, llvm::raw_fd_ostream &Default,
            llvm::function_ref<llvm::Error(llvm::raw_fd_ostream &)> Write);

/// Warnings that the user would not see in the report also go to stderr.
llvm::Error writeReport(const Report &R, const Profile &P,
                        const Arguments &Args, llvm::raw_fd_ostream &Default);

} // namespace tma
