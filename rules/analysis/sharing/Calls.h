// Who is called with what, also where the call is made by a new thread or by a
// container that constructs an element.
#pragma once

#include "rules/analysis/sharing/Spot.h"

namespace tma::analysis::sharing {

struct Invocation {
  /// Null if it is not known.
  const clang::FunctionDecl *Callee = nullptr;
  /// The object of a method, or a pointer to it.
  const clang::Expr *Object = nullptr;
  llvm::SmallVector<const clang::Expr *> Arguments;
  /// For a new thread, the expression that says what it runs.
  const clang::Expr *Entry = nullptr;

  /// Whether the arguments go to parameters in the user's code.
  bool isFollowed() const;
};

/// Nothing unless \p S is a call or a construction.
std::optional<Invocation> invocationAt(const clang::Stmt &S);

/// A value that is given to a variable, a field or a function's result.
struct Binding {
  const clang::DeclaratorDecl *Holder;
  const clang::Expr *Value;

  clang::QualType type() const;
};

/// The initialisers of a variable, a field or a constructor.
llvm::SmallVector<Binding> bindingsOf(const clang::Decl &D);
/// Those that a call, an initialiser list, an assignment or a return makes.
llvm::SmallVector<Binding> bindingsOf(const Spot &At);

/// The function that an expression names, or that its object runs when called.
const clang::FunctionDecl *functionOf(const clang::Expr &E);

/// Whether a call only says where something is, as `v[i]` does.
bool isAccessor(const clang::Stmt &Call);

/// Without parentheses, conversions that keep an address, and std::ref().
const clang::Expr *bare(const clang::Expr *E);

/// The container that a call such as `v.begin()` or `std::begin(v)` is about.
const clang::Expr *containerOf(const clang::Expr *E,
                               llvm::ArrayRef<llvm::StringRef> Names);

/// For std::accumulate or std::fill over all of one array or container, the two
/// expressions that name it.
std::optional<std::array<const clang::Expr *, 2>>
wholeRangeOf(const clang::Stmt &S);

/// The unqualified name of a class in namespace std; else empty.
llvm::StringRef standardName(clang::QualType Type);

/// The first template argument of a class; null if that is no type.
clang::QualType firstArgument(clang::QualType Type);

} // namespace tma::analysis::sharing
