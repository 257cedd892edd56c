// What verification finds out, as plain values.
#pragma once

#include "advisor/edit/Edits.h"
#include "rules/advice/Finding.h"

namespace tma {

/// How many times as fast the whole program got, with a 95% interval.
struct Speedup {
  double Estimate = 1;
  double Low = 1;
  double High = 1;
};

/// What became of one finding's fixes, each tried alone on the original.
struct Verdict {
  enum class Kind {
    Faster,
    /// No gain could be told from the noise.
    NoGain,
    Slower,
    /// The same binary ran at speeds too far apart to compare it.
    Unstable,
    /// The compiler makes the same machine code of it.
    SameCode,
    /// Its results differ, it crashes or hangs, or it fails the user's check.
    Wrong,
    DoesNotBuild,
    /// There is no edit, its file is not the user's, or the budget ran out.
    NotTried,
  };
  Kind Result = Kind::NotTried;
  /// The fix that this is about, in Finding::Fixes: the winner, if any.
  size_t Fix = 0;
  /// Present if it behaved the same and was timed often enough.
  std::optional<Speedup> Measured;
  /// What went wrong or why it was not tried, as a clause: "stdout differs at
  /// line 3: ...". It may quote the program's output and span lines. For a fix
  /// that should be free of branches, whether it is.
  std::string Detail;
};

/// One fix of a stack.
struct Step {
  /// With the chosen fix as its only one. Positions and edits refer to the
  /// files as the steps before it left them.
  Finding Applied;
  /// Over the steps before it.
  Speedup Gain;
};

struct Verification {
  /// One for each finding, in their order.
  std::vector<Verdict> Verdicts;
  /// The fixes that paid, one on top of the other. They are all safe to write:
  /// proven, guarded, or assumed and admitted.
  std::vector<Step> Steps;
  /// Of all steps together; absent if there are none.
  std::optional<Speedup> Total;
  /// What the steps make of the files: the very text that was measured.
  std::vector<FileChange> Changes;
  /// The program showed no results to compare, so "same results" cannot be
  /// claimed. A note says so too.
  bool EmptyCheck = false;
  /// Sentences for the user on what limits these verdicts.
  std::vector<std::string> Notes;
};

} // namespace tma
