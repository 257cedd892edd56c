// Spends runs on candidates: few on ranking them, and fresh ones on the winner.
#pragma once

#include "advisor/verify/speed/PairedRuns.h"

#include <chrono>
#include <random>

namespace tma {

using Clock = std::chrono::steady_clock;

struct Deadlines {
  /// After this, runs go on only until there is an interval at all.
  Clock::time_point Soft;
  Clock::time_point Hard;
};

/// Runs a program once and gives its cost; less is better.
using Runner = llvm::function_ref<llvm::Expected<double>()>;

/// Runs the two in pairs, each in random order, until the answer is settled or
/// time is up. The first error of a run ends it.
llvm::Expected<PairedRuns> compareSpeed(Runner Original, Runner Variant,
                                        Deadlines Until, std::mt19937 &Random);

/// Orders \p Count candidates from fastest to slowest, preferring earlier ones
/// among equals. \p Run gives a candidate's cost, or nothing to drop it. The
/// order is a guess, and flatters the winner: compare that afresh.
std::vector<size_t>
rankCandidates(size_t Count,
               llvm::function_ref<std::optional<double>(size_t)> Run,
               Clock::time_point Deadline, std::mt19937 &Random);

} // namespace tma
