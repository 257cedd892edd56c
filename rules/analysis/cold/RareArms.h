// The `if` statements of a unit that nearly always go one way.
#pragma once

#include "rules/advice/Branches.h"

namespace tma::cold {

struct RareArm {
  const clang::IfStmt *If;
  const clang::FunctionDecl *Function;
  Outcomes Went;
  /// The usual way takes a jump, as it must to get around the rare one.
  bool IsInTheWay;

  bool isThen() const { return Went.odds() < 0.5; }
  /// Null if the rare way is a missing `else`.
  const clang::Stmt *arm() const {
    return isThen() ? If->getThen() : If->getElse();
  }
};

/// One hint or one cold path is too little to measure, so a file's are one
/// finding.
struct RareArms {
  /// One for each piece of text, the most often passed first.
  std::vector<RareArm> Arms;
  /// Of all samples, those in the functions with the arms.
  double Share = 0;

  Site site() const {
    return {Arms.front().If, Arms.front().Function, {}, {}, {Share}};
  }
  /// "holds in 0 of 1,200 traced runs", on the first few conditions.
  std::vector<Note> notes(const clang::ASTContext &AST) const;
};

/// By file. Empty unless the program is frontend bound.
std::vector<RareArms>
findRareArms(const UnitContext &Unit,
             llvm::function_ref<bool(const RareArm &)> IsWanted);

} // namespace tma::cold
