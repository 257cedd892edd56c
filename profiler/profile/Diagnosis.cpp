#include "profiler/profile/Diagnosis.h"

#include "profiler/profile/Bottleneck.h"
#include "profiler/profile/RunShares.h"

#include <algorithm>

namespace tma {
namespace {

constexpr double SamplesToJudge = 10;
constexpr double SecondsPerSample = 1e-3;
/// Stores and several streams at once reach less than the peak, a plain read.
constexpr double NearRoof = 0.6;

std::optional<Roofline> rooflineOf(const Profile &P, const Work &Done,
                                   double Samples) {
  if (!P.Host.Limits || Done.Instructions <= 0 || Samples < SamplesToJudge)
    return std::nullopt;
  const MachineLimits &L = *P.Host.Limits;
  const double Cpus = sharesOf(P.Recorded).value_or(RunShares{}).Cpus;
  const double CpuSeconds = Samples * SecondsPerSample;
  return Roofline{.BytesPerSecond = Done.MemoryBytes / CpuSeconds * Cpus,
                  .PeakBytesPerSecond =
                      std::min(L.MemoryBytesPerSecond * Cpus,
                               std::max(L.AllThreadsBytesPerSecond,
                                        L.MemoryBytesPerSecond)),
                  .FlopsPerSecond = Done.Flops / CpuSeconds * Cpus,
                  .PeakFlopsPerSecond = L.PeakFlops * Cpus,
                  .InstructionsPerCycle =
                      Done.Instructions / CpuSeconds / L.CyclesPerSecond};
}

} // namespace

double Roofline::fractionOf(Roof Kind) const {
  return Kind == Roof::Bandwidth ? BytesPerSecond / PeakBytesPerSecond
                                 : FlopsPerSecond / PeakFlopsPerSecond;
}

Roofline::Roof Roofline::nearest() const {
  return fractionOf(Roof::Bandwidth) >= fractionOf(Roof::Compute)
             ? Roof::Bandwidth
             : Roof::Compute;
}

std::optional<Roofline::Roof> Roofline::limit() const {
  return fractionOf(nearest()) >= NearRoof ? std::optional(nearest())
                                           : std::nullopt;
}

Diagnosis diagnose(const Profile &P, const Portion &Code,
                   const TopDown &Counted) {
  TimeSplit Time;
  Work Done;
  double Samples = 0;
  for (const auto &[Address, Fraction] : Code)
    if (const Instruction *I = P.instructionAt(Address)) {
      accumulate(Time, I->Time, Fraction);
      Samples += static_cast<double>(I->Samples) * Fraction;
      Done.Instructions += I->Does.Instructions * Fraction;
      Done.Flops += I->Does.Flops * Fraction;
      Done.MemoryBytes += I->Does.MemoryBytes * Fraction;
    }
  if (totalOf(Time) < SamplesToJudge)
    Time.clear();
  return {completed(Counted, treeOf(Time)), rooflineOf(P, Done, Samples)};
}

std::optional<double> instructionsPerCycle(const CoreCounts &Core) {
  const auto Done = Core.Events.find("instructions");
  const auto Cycles = Core.Events.find("cycles");
  if (Done == Core.Events.end() || Cycles == Core.Events.end() ||
      Cycles->second <= 0)
    return std::nullopt;
  return Done->second / Cycles->second;
}

} // namespace tma
