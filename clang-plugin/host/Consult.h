// All that the clang-tidy module and the compiler plugin have in common.
#pragma once

#include "clang-plugin/engine/Engine.h"

#include "llvm/Support/Error.h"

namespace tma {

/// Loads it from beside the library that calls.
llvm::Expected<const Engine *> loadEngine();

/// The warnings for a parsed unit, and those remarks that this build has not
/// heard yet. The AST stays untouched. \p Profile is what the user named, if
/// anything; see profileFor().
Answer consult(clang::ASTContext &AST, llvm::StringRef Profile,
               const Options &Opts);

} // namespace tma
