#include "rules/analysis/effects/Exits.h"

#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace tma::analysis {

bool leaves(const Stmt *S) {
  if (const auto *Block = dyn_cast_or_null<CompoundStmt>(S))
    return !Block->body_empty() && leaves(Block->body_back());
  if (const auto *Attributed = dyn_cast_or_null<AttributedStmt>(S))
    return leaves(Attributed->getSubStmt());
  if (const auto *If = dyn_cast_or_null<IfStmt>(S))
    return leaves(If->getThen()) && leaves(If->getElse());
  if (const auto *E = dyn_cast_or_null<Expr>(S)) {
    const auto *Call = dyn_cast<CallExpr>(E->IgnoreParenCasts());
    return isa<CXXThrowExpr>(E->IgnoreParenCasts()) ||
           (Call && Call->getDirectCallee() &&
            Call->getDirectCallee()->isNoReturn());
  }
  return isa_and_nonnull<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(S);
}

} // namespace tma::analysis
