#include "profiler/collect/perf_data/file/TimeOrder.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace tma::perf {

void TimeOrder::add(uint64_t Time, uint32_t Event, Bytes Whole) {
  Latest = std::max(Latest, Time);
  Held.push_back({Time, static_cast<uint32_t>(Storage.size()),
                  static_cast<uint32_t>(Whole.size()), Event});
  append_range(Storage, Whole);
  if (Storage.size() + Held.size() * sizeof(Entry) <= MaxBytes)
    return;
  auto Times = map_to_vector(Held, std::mem_fn(&Entry::Time));
  auto *Middle = Times.begin() + Times.size() / 2;
  std::ranges::nth_element(Times, Middle);
  deliverUntil(*Middle);
}

void TimeOrder::endRound() {
  // A mark with little since the last one is not worth a pass over the rest.
  if (Held.size() > Kept + Kept / 4)
    deliverUntil(LatestOfLastRound);
  LatestOfLastRound = Latest;
}

void TimeOrder::deliverUntil(uint64_t Time) {
  std::vector<Entry> Due;
  copy_if(Held, std::back_inserter(Due),
          [&](const Entry &E) { return E.Time <= Time; });
  if (!std::ranges::is_sorted(Due, {}, &Entry::Time))
    std::ranges::stable_sort(Due, {}, &Entry::Time);
  for (const Entry &E : Due)
    Deliver(E.Event, Bytes(Storage).slice(E.Offset, E.Size));

  erase_if(Held, [&](const Entry &E) { return E.Time <= Time; });
  uint32_t Used = 0;
  for (Entry &E : Held) {
    std::memmove(&Storage[Used], &Storage[E.Offset], E.Size);
    E.Offset = std::exchange(Used, Used + E.Size);
  }
  Storage.resize(Used);
  Kept = Held.size();
}

} // namespace tma::perf
