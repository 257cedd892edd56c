// The values of private places while code is evaluated.
#pragma once

#include "rules/analysis/symbolic/Symbol.h"

namespace tma::analysis {

/// What an expression gives. Both parts are empty for a floating-point number.
struct Value {
  std::optional<Polynomial> Integer;
  /// Where an lvalue or an object is, or where a pointer points.
  Place Target;

  static Value at(Place Where) { return {std::nullopt, std::move(Where)}; }
  bool operator==(const Value &) const = default;
};

/// `Condition >= 0 ? Then : Else`, as exactly as a Value can say it.
Value choose(const Polynomial &Condition, const Value &Then, const Value &Else,
             SymbolTable &Symbols);

/// Tracks scalars and fields. The elements of arrays are always unknown.
class Locals {
public:
  void set(const Place &Where, Value V);
  /// Makes an object a copy of another, private or not.
  void copy(const Place &To, const Place &From);
  /// Null if nothing is known.
  const Value *find(const Place &Where) const;
  /// If \p Where lies in a copy of a shared object, that part of the original.
  std::optional<Place> originalOf(const Place &Where) const;

  /// Forgets the chosen objects, but for the fact that their integers now come
  /// from \p Cause.
  void blur(llvm::function_ref<bool(unsigned PrivateId)> IsChosen,
            const Polynomial &Cause, SymbolTable &Symbols);
  /// Gives the chosen integers, and the indices of the chosen pointers, values
  /// that stand for any iteration's.
  void generalize(llvm::function_ref<bool(unsigned PrivateId)> IsChosen,
                  SymbolTable &Symbols);
  /// Where one iteration, from \p Before to \p After, adds a fixed amount to
  /// something, sets it to what it is \p Iterations after \p Entry.
  void extrapolate(const Locals &Entry, const Locals &Before,
                   const Locals &After, const Polynomial &Iterations);
  bool keeps(const Locals &Earlier) const;
  /// Joins the state in which the condition held to this one.
  void merge(const Polynomial &Condition, const Locals &Then,
             SymbolTable &Symbols);

private:
  /// The private object, then the fields and base classes within it.
  using Key = std::vector<uintptr_t>;
  static std::optional<Key> keyOf(const Place &Where);
  static bool isWithin(const Key &Part, const Key &Whole);

  std::map<Key, Value> Values;
};

} // namespace tma::analysis
