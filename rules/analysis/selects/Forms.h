// The few forms that code without branches is made of, each of which C and C++
// spell in several ways.
#pragma once

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

namespace tma::selects {

using clang::Expr;
using clang::QualType;
using clang::Stmt;

/// Without parentheses, and without the conversions and copies that no text
/// asks for.
const Expr *bare(const Expr *E);

/// Without parentheses, and without what the compiler adds around temporaries.
const Expr *unwrapped(const Expr *E);

/// Whether they are written alike. `i++` is like `i`, since that is its value.
bool isSame(const Expr *A, const Expr *B);

/// Of a vector or a string, and so a pointer in all but name.
bool isIterator(QualType Type);
/// A standard container or view whose elements lie side by side.
bool isContiguous(QualType Type);
/// Small, and its copies are copies of its bytes.
bool isPlain(QualType Type, const clang::ASTContext &AST);

/// Whether `T x{}` compiles, and does nothing else.
bool hasDummy(QualType Type, const clang::ASTContext &AST);
/// Of a class template.
QualType argumentOf(QualType Type, unsigned Index = 0);
/// Whether `&` gives an ordinary pointer to it.
bool hasAddress(const Expr *Object);

/// `a[i]` or `*p`, of an array, a pointer, a container or an iterator.
struct Element {
  const Expr *Base;
  const Expr *Index = nullptr;
};
std::optional<Element> elementOf(const Expr *E);

/// What an lvalue is a part of: `s` for `s.x` and `s[i]`, if that is an array.
/// Null where it lies behind a pointer.
const Expr *wholeOf(const Expr *E);
/// The pointer behind which it lies: `p` for `*p` and `p->x`.
const Expr *pointerOf(const Expr *E);
/// The variable, or the reference, that it is or is a part of.
const clang::VarDecl *rootOf(const Expr *E);

/// An assignment, an increment or a decrement of something plain.
struct Update {
  const Expr *Target;
  clang::BinaryOperatorKind Op;
  /// Null for a step of one.
  const Expr *Value = nullptr;
  bool IsPostfix = false;
};
std::optional<Update> updateOf(const Stmt *S);

/// The objects that std::swap, or a function just like it, exchanges.
std::optional<std::array<const Expr *, 2>> swapOf(const Stmt *S);

/// The vector or string to which a call adds one element; else null.
const Expr *appendedTo(const Stmt *S);

/// Whether a call only asks the standard library where something is, how large
/// it is, or which of two it is.
bool isLibraryQuery(const clang::CallExpr &Call);

/// Empty if the callee has no plain name.
llvm::StringRef nameOf(const clang::CallExpr &Call);

/// Without parentheses and __builtin_expect.
const Expr *unhinted(const Expr *Condition);
/// Null unless it is `&&` or `||`.
const clang::BinaryOperator *logicalOf(const Stmt *S);

/// The operands that running \p S may evaluate.
llvm::SmallVector<const Stmt *> operandsOf(const Stmt *S);

} // namespace tma::selects
