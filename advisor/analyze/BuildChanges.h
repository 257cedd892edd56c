// Flags are for the whole program, whichever loops ask for them.
#pragma once

#include "advisor/project/Project.h"
#include "rules/advice/Finding.h"

namespace tma {

/// Makes one finding of those that want the same flags, drops it if it is about
/// little of the time, and says how to add the flags to this project's build.
void settleBuildChanges(std::vector<Finding> &Findings, const Project &P);

} // namespace tma
