// What may happen between one iteration of a loop and a later one: which memory
// changes, and whether the later one runs at all. Callees count, also those
// that the library calls back.
#pragma once

#include "rules/analysis/latency/memory/Storage.h"

namespace tma::latency {

class Disturbance {
public:
  Disturbance(const Stmt *Loop, Storage &Memory);

  struct Write {
    /// The lvalue; or the argument, for what the library writes behind it.
    const Expr *Target;
    Cells Where;
    /// It only adds elements to the end of a container.
    bool Appends = false;
  };
  std::vector<const Write *> writersOf(const Cells &Read);
  /// Whether \p S may leave the loop, or never return.
  bool mayLeave(const Stmt *S) const { return Leaving.contains(S); }

  /// Whether the loop runs the other, within it or in a callee.
  bool reaches(const Site &Other) const {
    return Other.Node != Loop && (Code.encloses(Loop, Other.Node) ||
                                  Callees.contains(Other.Function));
  }

  /// The first of each kind, or null.
  const Stmt *Exit = nullptr;
  /// A call that may do anything.
  const Stmt *Opaque = nullptr;
  /// Other threads may be writing what later iterations read.
  const Stmt *Synchronises = nullptr;
  /// The user's functions that it runs.
  llvm::SetVector<const clang::FunctionDecl *> Callees;

private:
  /// Each returns whether control may leave the loop from there.
  bool walk(const Stmt *S);
  bool examine(const Stmt *S);
  bool call(const Expr *E, const Call &Made);
  bool run(const clang::FunctionDecl *Function, const Stmt *At);
  bool search(const Stmt *InLibrary, const Stmt *At);
  bool destroy(clang::QualType Type, const Stmt *At);
  bool destroyResult(const Stmt *S, const Stmt *At);
  bool exit(const Stmt *At);
  bool opaque(const Stmt *At);

  void write(const Expr *Target, Cells Where, bool Appends = false);
  void lend(const Expr *Argument, bool IsWritable, const Call &Made);

  const Stmt *Loop;
  Storage &Memory;
  const Program &Code;
  std::vector<Write> Writes;
  llvm::DenseSet<const Stmt *> Leaving;
  llvm::DenseMap<const clang::Decl *, bool> Leaves;
};

/// The loop or switch that a `break` or `continue` belongs to; else null.
const Stmt *ownerOf(const Stmt *Jump, const Program &Code);
/// A `return`, `goto`, `break` or `continue` in \p S that leads out of it.
const Stmt *jumpOutOf(const Stmt *S, const Program &Code);
/// A `return`, `goto` or `break` that ends the loop; else null.
const Stmt *earlyEndOf(const Stmt *Loop, const Program &Code);
/// Whether the function reports a failed assertion, which is taken for a bug:
/// the program must be right without its assertions too.
bool isAssertion(const clang::FunctionDecl &Callee);

} // namespace tma::latency
