// What code may change, coarsely: variables by name, and memory by type.
#pragma once

#include "rules/analysis/selects/Forms.h"

#include "clang/AST/ParentMap.h"

namespace tma::selects {

struct Changes {
  llvm::SmallPtrSet<const clang::VarDecl *, 4> Assigned;
  /// The types of the stores to what is not private.
  std::vector<QualType> Stored;
  /// It may do anything, such as free memory or take a lock.
  bool IsOpaque = false;
  /// It may throw, or end the program.
  bool MayFail = false;

  bool empty() const { return Assigned.empty() && Stored.empty() && !IsOpaque; }
  void add(const Changes &More);
};

/// Calls \p Visit for all that \p S may run, in the functions that it calls
/// too. False if some of that is not known.
bool forEachRun(const Stmt *S, llvm::function_ref<void(const Stmt *)> Visit);

/// A function, as one statement in it sees it.
class Surroundings {
public:
  Surroundings(const clang::FunctionDecl &Function, const Stmt &Here,
               bool StrictAliasing);

  const Stmt *parentOf(const Stmt *S) const { return Parents.getParent(S); }
  /// Null if there is none in the function.
  const Stmt *loopAround(const Stmt *S) const;
  bool contains(const Stmt *Outer, const Stmt *S) const;
  bool hasGoto() const { return HasGoto; }

  /// Whether it is in a local variable that nothing but its name can reach, at
  /// least until the loops around the statement have ended.
  bool isPrivate(const Expr *Object) const { return isPrivate(rootOf(Object)); }
  bool isPrivate(const clang::VarDecl *Var) const;
  /// For a container, whether nothing can point to its elements either.
  bool hasPrivateElements(const Expr *Container) const;

  Changes changesOf(const Stmt *S) const;
  Changes storeTo(const Expr *Target) const;
  /// Whether they may change the value of \p E, or with \p AddressOnly the
  /// object that it names.
  bool affects(const Changes &Made, const Expr *E,
               bool AddressOnly = false) const;
  bool mayAlias(QualType A, QualType B) const;

  const clang::FunctionDecl &Function;
  const clang::ASTContext &AST;

private:
  bool allUses(const clang::VarDecl *Var,
               llvm::function_ref<bool(const Expr *)> Test) const;
  bool leaksAddress(const Expr *Use) const;

  clang::ParentMap Parents;
  bool StrictAliasing;
  bool HasGoto = false;
  const Stmt *Outermost;
  mutable llvm::DenseMap<const clang::VarDecl *, bool> KnownPrivate;
};

} // namespace tma::selects
