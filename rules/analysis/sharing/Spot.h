// A walk over the user's code that knows what is around each statement.
#pragma once

#include "clang/AST/Expr.h"

namespace tma::analysis::sharing {

struct Spot {
  const clang::Stmt *Node = nullptr;
  /// Within the function or initialiser, outermost first.
  llvm::ArrayRef<const clang::Stmt *> Around;
  /// Null outside functions. A lambda is a function of its own.
  const clang::FunctionDecl *Function = nullptr;

  /// A spot without a node if there is none.
  Spot parent() const;
  /// The outermost of the parentheses and implicit conversions around it.
  Spot wrapped() const;
  /// It only hands a variable to a lambda or an OpenMP region.
  bool isCapture() const;
};

/// Visits instantiations, and not their templates.
void walk(const clang::Decl &Root, llvm::function_ref<void(const Spot &)> Visit,
          llvm::function_ref<void(const clang::Decl &)> VisitDecl = nullptr);

/// The variable or field that an expression names; else null.
const clang::ValueDecl *namedBy(const clang::Stmt *S);

/// The identifier of the function that \p S calls; else empty.
llvm::StringRef calleeName(const clang::Stmt *S);

/// Whether both are written alike, and name the same things.
bool isSame(const clang::Expr *A, const clang::Expr *B,
            const clang::ASTContext &AST);

bool isFromLibrary(const clang::Decl &D);

} // namespace tma::analysis::sharing
