// The code that a compiler may inline into a loop.
#pragma once

#include "clang/AST/Expr.h"

namespace tma::analysis {

struct Inlinable {
  /// All that is in the code, and in the functions that it leads to.
  std::vector<const clang::Stmt *> Parts;
  /// A call of something that is neither a builtin nor defined in this unit,
  /// or one that led to more code than a loop should be made to hold.
  const clang::Stmt *Opaque = nullptr;
};

Inlinable inlinableInto(const clang::Stmt *Code);

bool callsLambda(const clang::Stmt *S);

/// Whether it is one of the library's pure functions that compilers neither
/// vectorise nor move: strlen, or mathematics that is no instruction or may set
/// errno.
bool staysACall(const clang::Stmt *S);

} // namespace tma::analysis
