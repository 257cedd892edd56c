// Gives each accumulator of a loop several parts, which take the iterations in
// turn. An error is a Refusal.
#pragma once

#include "rules/analysis/arithmetic/Accumulators.h"

namespace tma::arithmetic {

/// Without \p Unrolls, the loop over the lanes is left to the vectoriser.
llvm::Expected<Fix> splitIntoLanes(const HotLoop &Loop,
                                   llvm::ArrayRef<Accumulator> All,
                                   unsigned Lanes, bool Unrolls);

/// What std::accumulate or std::inner_product computes, if it is such a call.
std::optional<Accumulator> foldIn(const clang::Stmt &S,
                                  const clang::ASTContext &AST);

llvm::Expected<Fix> splitFold(const Site &Where, const Accumulator &Folded,
                              unsigned Lanes);

} // namespace tma::arithmetic
