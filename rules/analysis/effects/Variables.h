// What a function does with its own variables.
#pragma once

#include "rules/analysis/effects/Syntax.h"

#include "clang/Analysis/CFG.h"

namespace tma::analysis {

class Variables {
public:
  explicit Variables(const clang::FunctionDecl &Function);

  /// An automatic variable or a parameter of this very function.
  bool isLocal(const clang::VarDecl *Var) const;
  /// A scalar that no pointer or reference can reach: a local one, or one that
  /// is private to this unit.
  bool isUnaliased(const clang::VarDecl *Var) const;
  /// It keeps the value that it was given first.
  bool isUnchanged(const clang::VarDecl *Var) const;
  /// It points to memory that this call of the function allocated.
  bool holdsFreshMemory(const clang::VarDecl *Var) const;

  /// Whether the value that it has once the loop has ended may be read.
  bool isLiveAfter(const clang::VarDecl *Var, const clang::Stmt *Loop) const;
  /// Whether an iteration may read a value that it did not assign itself.
  bool isLiveIn(const clang::VarDecl *Var, const clang::Stmt *Loop) const;

private:
  struct Usage {
    llvm::DenseSet<const clang::VarDecl *> Assigned;
    llvm::DenseSet<const clang::VarDecl *> Escaped;
  };
  static Usage usageIn(const clang::Decl &Scope);
  const Usage *usageOf(const clang::VarDecl *Var) const;
  bool isLiveFrom(const clang::VarDecl *Var, const clang::Stmt *Loop,
                  unsigned Successor) const;

  const clang::FunctionDecl &Function;
  Usage InFunction;
  mutable std::optional<Usage> InUnit;
  /// The left sides of plain assignments, which name a variable without
  /// reading.
  llvm::DenseSet<const clang::Stmt *> Overwritten;
  /// Null if control can take paths that the graph would not show.
  std::unique_ptr<clang::CFG> Graph;
};

} // namespace tma::analysis
