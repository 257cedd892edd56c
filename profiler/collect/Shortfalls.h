// What a recording lacks, in sentences for Run::Limitations.
#pragma once

#include "profiler/collect/Permissions.h"
#include "profiler/profile/Profile.h"

namespace tma {

/// The one thing worth saying if perf_event_open is refused, and ptrace too.
std::optional<std::string> explainNoSamples(const Refusal &Perf);
std::string explainFewSamples(const Refusal &Perf);

/// User time that the kernel's timer did not sample, or whose samples were
/// lost.
std::vector<std::string> explainGaps(const Profile &P);

} // namespace tma
