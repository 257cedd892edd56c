// The functions of the C and C++ libraries that conditions are made of.
#pragma once

#include "clang/AST/ExprCXX.h"

namespace tma::conditions {

/// A call of a library's function, method or operator.
struct LibraryCall {
  /// "strcmp" also for the builtin, "==" for an operator, and "to" for a
  /// conversion.
  llvm::StringRef Name;
  /// A method's object comes first.
  llvm::SmallVector<const clang::Expr *, 4> Arguments;

  /// Also knows the macros that glibc has for the tests of <ctype.h>.
  static std::optional<LibraryCall> of(const clang::Expr *E);
  bool is(std::initializer_list<llvm::StringRef> Names) const {
    return llvm::is_contained(Names, Name);
  }
  bool testsCharacter() const;
};

/// Whether it is a std::string or a std::string_view, or points to one.
bool isString(clang::QualType Type);
bool isOwningString(clang::QualType Type);

} // namespace tma::conditions
