// perf empties the CPUs' rings one after another, so in a file a sample may
// come before the mapping that explains it. After each round it writes a mark.
// What follows a mark is newer than all that came before the previous mark, so
// only two rounds need to be held and sorted.
#pragma once

#include "profiler/collect/perf_data/Records.h"

namespace tma::perf {

class TimeOrder {
public:
  using Consumer = llvm::function_ref<void(uint32_t Event, Bytes Whole)>;

  /// Once more than MaxBytes are held, as in a file without marks, the older
  /// half is let go.
  explicit TimeOrder(Consumer Deliver, size_t MaxBytes = size_t{64} << 20)
      : Deliver(Deliver), MaxBytes(MaxBytes) {}

  void add(uint64_t Time, uint32_t Event, Bytes Whole);
  void endRound();
  void finish() { deliverUntil(UINT64_MAX); }

  uint64_t latest() const { return Latest; }

private:
  struct Entry {
    uint64_t Time;
    uint32_t Offset, Size, Event;
  };
  void deliverUntil(uint64_t Time);

  Consumer Deliver;
  size_t MaxBytes;
  /// In the order of their arrival, which is that of their bytes in Storage.
  std::vector<Entry> Held;
  std::vector<uint8_t> Storage;
  uint64_t Latest = 0;
  uint64_t LatestOfLastRound = 0;
  /// How many were held after the last delivery.
  size_t Kept = 0;
};

} // namespace tma::perf
