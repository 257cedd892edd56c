// A model of how many cache lines an order of loops fetches. It only ranks
// orders: whether the code is slow comes from the profile, and whether an edit
// is faster, from running it.
#pragma once

#include "rules/analysis/nest/Schedule.h"

namespace tma::analysis {

/// Whether it jumps from line to line, uses little of each, and in one pass
/// ranges over more than the first-level cache keeps.
bool isWasteful(const TracedAccess &Traced, const Machine &Host);

/// Whether its step is such a power of two that its lines evict each other.
bool collides(const AccessPattern &Pattern);

class Locality {
public:
  explicit Locality(const LoopNest &Nest);

  /// In cache lines, for the statements within \p Part.
  double cost(const Schedule &Order, const Node &Part) const;

  double trips(const CountedLoop &Loop) const;
  /// Roughly how many bytes a place moves in an iteration of the loop.
  double stride(const Place &Where, const CountedLoop &Loop) const;
  /// Whether consecutive iterations touch different parts of one cache line.
  bool walksAlong(const Place &Where, const CountedLoop &Loop) const;
  /// Whether it picks one of an array of large structs.
  bool stepsOverRecords(const Place &Where) const;

  /// The access in the source that a traced one of \p Loop most likely is.
  const Access *sourceOf(const TracedAccess &Traced,
                         const clang::Stmt &Loop) const;
  /// The first few of them in words, each at its source.
  std::vector<Note> notesOn(llvm::ArrayRef<TracedAccess> Traced,
                            const clang::Stmt &Loop) const;

private:
  void measure(const Site &Loop);
  double slope(const Polynomial &Index, const Symbol *Counter) const;
  double costOf(const Access &A,
                llvm::ArrayRef<const CountedLoop *> Loops) const;

  const LoopNest &Nest;
  llvm::DenseMap<const clang::Stmt *, double> MeasuredTrips;
  bool HasCostlyJumps = false;
};

} // namespace tma::analysis
