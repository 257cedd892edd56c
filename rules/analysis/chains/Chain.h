// Tests that are made one after another until one of them settles the matter.
#pragma once

#include "clang/AST/Expr.h"
#include "clang/AST/ParentMap.h"

namespace tma::chains {

struct Link {
  const clang::Expr *Condition;
  /// What it leads to; null for an operand of `&&` or `||`.
  const clang::Stmt *Arm = nullptr;
  const clang::IfStmt *If = nullptr;
  /// It settles the chain if the condition fails, and then takes the place of
  /// the chain's default: see withDefaultAsLink().
  bool IsInverted = false;
};

struct Chain {
  enum class Form {
    /// Joined by `else`, or in a row with arms that never end normally.
    Ifs,
    /// a ? x : b ? y : z
    Choices,
    And,
    Or
  };
  Form Kind;
  /// At least two.
  std::vector<Link> Links;
  /// What follows the last `else` or `:`, if there is one.
  const clang::Stmt *Otherwise = nullptr;
  /// Without that, the statement after a row whose arms never end normally.
  const clang::Stmt *Following = nullptr;

  bool hasArms() const { return Kind == Form::Ifs || Kind == Form::Choices; }
  bool settlesByFailing(const Link &Test) const {
    return Kind == Form::And || Test.IsInverted;
  }
  clang::SourceRange range() const;
};

/// Whether chainAt() may find anything there.
bool mayStartChain(const clang::Stmt &S);

/// Nothing unless \p Head is the start of a chain.
std::optional<Chain> chainAt(const clang::Stmt &Head,
                             const clang::ParentMap &Parents);

/// The same chain with its last comparison turned around, so that its default
/// is a link that can move. Nothing unless it is a chain of `if`s with one.
std::optional<Chain> withDefaultAsLink(Chain Tests);

/// The condition, if it is a `<`, `<=`, `>` or `>=` outside macros.
const clang::BinaryOperator *boundOf(const Link &Test);

} // namespace tma::chains
