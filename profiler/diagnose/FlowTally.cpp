#include "profiler/diagnose/FlowTally.h"

#include <cmath>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

/// Samples and bursts come in clumps, so the time of a sample is shared among
/// about this many bursts.
constexpr uint64_t Smoothing = 4;
/// For a burst that was not timed.
constexpr auto UsualStretch = 3ns;
/// A burst that ended at once says too little to stand for all of its time.
constexpr auto ShortestBurst = 10us;

} // namespace

double BurstWeigher::weigh(const Trace &Burst) {
  const double Claimed = Unclaimed / double(std::min(++Bursts, Smoothing));
  Unclaimed -= Claimed;
  const std::chrono::nanoseconds Took =
      Burst.Running > 0ns ? Burst.Running
                          : UsualStretch * int64_t(Burst.Stretches.size());
  return std::max(1.0,
                  Claimed * 1ms /
                      std::max<decltype(Burst.Running)>(Took, ShortestBurst));
}

void FlowTally::count(uint32_t Module, FlowLeg Leg, double Weight) {
  if (Module == NoIndex)
    return;
  Count &Here = Legs[{Module, Leg.From, Leg.To, Leg.End}];
  Here.Executions += Weight;
  Here.Records += std::exchange(Here.LastRecord, Records) != Records;
}

void FlowTally::add(const Trace &T, double Weight) {
  ++Records;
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
      count(Before.First.Module, {.From = Before.Last}, Weight);
    count(Run.First.Module, Leg, Weight);
  }
}

void FlowTally::store(Profile &P) const {
  constexpr double Most = 0x1p62;
  for (const auto &[Key, Seen] : Legs) {
    const auto [Module, From, To, End] = Key;
    P.Modules[Module].Flow[{From, To, End}] = {
        uint64_t(std::ceil(std::min(Seen.Executions, Most))), Seen.Records};
  }
}

} // namespace tma
