// What the commands that write a profile have in common.
#pragma once

#include "advisor/cli/Arguments.h"

namespace tma {

/// Finds out beforehand whether a profile can go where `-o` says.
llvm::Error checkProfileOutput(llvm::StringRef Path,
                               llvm::ArrayRef<std::string> Inputs);

/// Stores the profile, and says what it lacks and how to get advice from it.
llvm::Error saveAndTell(const Profile &P, const Arguments &Args);

} // namespace tma
