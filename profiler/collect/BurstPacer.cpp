#include "profiler/collect/BurstPacer.h"

using namespace std::chrono_literals;

namespace tma {
namespace {

constexpr auto ShortestPause = 8ms;
constexpr auto LongestPause = 500ms;
constexpr uint32_t OpeningBursts = 12;
constexpr uint32_t OpeningAttempts = 40;
/// After the opening, the pause is the time run so far divided by this.
constexpr int Slowing = 8;

constexpr uint64_t SpotBytes = 256;
constexpr uint32_t HotSamples = 8;
constexpr uint32_t EnoughVisits = 6;

/// Beyond the opening, bursts may cost the program an allowance, and then one
/// part in so many.
constexpr auto Allowance = 5ms;
constexpr int CostParts = 400;
/// A thread that was held for longer was waiting for a CPU.
constexpr auto MaxCost = 1ms;

} // namespace

BurstPacer::Spot &BurstPacer::spotAt(CodeAddress Code) {
  return Spots[{Code.Module, Code.Address / SpotBytes}];
}

void BurstPacer::visit(CodeAddress Code) {
  Spot &S = spotAt(Code);
  if (std::exchange(S.LastVisit, Attempts) != Attempts)
    ++S.Visits;
}

void BurstPacer::noteSample(CodeAddress Code, uint32_t Weight) {
  Spot &S = spotAt(Code);
  S.Samples = std::min(S.Samples + Weight, HotSamples);
  if (S.Samples == HotSamples && S.Visits < EnoughVisits)
    Unknown = Code;
}

void BurstPacer::noteAttempt(Duration Now, Duration Held, const Trace *Seen) {
  Last = Now;
  Spent += std::min<Duration>(Held, MaxCost);
  ++Attempts;
  // Even without success, or code that cannot be traced would hurry us forever.
  if (const auto Wanted = std::exchange(Unknown, std::nullopt))
    visit(*Wanted);
  if (!Seen)
    return;
  ++Bursts;
  for (const Trace::Stretch &S : Seen->Stretches)
    for (uint64_t Index = S.First.Address / SpotBytes;
         Index <= S.Last / SpotBytes; ++Index)
      visit({S.First.Module, Index * SpotBytes});
}

BurstPacer::Duration BurstPacer::due(bool AfterSeveral) const {
  const int Stretch = AfterSeveral ? 2 : 1;
  if (Bursts < OpeningBursts && Attempts < OpeningAttempts)
    return Last + Stretch * ShortestPause;
  const Duration Pause =
      Unknown
          ? ShortestPause
          : std::clamp<Duration>(Last / Slowing, ShortestPause, LongestPause);
  return std::max(Last + Stretch * Pause, (Spent - Allowance) * CostParts);
}

} // namespace tma
