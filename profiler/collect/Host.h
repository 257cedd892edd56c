#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

/// This machine, as its processor describes itself.
Machine describeHost();

/// How many CPUs we and our children may use, by affinity and by quota.
double usableCpus();

} // namespace tma
