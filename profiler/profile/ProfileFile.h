// A profile on disk. docs/profile-format.md describes the bytes.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/Support/Error.h"

namespace tma {

/// Replaces the file at Path in one step with one that only its owner can
/// read. A device or a pipe is written to instead.
llvm::Error storeProfile(const Profile &P, llvm::StringRef Path);

/// Every index in the result is valid, whatever the file held. An error names
/// the file, the cause and the cure.
llvm::Expected<Profile> loadProfile(llvm::StringRef Path);

/// Tells profiles, damaged ones too, from the other files in a directory.
bool looksLikeProfile(llvm::StringRef Path);

} // namespace tma
