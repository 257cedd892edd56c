// Reading a top-down tree: completing it, and naming what holds the code back.
#pragma once

#include "profiler/profile/TopDown.h"

#include <vector>

namespace tma {

/// Zero if it is not known.
double shareIn(const TopDown &Tree, Bucket B);

/// Every measured figure as it is. What they leave of each parent goes to the
/// other buckets in the model's proportions.
TopDown completed(const TopDown &Measured, const TopDown &Modelled);

/// Those that divide all slots among them, largest first: the first level, but
/// memory and core in place of the back end where the two are known.
std::vector<Bucket> mainBuckets(const TopDown &Tree);

/// The largest main bucket that is a trait of the code. Nothing if most of the
/// time is unknown or unexplained.
std::optional<Bucket> bottleneckOf(const TopDown &Tree);

/// The share of the slots that is known to be lost by the code's own fault.
double stalledIn(const TopDown &Tree);

/// The most exact buckets that account for much of \p Outer, largest first;
/// \p Outer itself if no parts do.
std::vector<Bucket> partsOf(const TopDown &Tree, Bucket Outer);

/// The largest part of the bottleneck. Failing that, Unexplained if the tree
/// has that bucket.
std::optional<Bucket> causeOf(const TopDown &Tree);

} // namespace tma
