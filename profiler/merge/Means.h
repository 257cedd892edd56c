// Shares and rates do not add up, but the amounts behind them do. So each is
// multiplied by its base on the way into a sum, and divided by the sum's base
// on the way out. That is associative because every base is itself a plain sum
// of figures that a profile keeps.
#pragma once

#include "profiler/profile/Profile.h"

namespace tma::merge {

void meansToTotals(Profile &P);
void totalsToMeans(Profile &P);

} // namespace tma::merge
