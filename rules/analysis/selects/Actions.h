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

#include "rules/advice/Finding.h"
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

/// Whether an arm runs so seldom that a branch to it is predicted.
using IsRare = std::function<bool(const Stmt &Arm, const Stmt &Decision)>;

/// How much of a statement, and of what follows it, is to lose its branches.
struct Shape {
  /// An arm that returns or continues has the rest of the block as its other.
  bool TakesRest = false;
  /// The arms of an `if` stay, behind one test of all its condition.
  bool KeepsArms = false;
  /// So many of the operands of its `a && b && c` go on guarding the others.
  size_t Guards = 0;
};

struct Region {
  /// Neighbours in one block.
  std::vector<const Stmt *> Statements;
  std::vector<const Expr *> Guards;
  std::vector<Action> Actions;
  /// The `++` and `--` within expressions that are actions of their own.
  std::vector<const Expr *> Steps;
  std::optional<Note> Obstacle;
};

/// The operands of `a && b && c`.
std::vector<const Expr *> conjunctsOf(const Expr *Condition);

/// \p Root is an `if`, a `switch`, or a simple statement with choices in it.
Region regionOf(const Stmt &Root, Shape Wanted, const Surroundings &Around,
                const IsRare &Rare);

} // namespace tma::selects
