// Takes an element's address apart. The offset `row * columns + column` becomes
// `column * rows + row`, and that map is linear. So however the sum is spread
// over pointers, variables and helper functions, each piece can be rewritten
// where it stands, provided that the columns add up to one within the row.
#pragma once

#include "rules/analysis/arrays/flow/Family.h"

namespace tma::arrays {

struct Term {
  enum TermKind {
    Column,
    Row,     ///< A multiple of the stride.
    Carried, ///< A variable or a call that holds an offset itself.
  };
  TermKind Kind = Column;
  const Expr *Whole = nullptr;
  bool IsNegative = false;
  /// Of a row term: the factors that are the stride, and the others.
  llvm::SmallVector<const Expr *, 1> Stride, Factors;

  bool operator==(const Term &) const = default;
};

/// A sum, as it is written in one place.
struct Formula {
  const Expr *Root = nullptr;
  std::vector<Term> Terms;
  const Frame *In = nullptr;

  bool has(Term::TermKind Kind) const {
    return llvm::is_contained(llvm::map_range(Terms, std::mem_fn(&Term::Kind)),
                              Kind);
  }
  /// Null if no term has it.
  const Expr *stride() const;
};

struct Address {
  Framed Array;
  /// That of the subscript comes first.
  std::vector<Formula> Pieces;
  Polynomial Row, Column;
  /// A loop adds to it, so Row says nothing.
  bool Advances = false;
  /// It adds other than whole rows, so neither does Column.
  bool Drifts = false;

  bool hasRow() const {
    return llvm::any_of(Pieces,
                        [](const Formula &F) { return F.has(Term::Row); });
  }
};

struct AddressRules {
  /// Whether a factor is the length of a row.
  std::function<bool(llvm::ArrayRef<const Expr *>, const Frame &)> IsStride;
  /// The pointers that may point into an array, and not to its start.
  const Entities &Interior;
  /// Variables and functions whose values must stay as they are.
  const Entities &Untouchable;
  /// Whether `+ columns` means the next row, or else the end of this one.
  bool StrideAloneIsRow = false;
};

/// Nothing if a pointer in it cannot be followed in this activation.
std::optional<Address> addressOf(const Expr *Element, const Frame &In,
                                 const AddressRules &Rules, Values &Vals);

/// Null for a call through a pointer.
const Entity *carrierOf(const Expr *Carried, const Program &Code);

} // namespace tma::arrays
