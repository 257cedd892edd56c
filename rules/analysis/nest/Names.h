// Which variables the text of a nest names. Text is what moves, so this counts
// apart from the values that the names stand for.
#pragma once

#include "rules/analysis/nest/Schedule.h"

namespace tma::analysis {

using VarSet = llvm::SmallPtrSet<const clang::VarDecl *, 8>;

VarSet namedIn(const clang::Stmt *S);
VarSet namedInHeader(const Node &Loop);
/// The variables whose value the node shares with the code around it.
VarSet sharedBy(const Node &N);
/// With a null for each declaration of something else.
std::vector<const clang::VarDecl *> declaredBy(const clang::Stmt *S);

/// Code moves in and out of scopes, so each name must mean one thing.
llvm::Error checkNames(const LoopNest &Nest, const LoopSet &Crossed);

} // namespace tma::analysis
