// Which code of one build is which code of another.
#pragma once

#include "advisor/report/Breakdown.h"

#include <array>

namespace tma {

/// The samples of one function in one profile; none if it has no such function.
struct FunctionSamples {
  /// With its hottest line.
  Whereabouts Where;
  double Samples = 0;
  Portion Code;
};
using FunctionPair = std::array<FunctionSamples, 2>;

/// Each sample in a module is in one of the pairs.
std::vector<FunctionPair> matchFunctions(const Profile &Before,
                                         const Profile &After);

} // namespace tma
