// A loop's header, taken apart so that the body can run a given number of times
// without its test.
#pragma once

#include "rules/analysis/arithmetic/HotLoop.h"

namespace tma::arithmetic {

struct Course {
  /// The statements that come first, and the names that they declare.
  std::vector<std::string> Start, Names;
  /// Moves on to the next iteration.
  std::string Step;
  /// Declares the element of a range-based loop; else empty.
  std::string Element;
  /// How many whole blocks of iterations are sure to pass the test.
  std::string Blocks;
  /// The loop that runs what is left.
  std::string Rest;
};

/// Nothing if the number of iterations cannot be known ahead.
std::optional<Course> courseOf(const HotLoop &Loop, NestEdit &Change,
                               unsigned BlockSize);

} // namespace tma::arithmetic
