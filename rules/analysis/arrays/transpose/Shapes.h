// Which part of a flat array's length is the length of its rows.
#pragma once

#include "rules/analysis/arrays/values/Lengths.h"

namespace tma::arrays {

struct Shape {
  /// Their product is the number of rows.
  std::vector<Polynomial> Rows;
  Polynomial Columns;
};

/// All uses of an allocation must cut it into rows in the same way. This has,
/// for each one, the ways that no use has ruled out.
class Cuts {
public:
  /// The shapes that are left for an array, the likeliest first. \p Index
  /// suggests strides for a length that is a plain number.
  std::vector<Shape> shapesOf(const LengthList &Sizes, const Polynomial &Index,
                              Values &Vals) const;
  /// Rules out the others.
  void settle(const LengthList &Sizes, const Shape &Chosen, Values &Vals);
  /// Whether some use has shown how to cut each of them.
  bool knows(const LengthList &Sizes) const;

private:
  /// A set of factors, as bits; or else a number, negated.
  using Way = analysis::Coefficient;
  std::map<Way, Shape> waysFor(const Length &Size, const Polynomial &Stride,
                               Values &Vals) const;

  std::map<std::string, std::set<Way>> Left;
};

} // namespace tma::arrays
