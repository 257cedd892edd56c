// Whether a program waits for its own instructions.
#pragma once

#include "profiler/profile/Profile.h"

namespace tma::cold {

/// Of all slots, by counters or else by the model. Nothing unless so many are
/// lost that the layout of the code is worth a change.
std::optional<Figure> frontendLossOf(const Profile &P);

/// What shows that, and why; a sentence each.
std::vector<std::string> describeFetching(const Profile &P);

} // namespace tma::cold
