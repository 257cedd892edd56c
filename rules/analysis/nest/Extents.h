// The memory that a nest touches, in terms that a guard can compute.
#pragma once

#include "rules/analysis/nest/Dependence.h"

namespace tma::analysis {

/// A variable, all that a container owns, or a stretch behind a pointer.
struct Extent {
  /// Ends with the step into the storage, whose index does not count.
  Place Storage;
  /// The first element, and the one after the last; absent for all of it.
  std::optional<std::pair<Polynomial, Polynomial>> Elements;

  /// Set if the storage is a row that the loops pick from a table.
  struct RowRange {
    size_t Step; ///< The one of Storage that does the picking.
    Polynomial Begin, End;
    bool operator==(const RowRange &) const = default;
  };
  std::optional<RowRange> Rows;
  bool operator==(const Extent &) const = default;
};

/// The run-time tests that keep two accesses apart.
class Separations {
public:
  Separations(const LoopNest &Nest, llvm::ArrayRef<PlacedAccess> Accesses,
              Preconditions &Needs)
      : Nest(Nest), Accesses(Accesses), Needs(Needs) {}

  /// Of two places that may overlap; false if no cheap test can tell.
  bool separate(const Place &A, const Place &B);
  /// Of the rows of the one table that both places are in.
  bool separateRows(const Place &A, const Place &B);

  /// Pairs of objects of one class, which are either the same or apart.
  std::vector<std::pair<Place, Place>> Objects;
  std::vector<Extent> Extents;
  /// Into Extents. An index paired with itself stands for distinct rows.
  std::set<std::pair<size_t, size_t>> Pairs;

private:
  using Bounds = std::pair<Polynomial, Polynomial>;
  std::optional<size_t> extentOf(const Place &Where);
  std::optional<Bounds> boundsOf(llvm::ArrayRef<const Access *> Group,
                                 size_t Step);
  /// At least each of the values, wherever its access happens.
  std::optional<Polynomial> highest(llvm::ArrayRef<const Access *> Group,
                                    llvm::ArrayRef<Polynomial> Values);
  bool reaches(llvm::ArrayRef<const Access *> Group, size_t Step,
               const Polynomial &Index);
  bool requireValid(const Place &Where, llvm::ArrayRef<const Access *> Group);
  std::vector<const Access *> accessesTo(const Place &Storage) const;

  const LoopNest &Nest;
  llvm::ArrayRef<PlacedAccess> Accesses;
  Preconditions &Needs;
};

} // namespace tma::analysis
