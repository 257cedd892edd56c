#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

/// This machine, as its processor describes itself.
Machine describeHost();

} // namespace tma
