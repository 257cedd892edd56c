// Integer questions about polynomials, answered by isl. A product of symbols
// becomes a variable of its own, which forgets facts but invents none. When
// isl runs out of its budget, the answer is the one that proves nothing.
#pragma once

#include "rules/analysis/symbolic/Symbol.h"

struct isl_ctx;

namespace tma::analysis {

class Solver {
public:
  /// \p Facts hold in every question.
  Solver(SymbolTable &Symbols, Conjunction Facts);

  /// False only if no integers satisfy the conditions.
  bool mayHold(const Conjunction &Conditions);
  bool implies(const Conjunction &Premise, const Polynomial &Conclusion) {
    return !mayHold(Premise + Conjunction{negated(Conclusion)});
  }

  /// A polynomial that does not vary and is at least \p Value throughout the
  /// region, if the conditions that go with it hold.
  struct Bound {
    Polynomial Value;
    Conjunction Provided;
  };
  std::optional<Bound> upperBound(const Polynomial &Value,
                                  const Conjunction &Region);
  std::optional<Bound> lowerBound(const Polynomial &Value,
                                  const Conjunction &Region);

  /// Whether the region has a point for all invariants that meet the premise.
  bool alwaysInhabited(const Conjunction &Region, const Conjunction &Premise);

private:
  std::optional<Polynomial> linearUpperBound(const Polynomial &Value,
                                             const Conjunction &Region);

  std::optional<Polynomial> findUpperBound(const Polynomial &Value,
                                           const Conjunction &Region);

  SymbolTable &Symbols;
  Conjunction Facts;
  std::shared_ptr<isl_ctx> Context;
  // The orders of one nest ask much the same questions.
  std::map<Conjunction, bool> KnownToHold;
  std::map<std::pair<Polynomial, Conjunction>, std::optional<Polynomial>>
      KnownBounds;
};

} // namespace tma::analysis
