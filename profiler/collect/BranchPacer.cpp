#include "profiler/collect/BranchPacer.h"

#include <algorithm>

using namespace std::chrono;

namespace tma {
namespace {

/// The share of the time that bursts may take. It has halved by Halving, since
/// a long run has enough of them anyway.
constexpr double FirstShare = 0.012;
constexpr double LastShare = 0.002;
constexpr duration<double> Halving = 6s;

constexpr nanoseconds ShortestPause = 4ms;
/// A costly burst is made up for over this many pauses, so it leaves no gap.
constexpr int Instalments = 8;
/// A hold that took longer was in a system call that blocks.
constexpr nanoseconds MaxCost = 5ms;

} // namespace

void BranchPacer::noteAttempt(Duration Now, Duration Cost) {
  Debt += std::min(Cost, MaxCost);
  const Duration Repaid = Debt / Instalments;
  Debt -= Repaid;
  const double Share = std::max(FirstShare / (1 + Now / Halving), LastShare);
  const Duration Pause =
      std::max(duration_cast<Duration>(Repaid / Share), ShortestPause);
  // At random, lest they keep step with the program.
  Due = Now + duration_cast<Duration>(
                  Pause * std::uniform_real_distribution(0.6, 1.4)(Dice));
}

} // namespace tma
