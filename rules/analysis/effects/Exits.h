#pragma once

#include "clang/AST/Stmt.h"

namespace tma::analysis {

/// Whether control never gets past it.
bool leaves(const clang::Stmt *S);

} // namespace tma::analysis
