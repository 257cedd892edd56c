// What can be proven of the operands of a division in a loop's own text.
#pragma once

#include "rules/analysis/arithmetic/Divisions.h"

namespace tma::arithmetic {

/// Whether the divisor holds still and may be computed ahead of the loop. If
/// so, the test on which it may, be that empty.
std::optional<std::string> testToComputeAhead(const Division &D,
                                              const HotLoop &Loop,
                                              const SourceText &Text);

/// Whether `0 <= dividend <= Times * divisor - Less` wherever it is computed.
bool isDividendAtMost(const Division &D, const HotLoop &Loop, int Times,
                      int Less);

} // namespace tma::arithmetic
