#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

/// Whether every index, enumeration and number is in its range, so that code
/// which reads the profile need not check.
bool isValid(const Profile &P);

} // namespace tma
