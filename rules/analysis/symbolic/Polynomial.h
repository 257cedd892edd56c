// Integer values as polynomials over symbols: `i * n + j - 1`.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <map>
#include <optional>
#include <vector>

namespace tma::analysis {

struct Symbol;

/// Wide enough that products of the coefficients that we admit cannot overflow.
using Coefficient = __int128;

/// A product of symbols, in the order of their creation. Empty means 1.
using Monomial = llvm::SmallVector<const Symbol *, 2>;

struct MonomialOrder {
  bool operator()(const Monomial &A, const Monomial &B) const;
};

class Polynomial {
public:
  using TermMap = std::map<Monomial, Coefficient, MonomialOrder>;

  Polynomial(Coefficient Constant = 0) : Polynomial({}, Constant) {}
  Polynomial(Monomial Product, Coefficient Factor);
  static Polynomial of(const Symbol *S) { return {{S}, 1}; }

  /// None has a zero coefficient.
  const TermMap &terms() const { return Terms; }
  /// The number of terms with a symbol.
  size_t size() const { return Terms.size() - Terms.count({}); }
  Coefficient coefficientOf(const Monomial &Product) const;
  Coefficient constantTerm() const { return coefficientOf({}); }
  std::optional<Coefficient> asConstant() const;
  /// Null unless this is exactly one symbol.
  const Symbol *asSymbol() const;

  /// Whether the test holds for a symbol here or in the operands of one.
  bool anySymbol(llvm::function_ref<bool(const Symbol &)> Test) const;
  bool mentions(const Symbol *S) const;
  /// Whether the value can differ between iterations.
  bool varies() const;
  Polynomial varyingPart() const;

  /// Quotient and remainder: the terms with and without the factor \p S.
  std::pair<Polynomial, Polynomial> divide(const Symbol *S) const;
  /// The greatest common divisor of the coefficients, and what is left.
  std::pair<Coefficient, Polynomial> factored() const;
  Polynomial
  substitute(llvm::function_ref<Polynomial(const Symbol &)> ValueOf) const;
  Polynomial substitute(const Symbol *S, const Polynomial &Value) const;
  /// With named constants replaced by their values.
  Polynomial folded() const;

  Polynomial &operator+=(const Polynomial &Other);
  friend Polynomial operator+(Polynomial A, const Polynomial &B) {
    return A += B;
  }
  friend Polynomial operator*(const Polynomial &A, const Polynomial &B);
  friend Polynomial operator-(const Polynomial &A) { return A * -1; }
  friend Polynomial operator-(const Polynomial &A, const Polynomial &B) {
    return A + -B;
  }
  bool operator==(const Polynomial &) const = default;
  /// An arbitrary order, for maps.
  bool operator<(const Polynomial &Other) const { return Terms < Other.Terms; }

private:
  TermMap Terms;
};

/// Holds when each of its polynomials is at least zero.
using Conjunction = std::vector<Polynomial>;

inline Conjunction operator+(Conjunction A, const Conjunction &B) {
  A.insert(A.end(), B.begin(), B.end());
  return A;
}

/// The opposite of `Condition >= 0`.
inline Polynomial negated(const Polynomial &Condition) {
  return -Condition - 1;
}

inline Conjunction equal(const Polynomial &A, const Polynomial &B) {
  return {A - B, B - A};
}

} // namespace tma::analysis
