// A loop whose arithmetic is to change while its iterations keep their order.
// Such an edit needs far less than one that moves iterations: mostly, that some
// expression holds still. So the loop may be of any form, and may do things
// that the evaluator cannot follow.
#pragma once

#include "rules/advice/LoopCode.h"
#include "rules/analysis/rewrite/NestEdit.h"

#include "clang/AST/ParentMap.h"

namespace tma::arithmetic {

using namespace analysis;

/// The machine loop that has most of a site's time, unless the model puts that
/// down to memory or mispredictions.
std::vector<CompiledLoop> coreBoundLoops(const Site &Hot,
                                         const UnitContext &Unit);

/// A pointer, or an iterator of a vector, a string or a span.
bool isFlatIterator(clang::QualType Type);

/// The definition that a call runs, if it is the user's own; else null.
const clang::FunctionDecl *ownCallee(const clang::Stmt *S);

/// That of a lambda or a function object, if there is just one; else null.
const clang::FunctionDecl *callOperatorOf(const clang::Expr &Callable);

/// What evaluating an expression of a function does, all by itself.
Effects effectsOf(const clang::Expr &E, const clang::FunctionDecl &Function,
                  const Variables &Vars, Vocabulary &Words);

/// Whether evaluating it twice is as good as once.
bool isRepeatable(const clang::Expr &E, const clang::FunctionDecl &Function);

class HotLoop {
public:
  HotLoop(const Site &Where, const UnitContext &Unit);

  /// Whether \p E has no effect, and gives the same throughout the loop.
  bool holdsStill(const clang::Expr *E) const;
  /// Whether none of the writes that the nest lists can reach a place.
  bool spares(const Place &Read) const;
  /// Whether no use of \p Var in \p Within can change it, except in \p Besides.
  bool onlyReads(const clang::VarDecl *Var, const clang::Stmt *Within,
                 const clang::Stmt *Besides = nullptr) const;
  /// Whether each iteration gets to \p S, unless the program fails.
  bool alwaysRuns(const clang::Stmt *S) const;
  /// A `break` or `continue` of this very loop; else null.
  const clang::Stmt *jump(clang::Stmt::StmtClass Kind) const;

  /// Puts statements that declare \p Names in the loop's place, in a block of
  /// their own if the names could meet others.
  void replace(NestEdit &Change, llvm::StringRef Code,
               llvm::ArrayRef<std::string> Names) const;

  const Site &Where;
  const clang::ASTContext &AST;
  const Variables Vars;
  const LoopNest Nest;
  const clang::ParentMap Parents;

private:
  bool isFrozen(const clang::VarDecl *Var) const;
  /// Whether the nest lists all that the loop writes.
  bool areWritesKnown() const;
};

} // namespace tma::arithmetic
