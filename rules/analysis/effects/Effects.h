// What a piece of code does, as far as its order matters.
#pragma once

#include "rules/advice/Finding.h"
#include "rules/analysis/effects/Locals.h"

#include "clang/AST/Expr.h"

namespace tma::analysis {

/// A `for` loop whose counter moves by a constant between known bounds.
struct CountedLoop {
  const clang::Stmt *Source = nullptr;
  const clang::Stmt *Body = nullptr;
  /// The counter, or the element of a range-based loop.
  const clang::VarDecl *Variable = nullptr;
  const Symbol *Counter = nullptr;
  Polynomial Start;
  Coefficient Increment = 1;
  /// Each has the counter once, with a factor of 1 or -1.
  Conjunction Bounds;
  /// What else its iterations meet, such as being a multiple of the increment.
  Conjunction Restrictions;
  /// For some values, its header would fault or run all but forever.
  bool MayRunAway = false;
  bool Breaks = false;
  bool Continues = false;
  /// The counter's last value can be seen after the loop, or even after the
  /// code under analysis.
  bool CounterIsReadLater = false;
  bool CounterOutlives = false;
};

/// Whether its bounds are the same in every iteration of the loops around it.
inline bool isRectangular(const CountedLoop &Loop) {
  return llvm::none_of(Loop.Bounds, [&](const Polynomial &Bound) {
    return Bound.substitute(Loop.Counter, 0).varies();
  });
}

/// When something happens.
struct Occasion {
  /// Holds whenever it does: loop bounds, and the tests on the way to it.
  Conjunction Domain;
  /// Outermost first.
  std::vector<const CountedLoop *> Loops;
  /// Some iterations of those loops may skip it.
  bool IsConditional = false;
};

/// An update such as `sum += x`, whose result does not depend on its turn
/// among others of its kind.
struct Reduction {
  enum OperatorKind { Add, Multiply, And, Or, Xor, Min, Max, Flag, Count };
  enum HazardKind {
    None,
    Overflows, ///< Signed, so another order may overflow on the way.
    Rounds,    ///< Floating point, so another order gives other bits.
  };
  OperatorKind Operator;
  HazardKind Hazard = None;
  bool NeverDecreases = false;
  /// Converting this to unsigned removes the overflow. Null if it is no part
  /// of the code that may be edited.
  const clang::Expr *Operand = nullptr;
  clang::QualType ComputedAs;
};

struct Access {
  Place Where;
  bool Writes = false;
  std::optional<Reduction> Reduces;
  /// For an access within a callee, the call.
  const clang::Stmt *Source = nullptr;
  Occasion When;
  /// It adds an element to a vector, and so may run out of memory.
  bool Appends = false;
};

/// A throw, a failed assertion, or a value that leaves the range in which it is
/// modelled. An edit is right only where none of them happens.
struct Failure {
  const clang::Stmt *Source = nullptr;
  Occasion When;
};

/// What an expression gives, and when it is evaluated.
struct Evaluation {
  Value Gives;
  Occasion When;
  /// Those that it makes, as indices into Effects::Accesses.
  size_t FirstAccess = 0, EndAccess = 0;
};

struct Effects {
  std::vector<Access> Accesses;
  std::vector<Failure> Failures;
  /// What is not understood, and so may do anything.
  std::vector<Note> Obstacles;
  /// With both, a compiler may fuse operations, and so round differently.
  bool MultipliesFloats = false;
  bool AddsFloats = false;
  /// Of the code's own expressions, not those of its callees, nor constants.
  llvm::DenseMap<const clang::Expr *, Evaluation> Evaluated{0};
};

/// Where the code computes a symbol, and so where a fix may do the same.
struct Origin {
  /// An expression for it that names nothing declared in the code; or null.
  const clang::Expr *Source = nullptr;
  Occasion When;
};

} // namespace tma::analysis
