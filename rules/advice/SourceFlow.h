// The order in which the pieces of a function's text may run, at the grain at
// which debug info names them.
//
// Clang's CFG does not serve: it computes `!(a && b)`, `return a && b` and any
// condition with a temporary as a value, where an optimiser makes branches.
#pragma once

#include "rules/advice/TextSpan.h"

#include "clang/AST/Expr.h"

#include <deque>

namespace tma {

/// Without parentheses, implicit conversions and __builtin_expect.
const clang::Expr *coreOf(const clang::Expr *Condition);

/// Whether all of it comes from one use of a macro, and so has one position.
bool isOneMacro(const clang::Stmt &S, const clang::SourceManager &SM);

class SourceFlow {
public:
  struct Node {
    /// A simple statement or a test. Null where ways merely meet.
    const clang::Stmt *Text = nullptr;
    /// For a test, the `if`, loop, `switch`, `?:`, `&&` or `||` that it serves.
    const clang::Stmt *Decision = nullptr;
    /// For a test but that of a switch: if it holds, and if not.
    llvm::SmallVector<const Node *, 2> Next;
    std::optional<TextSpan> Span;

    bool isCondition() const {
      return Decision && !llvm::isa<clang::SwitchStmt>(Decision);
    }
  };

  SourceFlow(const clang::FunctionDecl &Function, TextSpans &Spans);

  const std::deque<Node> &nodes() const { return Nodes; }
  const Node *exit() const { return &Nodes.front(); }
  /// The first node of a statement or condition; null if it has none.
  const Node *entryOf(const clang::Stmt *S) const { return Entries.lookup(S); }
  /// The node of a condition that has no `&&`, `||` or `!` at its top.
  const Node *testOf(const clang::Expr *E) const { return Tests.lookup(E); }

  /// Nothing for a position that is in another function, such as a lambda.
  /// Null for one that belongs to no node, such as that of a brace.
  std::optional<const Node *> nodeAt(const Frame &At) const;

private:
  class Builder;
  struct Region {
    TextSpan Span;
    std::optional<const Node *> Owner;
  };

  std::deque<Node> Nodes;
  /// Inner ones before those around them.
  std::vector<Region> Regions;
  llvm::DenseMap<const clang::Stmt *, const Node *> Entries, Tests;
};

} // namespace tma
