// The names in the code that an edit writes, and changes on top of changes.
#pragma once

#include "rules/advice/Site.h"
#include "rules/analysis/rewrite/SourceText.h"

#include "llvm/ADT/StringSet.h"

namespace tma::analysis {

/// A name for a new variable in the function that hides nothing.
std::string unusedName(llvm::StringRef Stem, const Site &In, SourceText &Text);

/// Those that are not members.
llvm::StringSet<> namesIn(const std::string &Code,
                          const clang::LangOptions &Language);

/// Adds a change in place of those that lie within it.
void replace(Touchups &Changes, const Edit &New);

} // namespace tma::analysis
