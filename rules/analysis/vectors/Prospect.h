// Whether a scalar loop would run in vectors once the causes that an edit can
// remove are gone, and if not, why.
#pragma once

#include "rules/advice/LoopCode.h"
#include "rules/analysis/nest/LoopNest.h"

namespace tma::analysis {

struct Prospect {
  enum Kind {
    Parallel,
    /// Its effects are not known, but its machine code looks parallel.
    Likely,
    /// Something passes from each iteration to the next.
    Serial,
    Hopeless,
  };
  Kind Is = Hopeless;
  /// Set only where a reader would expect the loop to use vectors.
  std::optional<Note> Why;
  /// It does something under a test that only AVX-512 can do lane by lane.
  bool NeedsMasks = false;
  /// It looks elements up, which vectors do little faster.
  bool Gathers = false;
  /// No variable carries anything that a no-dependence pragma would set free.
  bool MayMark = false;
};

/// Whether the root counts, and all effects of the nest are known.
bool isUnderstood(const LoopNest &Nest);

/// For the root of the nest.
Prospect prospectOf(const LoopNest &Nest, const InstructionMix &Code,
                    bool ByGcc);

} // namespace tma::analysis
