// An index that takes a step now and then, as those of a filter and of a
// partition do, stays near elements that the loop has already used.
#pragma once

#include "rules/analysis/selects/Facts.h"

namespace tma::selects {

/// Whether \p Object is an `out[n]` whose `n` has counted the stores to `out`
/// from zero. Then `out + n` is a valid pointer, if perhaps to no object.
bool isNextToWrite(const Expr *Object, const Surroundings &Around);

/// The elements `a[k]` in \p Root that an earlier or the current iteration has
/// read as `a[i]`, since `k` started with `i` and never steps faster.
std::vector<const Expr *> trailingElementsOf(const Stmt &Root,
                                             const Facts &Known,
                                             const Surroundings &Around);

} // namespace tma::selects
