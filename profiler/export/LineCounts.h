// How often each line ran, apart for each place into which it was inlined.
#pragma once

#include "profiler/export/RecordedBinary.h"

namespace tma {

struct LineCounts {
  /// Lines below the function's first, and the discriminator.
  using Place = std::pair<uint16_t, uint16_t>;
  struct Line {
    uint64_t Count = 0;
    /// Of its indirect calls.
    std::map<std::string, uint64_t> Targets;
  };

  uint64_t Entries = 0;
  std::map<Place, Line> Lines;
  std::map<std::pair<Place, std::string>, LineCounts> Inlined;
};

/// By the function's symbol, up to a suffix such as ".cold".
using FunctionCounts = std::map<std::string, LineCounts>;

/// Adds each function that ran, with zeros for the lines of it that did not.
void countLines(RecordedBinary &B, double Scale, bool WithDiscriminators,
                FunctionCounts &Counts);

} // namespace tma
