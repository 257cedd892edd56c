// A few bursts see little of a large array, but they fall into it at random, so
// the gaps between them tell its size.
#pragma once

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace tma {

class Spread {
public:
  /// Where a pass was when it came into view.
  void add(uint64_t Address) {
    if (Starts.size() < Capacity)
      Starts.insert(llvm::lower_bound(Starts, Address), Address);
  }

  /// About two thirds of the bytes that the passes range over, or 0 if there
  /// are too few to tell. The median leaves out the gaps between arrays.
  uint64_t bytes() const {
    llvm::SmallVector<uint64_t, Capacity> Gaps;
    for (const auto &[Low, High] : llvm::zip(Starts, llvm::drop_begin(Starts)))
      Gaps.push_back(High - Low < OtherMapping ? High - Low : 0);
    if (Gaps.size() < MinGaps)
      return 0;
    llvm::sort(Gaps);
    return std::min(Gaps[(Gaps.size() - 1) / 2] * Gaps.size(),
                    Starts.back() - Starts.front());
  }

private:
  static constexpr unsigned Capacity = 16;
  static constexpr unsigned MinGaps = 4;
  static constexpr uint64_t OtherMapping = uint64_t{1} << 30;

  llvm::SmallVector<uint64_t, 0> Starts;
};

} // namespace tma
