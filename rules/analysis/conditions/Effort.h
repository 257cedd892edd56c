// What it takes to evaluate a condition, and whether that can be left out.
#pragma once

#include "rules/advice/Finding.h"

#include "clang/AST/Expr.h"

namespace tma::conditions {

/// A few comparisons with constants, and no call.
constexpr double CheapCycles = 3;

struct Effort {
  /// A rough guess, in cycles.
  double Cycles = 0;
  /// The first thing that it may do besides yielding a value.
  std::optional<Note> Effect;
  /// There is more to that than a call, with inputs only, of unseen code.
  bool IsEffectMeant = false;
};

/// Follows calls into the user's functions, which may have loops and change
/// variables of their own. What is not known to be harmless is an effect.
Effort effortOf(const clang::Expr &Condition,
                const clang::FunctionDecl &Function);

/// The body that a call is sure to run, if this unit has it.
const clang::FunctionDecl *definitionCalledBy(const clang::CallExpr &Call);

} // namespace tma::conditions
