// Definitions that an edit adds to the user's file.
#pragma once

#include "rules/analysis/rewrite/SourceText.h"

namespace tma::arithmetic {

/// Makes a definition known to the code of \p User, and gives its name: \p Stem
/// if that is free. One that the file has already is used again.
///
/// In \p Pattern, `@` is the name, `$(T)` a cast to T of the parentheses that
/// follow, and `INLINE` whatever a small function needs. Two spaces are one
/// level of indentation. \p Needs is another helper that it names.
std::string provide(llvm::StringRef Stem, llvm::StringRef Pattern,
                    const clang::FunctionDecl &User, std::vector<Edit> &Edits,
                    llvm::StringRef Needs = "");

/// "step" for `this->step_`, "size" for `v.size()`; else \p Otherwise.
std::string nameFor(const clang::Expr *E, llvm::StringRef Otherwise);

} // namespace tma::arithmetic
