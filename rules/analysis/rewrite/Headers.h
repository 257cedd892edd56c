// Loop headers with new bounds.
#pragma once

#include "rules/analysis/rewrite/Speller.h"

namespace tma::analysis {

/// The header of a `for` loop with another start and another test. With
/// \p Declares, it declares its counter even if the old one did not.
std::string headerWith(const CountedLoop &Loop, llvm::StringRef Start,
                       llvm::StringRef Test, const SourceText &Text,
                       const Speller &Spell, bool Declares = false);

/// The bounds of a loop that moves by one, as a header needs them.
struct Course {
  Polynomial Start;
  Conjunction Limits;
};
Course courseOf(const CountedLoop &Loop, const Conjunction &Bounds,
                SymbolTable &Symbols);
std::string testOf(const Conjunction &Limits, const Symbol *Counter,
                   Speller &Spell);

llvm::Expected<std::string> headerFor(const CountedLoop &Loop,
                                      const Conjunction &Bounds,
                                      const LoopNest &Nest,
                                      const SourceText &Text, Speller &Spell);

llvm::Error refuseMacro(const LoopNest &Nest, const clang::Stmt *At);

} // namespace tma::analysis
