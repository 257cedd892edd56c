// Decides when to take the bursts that count branches. Unlike advice, profiles
// for PGO get better with every burst, and need them from all of the run. So
// these come as often as a share of the program's time pays for.
#pragma once

#include <chrono>
#include <random>

namespace tma {

/// Times are measured from the start of the run.
class BranchPacer {
public:
  using Duration = std::chrono::nanoseconds;

  explicit BranchPacer(bool ForTraining) : ForTraining(ForTraining) {}

  /// For bursts of any kind, and for attempts that gave none.
  void noteAttempt(Duration Now, Duration Cost);
  Duration due() const { return Due; }

private:
  bool ForTraining;
  /// Spent, and not yet made up for by a pause.
  Duration Debt{};
  Duration Due{};
  uint64_t Attempts = 0;
  std::minstd_rand Dice{std::random_device()()};
};

} // namespace tma
