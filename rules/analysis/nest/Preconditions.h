// What must hold on entry to a nest for an edit to be right. Whatever can be
// proven leaves no trace here; the rest becomes the edit's guard.
#pragma once

#include "rules/analysis/nest/LoopNest.h"

namespace tma::analysis {

/// Whether computing a symbol where the original did not could fault.
bool mayFault(const Symbol &S);

class Preconditions {
public:
  explicit Preconditions(const LoopNest &Nest);

  /// Requires that no point of the region occurs. The conditions in \p Given
  /// only describe it; one of the others is made false. Each of these
  /// functions changes nothing if it fails.
  bool exclude(const Conjunction &Given, const Conjunction &Others);
  bool exclude(const Failure &F);
  /// Requires `Condition >= 0` wherever the region is not empty.
  bool require(const Polynomial &Condition, const Conjunction &Region = {});
  /// The same for a condition that varies, at every point of the region.
  bool requireThroughout(const Polynomial &Condition,
                         const Conjunction &Region);
  /// Requires that the original gets that far.
  bool requireReached(const Occasion &When);
  /// Requires what makes it safe to compute a value on entry.
  bool requireComputable(const Polynomial &Value);

  /// An index with its conversions removed, where they can be made harmless.
  Polynomial withoutWrapping(const Polynomial &Index,
                             const Conjunction &Domain);

  /// To be tested in order: one may make it safe to compute the next.
  const Conjunction &conditions() const { return Conditions; }

  /// Each of the rows `Row` of a container has at least `Length` elements.
  struct RowLength {
    Place Row;
    Polynomial Length;
  };
  const std::vector<RowLength> &rowLengths() const { return RowLengths; }

private:
  bool excludeCase(const Conjunction &Given, const Conjunction &Others);
  bool requireBound(const std::optional<Solver::Bound> &Top,
                    const Polynomial &Ceiling, const Conjunction &Region);
  bool requireLongRows(const Polynomial &Excess, const Conjunction &Region);
  bool requireCorner(llvm::ArrayRef<const CountedLoop *> Loops,
                     std::vector<std::pair<const Symbol *, Polynomial>> Chosen);
  /// Runs \p Change, and takes it back if it fails.
  bool attempt(llvm::function_ref<bool()> Change);

  const LoopNest *Nest;
  /// The loops run for a while. A guard that rules this out is of no use.
  Conjunction Busy;
  /// Those whose place is being reached; the way there must not need them.
  std::vector<const Symbol *> Pending;
  Conjunction Conditions;

  std::vector<RowLength> RowLengths;
};

} // namespace tma::analysis
