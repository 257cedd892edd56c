// Statements about unknown integers, each compared with constants only.
//
// That is too little for isl to be worth its cost, and yet enough for tests of
// numbers, characters and strings: a string is one unknown for each byte.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <memory>
#include <string>
#include <vector>

namespace tma::conditions {

/// Holds every 64-bit integer, signed or not, with room to spare.
using Number = __int128;
constexpr Number Huge = Number{1} << 100;

class Values {
public:
  Values() = default;
  /// Both are included.
  Values(Number First, Number Last);
  static Values only(Number One) { return {One, One}; }
  static Values all() { return {-Huge, Huge}; }

  bool empty() const { return Ranges.empty(); }
  bool contains(Number N) const { return !(*this & only(N)).empty(); }
  Number first() const { return Ranges.front().first; }
  Number last() const { return Ranges.back().second; }
  Values shifted(Number By) const;

  Values operator~() const;
  Values operator&(const Values &Other) const;
  Values operator|(const Values &Other) const { return ~(~*this & ~Other); }

private:
  /// In order, and not overlapping.
  std::vector<std::pair<Number, Number>> Ranges;
};

class Formula {
public:
  Formula(bool Constant = true) : IsNegated(!Constant) {}
  /// The unknown of that name, which lies in \p Domain, is among \p Wanted.
  Formula(std::string Unknown, const Values &Wanted, const Values &Domain);
  /// An unknown that is true or false.
  static Formula fact(std::string Name) {
    return {std::move(Name), Values::only(1), {0, 1}};
  }

  Formula operator!() const;
  Formula operator&&(const Formula &Other) const;
  Formula operator||(const Formula &Other) const { return !(!*this && !Other); }

  /// False also where the search for a proof takes too long.
  bool implies(const Formula &Conclusion) const;

private:
  struct Node;
  class Search;

  /// Null for a constant.
  std::shared_ptr<const Node> Top;
  bool IsNegated = false;
};

inline Formula choose(const Formula &If, const Formula &Then,
                      const Formula &Else) {
  return (If && Then) || (!If && Else);
}

} // namespace tma::conditions
