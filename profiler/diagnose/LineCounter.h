// Counts distinct cache lines in bounded memory: exactly while they are few,
// and then from those whose hash is below a limit that halves as needed.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace tma {

class LineCounter {
public:
  void add(uint64_t Address) {
    if (const uint32_t Hash = hashOf(Address / CacheLineBytes); Hash < limit())
      Kept.insert(Hash);
    if (Kept.size() < Capacity)
      return;
    ++Halvings;
    const auto Before = std::exchange(Kept, {});
    for (const uint32_t Hash : Before)
      if (Hash < limit())
        Kept.insert(Hash);
  }

  uint64_t bytes() const {
    return (uint64_t{Kept.size()} << Halvings) * CacheLineBytes;
  }

private:
  /// Exact up to the size of any L1 cache but the largest.
  static constexpr unsigned Capacity = 760;
  static constexpr unsigned HashBits = 31;

  static uint32_t hashOf(uint64_t Line) {
    constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;
    const uint64_t Mixed = Line * GoldenRatio;
    return (Mixed ^ Mixed >> 32) * GoldenRatio >> (64 - HashBits);
  }
  uint32_t limit() const { return uint32_t{1} << (HashBits - Halvings); }

  llvm::SmallDenseSet<uint32_t, 4> Kept;
  unsigned Halvings = 0;
};

} // namespace tma
