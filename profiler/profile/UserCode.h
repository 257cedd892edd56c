// Telling the user's code from the code that they merely use.
#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

/// Whether this is an installed header or library, or a part of a toolchain.
bool isSystemPath(llvm::StringRef Path);

/// The innermost frame of the inline stack that has a line in one of the
/// user's files; null if there is none.
const Frame *userFrame(const Profile &P, const Instruction &Code);

} // namespace tma
