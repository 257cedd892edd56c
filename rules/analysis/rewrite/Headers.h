// Loop headers with new bounds.
#pragma once

#include "rules/analysis/rewrite/Speller.h"

namespace tma::analysis {

/// The header of a `for` loop with another start and another test.
std::string headerWith(const CountedLoop &Loop, llvm::StringRef Start,
                       llvm::StringRef Test, const SourceText &Text,
                       const Speller &Spell);

llvm::Expected<std::string> headerFor(const CountedLoop &Loop,
                                      const Conjunction &Bounds,
                                      const LoopNest &Nest,
                                      const SourceText &Text, Speller &Spell);

llvm::Error refuseMacro(const LoopNest &Nest, const clang::Stmt *At);

} // namespace tma::analysis
