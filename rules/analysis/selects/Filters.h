// The library's filters, whose branch is not in the user's text.
#pragma once

#include "rules/analysis/selects/Flatten.h"

namespace tma::selects {

/// Whether it calls std::copy_if or std::remove_if.
bool isFilter(const clang::Stmt &S);

/// Has the call go to a function that takes no branch on the test's outcome.
Flattened flattenFilter(const clang::CallExpr &Filter,
                        const clang::FunctionDecl &Caller);

} // namespace tma::selects
