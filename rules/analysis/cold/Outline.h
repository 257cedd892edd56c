// Moves cold code out of the functions that are hot.
#pragma once

#include "rules/analysis/cold/RareArms.h"

namespace tma::cold {

/// Whether the compiler can tell for itself that this seldom runs.
bool isKnownToBeCold(const clang::Stmt *Arm);

/// Marks as cold the functions that only these arms call, and makes a cold
/// function of each large arm that is left. Drops the arms that get neither.
std::vector<Edit> outline(std::vector<RareArm> &Arms,
                          const clang::ASTContext &AST);

} // namespace tma::cold
