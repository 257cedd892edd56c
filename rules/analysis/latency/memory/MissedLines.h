// The source lines at which a loop, with all that it runs, waits for memory
// that the hardware could not foresee.
#pragma once

#include "rules/advice/TextSpan.h"
#include "rules/analysis/latency/memory/Disturbance.h"

namespace tma::latency {

class MissedLines {
public:
  enum Concern {
    Cache, ///< Misses of the last cache.
    Pages, ///< Those, and jumps over more pages than the TLB holds.
  };
  MissedLines(const Site &Hot, const Disturbance &Does,
              const arrays::Workspace &All, Concern About);

  /// Whether they cost enough for a finding.
  bool matter() const { return Matter; }
  /// Of the worst line's misses, the part that the lines of \p S have. A load
  /// takes the position of whatever the compiler folds it into, so all of the
  /// expression around \p S counts.
  double weightOf(const Stmt *S) const;
  /// What was seen there, in words.
  Note noteAt(const Stmt *S) const;
  /// The iterations of a typical pass of a loop, if it was traced.
  std::optional<double> tripsOf(const Stmt *Loop) const;

  /// The cycles of work for each miss, as modelled.
  std::optional<double> CyclesBetween;
  /// The most bytes that one access ranges over.
  uint64_t Span = 0;

private:
  struct Tally {
    Misses Seen;
    uint64_t Span = 0;
    /// Traced executions of the busiest access that jumps far.
    uint64_t Jumps = 0;
  };
  Tally tallyOf(const Stmt *S) const;
  std::optional<TextSpan> spanOf(const Stmt *S) const;

  const arrays::Workspace &All;
  const Profile &P;
  mutable std::map<const clang::ASTContext *, TextSpans> Spans;
  /// By file and line.
  std::map<std::pair<uint32_t, unsigned>, Tally> Lines;
  /// Those for which the compiler gave no line.
  Tally Unplaced;
  double Worst = 0;
  uint64_t MostJumps = 1;
  bool Matter = false;
};

/// A pass of a loop with no more iterations is too short to look ahead in.
constexpr double FewTrips = 48;

/// Whether misses or far jumps take any time in the whole run; a quick test.
bool hasMisses(const Profile &P);

} // namespace tma::latency
