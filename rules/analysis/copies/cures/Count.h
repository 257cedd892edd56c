// How many elements some code adds to a container, as text that can be
// evaluated before that code runs.
#pragma once

#include "rules/analysis/copies/Waste.h"

namespace tma::copies {

/// A call that adds to a container: push_back(), += or an algorithm with a
/// back_inserter().
struct Addition {
  Call Made;
  /// The container, or a pointer to it.
  const Expr *Container;

  static std::optional<Addition> at(const Stmt &S);
  QualType type() const;
};

struct Count {
  /// Statements that must come first.
  std::string Preparation;
  /// Unless all hold, the number must not be evaluated.
  std::vector<std::string> Guards;
  std::string Number;
  /// It is only an upper bound. It is then within a small multiple of the size
  /// of some data that is in memory already.
  bool IsBound = false;
};

/// \p Top is a loop, or the statement of an algorithm.
std::optional<Count> countOf(const Addition &Each, const Stmt &Top, Cure &C);

/// What \p Top does besides adding to containers.
Effects effectsBesidesGrowth(const Stmt &Top, Survey &Facts);

/// Whether evaluating it could fail where the program would not have.
bool isRisky(const Expr *E);

/// The text that calls a method: "rows[i]." or "out->".
std::string accessTo(const Expr *Object, Cure &C);

} // namespace tma::copies
