// What a chain's tests cost as the profile saw them, and in any other order.
#pragma once

#include "rules/advice/Branches.h"
#include "rules/analysis/chains/Freedom.h"

namespace tma::chains {

/// A test, with those after it that the compiler merged into it. They move
/// together, since it would merge them again.
struct Step {
  size_t First = 0, End = 0;
  /// How often it settles the chain: of all runs where the chain has arms, and
  /// else of its own.
  double Odds = 0;
  /// The compiler used no branch, so Odds is a guess.
  bool IsGuess = false;
  double Cycles = 0;
  /// By its shortcuts.
  double SavedIfSettles = 0, SavedIfNot = 0;
};

/// Indices of steps.
using Order = std::vector<size_t>;

class Workload {
public:
  /// Nothing if the chain hardly ran, or has become a jump table.
  static std::optional<Workload> of(const Chain &Tests, const Freedom &Free,
                                    const Branches &Seen, const Profile &P);

  /// Weighs the guesses at the costs of calls against the samples in them.
  void measure(const Chain &Tests, const Branches &Seen, const Profile &P);

  Order original() const;
  /// The cheapest in which each step passes only those that it may.
  Order best(llvm::function_ref<bool(const Step &Later, const Step &Earlier)>
                 MayPass) const;
  /// Of one run through the chain.
  double cyclesOf(const Order &Walked, bool WithShortcuts) const;
  double testsMadeIn(const Order &Walked) const;

  std::vector<Step> Steps;
  /// Of the run's time. Set by measure().
  double Share = 0;
  /// The compiler has made a binary search of some tests, and would do so again
  /// in any order unless it is told which is frequent.
  bool IsSearch = false;

private:
  /// Calls \p Visit with how often each step runs, and how often it settles.
  void walk(const Order &Walked,
            llvm::function_ref<void(const Step &, double, double)> Visit) const;

  double surpriseIn(double Runs, double Settles) const;

  bool IsExclusive = false;
  /// What it costs when a test goes its rarer way.
  double SurpriseCycles = 0;
};

} // namespace tma::chains
