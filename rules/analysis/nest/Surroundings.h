#pragma once

#include "rules/advice/Site.h"
#include "rules/analysis/effects/Aliasing.h"
#include "rules/analysis/effects/Evaluator.h"

namespace tma::analysis {

/// What the code around a loop says about the symbols in it: the bounds of
/// outer loops, and what unchanged variables were initialised with.
Conjunction factsAround(const Site &Loop, const Variables &Vars,
                        const Aliasing &Aliases, Vocabulary &Words);

} // namespace tma::analysis
