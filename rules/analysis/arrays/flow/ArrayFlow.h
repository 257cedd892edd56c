// Follows an array through a program. A holder is a variable, a parameter, a
// field or a function's result that holds an array or points to its start.
// useOf() looks outwards from a mention of one, and originOf() inwards from
// what it is given. Neither judges: each rule decides what it can rewrite.
#pragma once

#include "rules/analysis/arrays/flow/Program.h"

namespace tma::arrays {

/// The type of the elements behind a pointer, or in a built-in array or a
/// standard container. Null for any other type.
clang::QualType elementTypeOf(clang::QualType Holder);

/// The number of elements, if the type says it.
std::optional<uint64_t> fixedLengthOf(clang::QualType Holder);

/// `Base[Index]`, `Base.at(Index)`, or `*Base` with no index.
struct Subscript {
  const Expr *Base = nullptr;
  const Expr *Index = nullptr;
  bool IsChecked = false;

  static std::optional<Subscript> of(const Stmt *S);
};

struct Use {
  enum UseKind {
    Element,  ///< By is a Subscript.
    Flow,     ///< It is given to Target, or copied or swapped into it.
    Refill,   ///< It is given new storage; sourcesOf() has that.
    Release,  ///< free, delete[] or clear.
    Test,     ///< Only whether it is null or empty, or which one it is.
    Length,   ///< size().
    Size,     ///< sizeof.
    RangeFor, ///< By is the loop.
    Offset,   ///< By adds to it.
    End,      ///< end().
    Library,  ///< By is a call that takes it.
    Method,   ///< By is a call of some other method.
    Named,    ///< In a capture, an OpenMP clause, or a discarded expression.
    Other,
  };
  UseKind Kind = Other;
  /// The mention, with all around it that stands for the same array.
  const Expr *Whole = nullptr;
  const Stmt *By = nullptr;
  const Entity *Target = nullptr;
};

Use useOf(const Expr *Array, const Program &Code);

/// What a use is part of: for the end of a range, the call that takes the
/// range.
const Stmt *callTaking(const Use &Part, const Program &Code);

struct Source {
  enum SourceKind {
    Held,       ///< What Holder has, or a copy; Value names it.
    Allocation, ///< New storage, all of one value or of none.
    Nothing,    ///< Null or empty.
    Offset,     ///< Value points into some array.
    Other,
  };
  SourceKind Kind = Other;
  const Expr *Value = nullptr;
  const Entity *Holder = nullptr;
  /// Their product is the number of elements, or else of bytes.
  llvm::SmallVector<const Expr *, 2> Counts;
  bool CountsBytes = false;
  const Expr *Fill = nullptr;
  /// It is resize(), which keeps the elements that were there.
  bool Keeps = false;
  /// The initialiser, the assignment or the call that gives it to the holder.
  const Expr *Giver = nullptr;
  /// The mention of the holder there; null for an initialiser.
  const Expr *Receiver = nullptr;
};

Source originOf(const Expr *Array, const Program &Code);

/// What a Refill gives: one source, or one for each arm of a `?:`.
std::vector<Source> refillOf(const Use &Refill, const Program &Code);

/// All that a holder is ever given.
std::vector<Source> sourcesOf(const Entity &Holder, const Program &Code);

/// The expressions that yield a holder's array: mentions, or calls. Those in a
/// template that has instantiations are left out.
std::vector<const Expr *> mentionsOf(const Entity &Holder, const Program &Code);

/// The type of a holder's array, or of its pointer.
clang::QualType heldType(const Entity &Holder);

/// Why others may reach a holder's array than those that the flow shows.
std::optional<Note> hiddenAccessTo(const Entity &Holder, const Program &Code);

/// Where a neighbour of this element may be reached through its address; else
/// null.
const Stmt *escapeOf(const Expr *Element, const Program &Code);

} // namespace tma::arrays
