#include "profiler/diagnose/model/Pace.h"

using namespace llvm;

namespace tma::model {
namespace {

constexpr size_t MaxThreads = 256;
constexpr size_t MaxIntervals = 256;
constexpr size_t MinIntervals = 8;
/// After longer, the thread has likely been elsewhere.
constexpr uint64_t LongestInterval = 16;
constexpr double MinSteadiness = 0.75;
/// A step so much larger than the median is a new start further on.
constexpr double Outlier = 5;

} // namespace

void LoopPace::addSample(pid_t Thread, uint64_t Milliseconds,
                         const RegisterValues &Values) {
  if (Latest.size() > MaxThreads)
    Latest.clear();
  const auto [Entry, IsFirst] = Latest.try_emplace(Thread);
  const Sighting Before =
      std::exchange(Entry->second, Sighting{Milliseconds, Values});
  if (IsFirst || Milliseconds - Before.Milliseconds > LongestInterval)
    return;
  Interval New{uint32_t(Milliseconds - Before.Milliseconds)};
  for (const auto &[Change, Now, Then] :
       zip(New.Changes, Values, Before.Values))
    Change = int32_t(Now - Then);
  if (++IntervalsSeen <= MaxIntervals)
    Intervals.push_back(New);
  else if (const uint64_t Victim = Random() % IntervalsSeen;
           Victim < MaxIntervals)
    Intervals[Victim] = New;
}

void LoopPace::addIterations(ArrayRef<Execution> Executions,
                             ArrayRef<float> Retired,
                             function_ref<bool(const Spot &)> IsOwn) {
  const Region *In = Executions.front().At->Owner;
  float Since = Retired.front();
  for (const auto &[E, Time] : zip(Executions, Retired)) {
    const Operation &Op = E.At->Op;
    if (E.At->Owner != In) {
      Spent[std::exchange(In, E.At->Owner)] += *(&Time - 1) - Since;
      Since = *(&Time - 1);
    }
    if (!IsOwn(*E.At))
      continue;
    if (const unsigned Counter = countr_zero(Op.Outputs);
        Op.Increment && Counter < GeneralRegisters)
      Progress[Counter] += Op.Increment;
    else
      Overwritten |= Op.Outputs;
  }
  Spent[In] += Retired.back() - Since;
}

std::optional<LoopPace::Measurement>
LoopPace::measureBy(unsigned Register, double CyclesPerSecond) const {
  const double CyclesPerStep =
      sum_of(make_second_range(Spent), 0.0) / Progress[Register];
  struct Advance {
    double Real, Simulated;
    double speed() const { return Simulated / Real; }
  };
  SmallVector<Advance> Forward;
  for (const Interval &I : Intervals)
    if (const double Simulated = I.Changes[Register] * CyclesPerStep;
        Simulated > 0)
      Forward.push_back({I.Milliseconds * CyclesPerSecond / 1000, Simulated});
  if (Forward.size() < MinIntervals)
    return std::nullopt;
  std::ranges::sort(Forward, {}, &Advance::speed);
  const double Limit = Outlier * Forward[Forward.size() / 2].speed();
  erase_if(Forward, [&](const Advance &A) { return A.speed() > Limit; });

  // Samples are not evenly spaced, so only the sums are exact.
  Advance Total{};
  for (const Advance &A : Forward)
    Total = {Total.Real + A.Real, Total.Simulated + A.Simulated};
  return Measurement{1 / Total.speed(),
                     double(Forward.size()) / double(Intervals.size())};
}

std::optional<LoopPace::Measurement>
LoopPace::measure(double CyclesPerSecond) const {
  std::optional<Measurement> Best;
  for (unsigned Register = 0; Register < GeneralRegisters; ++Register) {
    if (Progress[Register] == 0 || (Overwritten >> Register & 1))
      continue;
    const std::optional<Measurement> M = measureBy(Register, CyclesPerSecond);
    if (M && M->Steadiness >= (Best ? Best->Steadiness : MinSteadiness))
      Best = M;
  }
  return Best;
}

} // namespace tma::model
