// Bursts start by time and end by length, so code that runs slowly gets more of
// them than its executions deserve. To undo that, a burst counts as often as it
// would fit, at native speed, into the time that it stands for.
#include "profiler/diagnose/FlowTally.h"

#include <cmath>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

/// Samples and bursts come in clumps, so the time of a sample is shared among
/// about this many bursts.
constexpr uint64_t Smoothing = 4;

/// What each distinct leg adds to a trace's time, in legs. The translation is
/// cold in every cache and predictor; native code that varies is merely harder
/// to predict. Both were fitted to the instrumented counts of bench/pgo.
constexpr double TranslatedNovelty = 100;
constexpr double NativeNovelty = 8;
constexpr double TranslationSlowdown = 2.5;
/// For a burst that was not timed.
constexpr std::chrono::duration<double, std::nano> UsualLeg = 2ns;
/// A burst that ended at once says too little to stand for all of its time.
constexpr auto ShortestBurst = 4us;

/// Most of a burst's time is the translation's. What it took beyond that is
/// what the program stalled, mostly on memory, and would have stalled alone.
BurstShares::Duration nativeTime(const Trace &Burst, double Distinct) {
  const auto Legs = double(Burst.Stretches.size());
  const auto EachLeg = Burst.Running > 0ns && Legs > 0
                           ? Burst.Running / TranslationSlowdown /
                                 (Legs + TranslatedNovelty * Distinct)
                           : UsualLeg;
  return std::max<BurstShares::Duration>(
      EachLeg * (Legs + NativeNovelty * Distinct), ShortestBurst);
}

} // namespace

BurstShares::Duration BurstShares::claim() {
  const Duration Claimed = Unclaimed / std::min(++Bursts, Smoothing);
  Unclaimed -= Claimed;
  return Claimed;
}

void FlowTally::cut(const Trace &T) {
  Latest.clear();
  const auto Whole = ArrayRef(T.Stretches).drop_back(T.EndsMidway);
  for (size_t Index = 1; Index < Whole.size(); ++Index) {
    const Trace::Stretch &Before = Whole[Index - 1], &Run = Whole[Index];
    FlowLeg Leg{.To = Run.First.Address};
    // Hardware misses the branches of an interrupt or a signal.
    if (Run.Last >= Leg.To)
      Leg.End = Run.Last;
    if (Before.First.Module == Run.First.Module)
      Leg.From = Before.Last;
    else
      ++Latest[{Before.First.Module, Before.Last, FlowLeg::Elsewhere,
                FlowLeg::Elsewhere}];
    ++Latest[{Run.First.Module, Leg.From, Leg.To, Leg.End}];
  }
}

void FlowTally::addLatest(double Weight) {
  for (const auto &[Leg, Times] : Latest)
    if (std::get<0>(Leg) != NoIndex) {
      Count &Sum = Legs[Leg];
      Sum.Executions += Weight * Times;
      ++Sum.Records;
    }
}

void FlowTally::addRecord(const Trace &T, double Weight) {
  cut(T);
  addLatest(Weight);
}

void FlowTally::addBurst(const Trace &T, BurstShares::Duration StandsFor) {
  cut(T);
  addLatest(std::max(1.0, StandsFor / nativeTime(T, Latest.size())));
}

void FlowTally::store(Profile &P) const {
  constexpr double Most = 0x1p62;
  for (const auto &[Leg, Seen] : Legs) {
    const auto [Module, From, To, End] = Leg;
    P.Modules[Module].Flow[{From, To, End}] = {
        uint64_t(std::ceil(std::min(Seen.Executions, Most))), Seen.Records};
  }
}

} // namespace tma
