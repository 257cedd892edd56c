// From a slice to the edits that put it at the top of its loop.
#pragma once

#include "rules/analysis/latency/ahead/Slice.h"

namespace tma::latency {

struct Reach {
  /// In iterations, for the last level. Each level before is that much further.
  unsigned Distance = 0;
  /// How many levels of targets there are, or fewer.
  unsigned Levels = 0;
};

/// With a title, but no justification.
arrays::Outcome lookAhead(const Stmt *Loop, const Slice &Code, Reach How,
                          arrays::Workspace &All);

} // namespace tma::latency
