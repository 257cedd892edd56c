// The edits that ask for huge pages where arrays get their storage.
#pragma once

#include "rules/analysis/latency/pages/Allocations.h"

namespace tma::latency {

/// Those that it cannot edit are left out. It is blocked only if all are.
arrays::Outcome adviseHugePages(const Allocations &Found,
                                arrays::Workspace &All);

} // namespace tma::latency
