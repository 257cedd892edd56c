// Comparisons of two builds of a binary.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace tma {

/// Whether they load the same code and data. Debug info, the build id and the
/// values of `__DATE__` and `__TIME__` do not count.
bool loadTheSame(llvm::StringRef A, llvm::StringRef B);

/// The share of the functions and variables of \p Original that have the same
/// size in \p Copy. Compiler flags change it, and linker flags hardly do.
double resemblance(llvm::StringRef Original, llvm::StringRef Copy);

} // namespace tma
