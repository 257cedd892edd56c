#pragma once

#include "profiler/profile/Profile.h"

#include <random>

namespace tma {

/// A run of one made-up program: some of its code, with tables in an order of
/// their own. Over many calls, every field gets a value.
Profile randomProfile(std::mt19937 &Random);

} // namespace tma
