// What may happen while a piece of code runs, the functions that it calls
// included. These answers only choose between two right rewrites, a plain one
// and a general one, so they give up early.
#pragma once

#include "rules/analysis/columns/walk/Handles.h"

namespace tma::analysis::columns {

/// The functions that calling \p Callable may run, if it is a function's name,
/// a lambda or an object of the user's with a call operator.
std::vector<const clang::FunctionDecl *> targetsOf(const clang::Expr *Callable);

class Reach {
public:
  Reach(llvm::ArrayRef<const clang::Stmt *> Roots, const Handles &Types);

  /// Whether \p Array may come to stand for other elements.
  bool mayReseat(const clang::Expr *Array) const;
  bool mayAssign(const clang::ValueDecl &Variable) const;
  /// Whether it may change, add or remove an element.
  bool mayWriteElements() const;

  std::vector<const clang::Stmt *> Code;
  /// False if it calls a function whose body is not at hand.
  bool IsComplete = true;
  /// Whether a vector of the record may grow or shrink.
  bool Resizes = false;

private:
  void add(const clang::Stmt *S);
  void follow(const clang::FunctionDecl *Function);
  void noteCall(const clang::FunctionDecl *Callee, const clang::Expr *Object,
                llvm::ArrayRef<const clang::Expr *> Arguments);
  bool holdsArrays(clang::QualType Type, unsigned Depth = 0) const;

  const Handles &Types;
  llvm::DenseSet<const clang::Decl *> Followed;
  /// What is assigned to, or given to a library that may change it.
  std::vector<const clang::Expr *> Targets;
  /// The objects of the user's member functions that are not const.
  std::vector<const clang::Expr *> Receivers;
};

} // namespace tma::analysis::columns
