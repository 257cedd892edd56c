// Evidence in words.
#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

/// "each iteration steps 16 KiB and uses 4 of 64 bytes; ..."
std::string describe(const AccessPattern &Pattern);

} // namespace tma
