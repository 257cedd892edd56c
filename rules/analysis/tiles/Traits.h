// What the loops of a nest do with their arrays, as far as speed goes. These
// are estimates, and no proof rests on them.
#pragma once

#include "rules/analysis/nest/Locality.h"

namespace tma::analysis {

class Traits {
public:
  /// \p Time is that of the hot loop.
  Traits(const LoopNest &Nest, const TimeSplit &Time)
      : Nest(Nest), Model(Nest), Time(Time) {}

  bool isLong(const Node &N) const;
  /// A long loop with none in it.
  bool isLeaf(const Node &N) const;
  /// Whether the test holds for an access to an array within \p Part.
  bool anyIn(const Node &Part,
             llvm::function_ref<bool(const Access &)> Test) const;
  double stride(const Access &A, const Node &Loop) const;
  bool jumps(const Access &A, const Node &Loop) const;
  /// Whether an access moves both with the leaf, or its parent, and with \p
  /// Loop.
  bool moves(const Node &Leaf, const Node &Loop) const;
  /// Whether the leaf has a variable from the iteration before.
  bool carries(const Node &Leaf, bool OnlyFloats) const;
  /// Whether the iterations of \p Loop add up to one result.
  bool reduces(const Node &Leaf, const Node &Loop) const;
  /// As in `a[j] = f(a[j - 1])`, if j is the counter of \p Along.
  bool recurs(const Node &Leaf, const Node &Along) const;
  /// Compilers reorder an integer sum by themselves.
  bool waits(const Node &Leaf) const;
  /// Whether the leaf suits vector instructions with \p Runner innermost.
  bool makesVectors(const Node &Leaf, const Node &Runner) const;
  unsigned elementBytes(const Node &Part) const;
  /// For each array, the first access for which the test holds.
  std::vector<const Access *>
  arraysIn(const Node &Part,
           llvm::function_ref<bool(const Access &)> Test) const;
  /// What one iteration of \p Loop touches anew, in all its arrays together.
  double rowBytes(const Node &Part, const Node &Loop) const;

  const LoopNest &Nest;
  const Locality Model;

private:
  const TimeSplit &Time;
};

} // namespace tma::analysis
