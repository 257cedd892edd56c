#include "profiler/diagnose/model/Split.h"

using namespace llvm;

namespace tma::model {
namespace {

using enum Bucket;

/// A counter that starts again between samples can seem to crawl. So a loop is
/// believed to be this much slower than simulated only if it hardly restarts.
constexpr double PlausibleSlowness = 3.5;
constexpr double SureSteadiness = 0.96;
/// What an access to a contended line costs, where the pace does not tell.
constexpr double ContendedCycles = 30;
/// A clock that varies, or a neighbour on the core, slows all buckets alike.
constexpr double Drift = 0.15;

TimeSplit simulated(const Region &R) {
  TimeSplit Split = {
      {Retiring, R.Retiring},
      {CoreBound, R.Spent[Ideal] - R.Retiring},
      {FrontendBound, R.Spent[WithFrontend] - R.Spent[Ideal]},
      {BadSpeculation, R.Spent[WithMispredicts] - R.Spent[WithFrontend]},
      {MemoryBound, R.Spent[Real] - R.Spent[WithMispredicts]}};
  // A stall here may hide one that a better core would have had.
  double Stalls = 0;
  for (auto &[B, Cycles] : Split)
    Stalls += B == Retiring ? 0 : Cycles = std::max(Cycles, 0.0);
  for (auto &[B, Cycles] : Split)
    if (B != Retiring && Stalls > 0)
      Cycles *= std::max(R.Spent[Real] - R.Retiring, 0.0) / Stalls;
  return Split;
}

TimeSplit contention(const Region &R, const Sharing &Shared) {
  TimeSplit Split;
  for (const Spot *S : R.Spots)
    if (const auto Found = Shared.Contenders.find(S->Code);
        Found != Shared.Contenders.end()) {
      const double Cycles = ContendedCycles * double(S->Executions);
      Split[FalseSharing] += Cycles * Found->second.False;
      Split[ContestedAccesses] += Cycles * Found->second.True;
    }
  return Split;
}

/// By how many cycles each bucket of the simulation could be off.
TimeSplit doubtsAbout(TimeSplit Split, const Region &R) {
  return {{CoreBound, 0.5 * (Split[CoreBound] + Split[Retiring])},
          {FrontendBound, 2 * Split[FrontendBound]},
          {BadSpeculation, 0.5 * Split[BadSpeculation]},
          {MemoryBound, 6 * (Split[MemoryBound] + R.Traffic)}};
}

/// Shares the difference between measurement and simulation among the buckets
/// that are most in doubt.
void correct(TimeSplit &Split, double Measured, const Region &R) {
  const TimeSplit Doubts = doubtsAbout(Split, R);
  const double Simulated = totalOf(Split);
  const double Explained = std::min(Measured - Simulated, totalOf(Doubts));
  accumulate(Split, Doubts, Explained / totalOf(Doubts));
  for (double &Cycles : make_second_range(Split))
    Cycles = std::max(Cycles, 0.0);

  const double Scale = std::min(Measured / totalOf(Split), 1 + Drift);
  for (double &Cycles : make_second_range(Split))
    Cycles *= Scale;
  if (Scale == 1 + Drift)
    Split[Unexplained] = Measured - totalOf(Split);
}

} // namespace

TimeSplit splitOf(const Region &Traced,
                  const std::optional<LoopPace::Measurement> &Pace,
                  const Sharing &Shared) {
  TimeSplit Split = simulated(Traced);
  const TimeSplit Contended = contention(Traced, Shared);
  const bool Contends = totalOf(Contended) > 0;
  if (!Pace || (Pace->Slowness > PlausibleSlowness && !Contends &&
                Pace->Steadiness < SureSteadiness)) {
    accumulate(Split, Contended);
    return Split;
  }
  const double Measured = Pace->Slowness * totalOf(Split);
  if (Contends && Pace->Slowness > 1)
    accumulate(Split, Contended,
               (Measured - totalOf(Split)) / totalOf(Contended));
  else
    correct(Split, Measured, Traced);
  return Split;
}

} // namespace tma::model
