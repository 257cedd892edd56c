#pragma once

#include "llvm/ADT/StringRef.h"

namespace tma {

/// True the first time that any compiler or linter of one build asks about
/// \p Topic. Outside a build, the first time in this process.
bool isNews(llvm::StringRef Topic);

} // namespace tma
