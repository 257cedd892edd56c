// Branching code as one list of actions, each with a tree that says what it
// does on each path.
//
//   if (c) { x = a; n++; }        test c
//   else x = b;                   x  = c ? a : b
//                                 n += c ? 1 : nothing
//
// The actions of two arms never both happen, so their lists may be shuffled
// into each other in any way that keeps the order of each. That is how the
// assignments to `x` come to be one, whatever the arms' other statements alias.
#pragma once

#include "rules/analysis/selects/Changes.h"

namespace tma::selects {

/// A condition, or the labels of one arm of a switch.
struct Test {
  const Expr *Condition;
  llvm::SmallVector<const clang::CaseStmt *, 2> Cases;
};

struct Node;
/// Null where nothing happens.
using Tree = std::shared_ptr<const Node>;

struct Node {
  /// Absent in a leaf.
  std::optional<Test> Asks;
  Tree Then, Else;

  const Stmt *Source = nullptr;
  const Expr *Target = nullptr;
  /// Null for a step of one.
  const Expr *Value = nullptr;
};

Tree leaf(const Stmt *Source, const Expr *Target = nullptr,
          const Expr *Value = nullptr);
Tree fork(const Test &Asks, Tree Then, Tree Else);
std::vector<const Node *> leavesOf(const Tree &T);
/// \p T with each leaf replaced.
Tree grafted(const Tree &T, llvm::function_ref<Tree(const Tree &)> Replace);

struct Action {
  enum ActionKind {
    Ask,     ///< Evaluates the Value for later tests.
    Declare, ///< The variable that the Source declares.
    Assign,
    Swap,   ///< The Target and the Value.
    Append, ///< To the Target, what the Source's arguments make.
    Keep,   ///< The Source stays as it is, behind one test.
    Finish, ///< The Source stays, but for the choices in its expressions.
    Return,
  };
  ActionKind Kind;
  Tree Paths;
  clang::BinaryOperatorKind Op = clang::BO_Assign;
};

using Actions = std::vector<Action>;

/// One list for both arms, with as much in common as their orders allow.
Actions merged(const Test &Asks, const Actions &Then, const Actions &Else,
               const Surroundings &Around);

} // namespace tma::selects
