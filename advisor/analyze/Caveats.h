// Why a profile may yield less advice than it could, and the cures.
#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

/// Whether there are samples enough to base advice on.
bool isLongEnough(const Profile &P);

/// One sentence or two for each fault of the recording, the program's build or
/// the kind of run. Paths below \p Directory are relative to it.
std::vector<std::string> caveatsOf(const Profile &P, llvm::StringRef Directory);

} // namespace tma
