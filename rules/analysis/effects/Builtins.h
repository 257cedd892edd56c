#pragma once

#include "clang/AST/Decl.h"

namespace tma::analysis {

/// Whether a function without a body here, such as sqrt, does nothing that its
/// caller could tell but compute a result from its arguments.
bool onlyComputes(const clang::FunctionDecl &Callee,
                  const clang::FunctionDecl &Caller);

} // namespace tma::analysis
