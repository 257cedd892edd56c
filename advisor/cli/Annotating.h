// The outputs that show source and assembly: --annotate and --format html.
#pragma once

#include "advisor/cli/Session.h"
#include "advisor/report/Report.h"

namespace tma {

/// Whether each --binary is a build that the profile knows.
llvm::Error checkBinaries(const Profile &P, const Arguments &Args);

llvm::Error annotate(const Session &S, const Arguments &Args);

/// A terminal gets the path of a file in `.tma`, not the markup.
llvm::Error writePage(const Report &R, const Profile &P, const Arguments &Args,
                      llvm::raw_fd_ostream &Out);

} // namespace tma
