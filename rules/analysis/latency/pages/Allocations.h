// From the accesses of a program to the places that give their arrays storage.
#pragma once

#include "rules/analysis/latency/memory/Storage.h"

namespace tma::latency {

class Allocations {
public:
  explicit Allocations(Storage &Memory);

  /// Adds where the memory comes from that \p S touches, if it touches any.
  void trace(const Stmt *S);

  /// Calls of malloc and its like, new-expressions, and the constructions and
  /// calls that give a vector its size. None is known to be small.
  llvm::SetVector<const Expr *> Dynamic;
  llvm::SetVector<const clang::VarDecl *> Static;
  /// Some of the memory has the advice already.
  bool IsAdvised = false;
  /// Some comes from where no search has led.
  bool IsIncomplete = false;

private:
  void add(const Cell &Where);
  void add(const Expr *Allocation);
  void addVector(const Entity &Holder);
  arrays::Entities holdersOf(const Expr *Vector);

  Storage &Memory;
  const Program &Code;
  /// What calls such as madvise() are told about.
  arrays::Entities Advised, Followed;
  std::vector<const Expr *> Sizings;
};

/// The factors of the number of elements that an allocation is for, or else of
/// its bytes.
llvm::SmallVector<const Expr *, 2> countsOf(const Expr *Allocation);

} // namespace tma::latency
