// Judges how memory is walked in one pass of a loop.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace tma {

/// What one operand, or one lane of a gather, touched during the pass.
struct Stream {
  struct Touch {
    uint64_t Address;
    uint32_t Iteration;
  };
  llvm::SmallVector<Touch, 2> Touches;
  uint32_t Bytes = 0;
};

struct Judgement {
  /// Without Reads, Writes and Footprint, which no single pass decides.
  AccessPattern Pattern;
  /// How many iterations of the source loop one of the machine loop does.
  uint32_t Copies = 1;
  /// The same for all streams that walk one array side by side: one of them.
  uint32_t Leader = 0;
};

/// One result for each stream; none for a stream of a single touch.
std::vector<std::optional<Judgement>>
judgeStreams(llvm::ArrayRef<const Stream *> Streams);

} // namespace tma
