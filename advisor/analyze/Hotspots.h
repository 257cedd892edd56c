// Where the time of a profile went and why, in the user's terms.
#pragma once

#include "advisor/report/Report.h"

namespace tma {

/// Each sample is charged to the nearest of the user's functions on its stack.
Breakdown breakDown(const Profile &P);

/// Of all samples, the share whose stack has code for which a key is named.
/// A sample counts once for each key, however deep the recursion.
std::map<uint32_t, double> inclusiveShares(
    const Profile &P,
    llvm::function_ref<llvm::SmallVector<uint32_t>(CodeAddress)> KeysOf);

} // namespace tma
