// Which cache a line comes from. A burst is far too short to warm a simulated
// cache, so only reuse within a burst is simulated. For the first touch of a
// line, the question is how many other lines were touched since it was last
// used, and there are two upper bounds on that:
//
//  - Bursts are a sample of the run. A line that turns up in k others, which
//    touched M lines in all, comes round about every M / k lines. For a small
//    k, the Good-Turing estimate corrects k by how common each count is.
//  - No more lines are in play than the busy instructions range over.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"

#include <array>
#include <vector>

namespace tma::model {

/// For code, these are the micro-op cache, the first cache, the second, and
/// whatever lies beyond.
enum class Level : uint8_t { First, Second, Third, Beyond };

struct LineTouch {
  uint64_t Line = 0;
  /// Whose habits it follows: an instruction, or for code, a function.
  uint32_t User = 0;
  /// A prefetcher would have seen it coming.
  bool Streams = false;
  Level From = Level::First;
  bool MissesTlb = false;
};

class Reuse {
public:
  /// In lines.
  using Capacities = std::array<double, 3>;

  void addBurst(llvm::ArrayRef<LineTouch> Touches);
  /// Sets From and MissesTlb in a burst that was added, from all added so far,
  /// and finds the streams that span instructions.
  void place(llvm::MutableArrayRef<LineTouch> Touches, const Capacities &Sizes);

  size_t lines() const { return Lines.size(); }

private:
  struct LineRecord {
    uint32_t Bursts = 0;
    uint32_t LastVisit = 0;
  };
  struct Habits {
    uint64_t Lowest = UINT64_MAX, Highest = 0;
    /// LinesSoFar before its first burst, and after its latest.
    uint64_t Since = 0, Until = 0;
    uint32_t Bursts = 0;
    uint64_t Touches = 0;
    uint32_t LastVisit = 0;
  };
  class Placement;

  llvm::DenseMap<uint64_t, LineRecord> Lines;
  llvm::DenseMap<uint32_t, Habits> Users;
  /// The distinct lines of each burst, summed.
  uint64_t LinesSoFar = 0;
  /// Counts the walks over a burst, so that each can tell a first touch.
  uint32_t Visit = 0;
};

} // namespace tma::model
