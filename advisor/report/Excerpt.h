// A line of source with carets under a part of it, as compilers show one.
#pragma once

#include "rules/advice/Finding.h"

#include "llvm/Support/raw_ostream.h"

namespace tma {

/// Shows the line of \p Source that \p Where names, and underlines \p Length
/// bytes from its column. A long line is cut around them. Writes nothing if
/// there is no such line.
void writeExcerpt(llvm::raw_ostream &Out, llvm::StringRef Source,
                  const SourcePosition &Where, unsigned Length);

} // namespace tma
