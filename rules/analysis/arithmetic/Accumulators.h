// The values that a loop folds its data into, one iteration after another.
#pragma once

#include "rules/analysis/arithmetic/HotLoop.h"

namespace tma::arithmetic {

struct Accumulator {
  enum KindType {
    Sum,
    Product,
    Least,
    Greatest,
    /// Of integers: `hash = hash * 31 + c`.
    Polynomial,
  };
  /// What an update multiplies the old value by.
  struct Factor {
    uint64_t Number = 0;
    /// If set, it stands in for Number.
    const clang::Expr *Named = nullptr;
  };

  const clang::Expr *Target = nullptr;
  KindType Kind = Sum;
  /// The statements that update it, and each place where they name it.
  std::vector<const clang::Stmt *> Updates;
  std::vector<const clang::Expr *> Mentions;
  /// Of a polynomial: one for each update that has one.
  std::vector<Factor> Factors;
  /// Of an extreme: the new value.
  const clang::Expr *Compared = nullptr;

  clang::QualType type() const { return plain(Target->getType()); }
  bool isFloating() const { return type()->isRealFloatingType(); }
  bool isExtreme() const { return Kind == Least || Kind == Greatest; }
  /// That of a partial result. Integers are summed and multiplied unsigned,
  /// since another order could overflow where the original does not.
  clang::QualType partType(const clang::ASTContext &AST) const;
};

/// What may change if a floating-point one takes its terms in another order.
std::string whyItRounds(const Accumulator &A, const llvm::Twine &Name);

/// What assigning \p Result does to \p Target, if it is one of those kinds.
std::optional<Accumulator> accumulation(const clang::Expr *Target,
                                        const clang::Expr *Result,
                                        const clang::ASTContext &AST);

/// Those that the loop names only to update them, and whose update takes more
/// than a cycle. None if another slow value passes from iteration to iteration,
/// as the loop would go on waiting for that.
std::vector<Accumulator> accumulatorsOf(const HotLoop &Loop);

} // namespace tma::arithmetic
