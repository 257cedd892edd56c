#include "profiler/collect/BranchPacer.h"

#include <algorithm>

using namespace std::chrono;

namespace tma {
namespace {

constexpr nanoseconds ShortestPause = 3ms;
/// A costly burst is made up for over this many pauses, so it leaves no gap.
constexpr int Instalments = 8;
/// A hold that took longer was in a system call that blocks.
constexpr nanoseconds MaxCost = 5ms;

/// Of the program's time. Wherever the run ends, all of recording is to have
/// cost less than 3% from 1 s on, 1% from 30 s on, and 5% in training.
double shareAt(nanoseconds Now, uint64_t Attempts, bool ForTraining) {
  constexpr uint64_t Plenty = 10'000;
  if (Attempts > Plenty)
    return 0.002;
  if (ForTraining)
    return 0.032;
  if (Now < 1s) // The start and the end of recording take their share too.
    return 0.007;
  if (Now < 5s)
    return 0.02;
  return Now < 30s ? 0.004 : 0.006;
}

} // namespace

void BranchPacer::noteAttempt(Duration Now, Duration Cost) {
  Debt += std::min(Cost, MaxCost);
  const Duration Repaid = Debt / Instalments;
  Debt -= Repaid;
  const double Share = shareAt(Now, ++Attempts, ForTraining);
  const Duration Pause =
      std::max(duration_cast<Duration>(Repaid / Share), ShortestPause);
  // At random, lest they keep step with the program.
  Due = Now + duration_cast<Duration>(
                  Pause * std::uniform_real_distribution(0.6, 1.4)(Dice));
}

} // namespace tma
