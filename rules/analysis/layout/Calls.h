// The parts of a call.
#pragma once

#include "clang/AST/Expr.h"

namespace tma::analysis {

/// Without casts, temporaries and trivial copies.
const clang::Expr *essenceOf(const clang::Expr *E);

/// The object of a call of a member function or operator; else null.
const clang::Expr *objectOf(const clang::CallExpr &Call);

/// One for each parameter, so without the object.
llvm::ArrayRef<const clang::Expr *> argumentsOf(const clang::CallExpr &Call);

/// The functions that an argument stands for, if it is a function or a functor.
std::vector<const clang::FunctionDecl *>
callbacksIn(const clang::Expr &Argument);

} // namespace tma::analysis
