// What the commands that run a program have in common.
#pragma once

#include "advisor/cli/Arguments.h"

namespace tma {

/// Runs the program on the command line.
llvm::Expected<Profile> recordProgram(const Arguments &Args);

/// Puts a profile into the project's `.tma`, or failing that into one in the
/// working directory. Returns its path.
llvm::Expected<std::string> keepProfile(const Profile &P, const Project &Proj);

} // namespace tma
