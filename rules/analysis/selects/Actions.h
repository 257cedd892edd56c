// From the statements that branch to their actions.
#pragma once

#include "rules/advice/Finding.h"
#include "rules/analysis/selects/Paths.h"

namespace tma::selects {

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
