// A line of source with carets under a part of it, as compilers show one.
#pragma once

#include "rules/advice/Finding.h"

#include "llvm/Support/raw_ostream.h"

namespace tma {

/// A line of source, printable and with its tabs expanded.
std::string displayedLine(llvm::StringRef Line, unsigned Columns = UINT_MAX);

/// A printable line, in three parts.
struct Excerpt {
  std::string Before, Marked, After;
};

/// The line of \p Source that \p Where names, with \p Length bytes from its
/// column marked. A long line is cut around them.
std::optional<Excerpt> excerptOf(llvm::StringRef Source,
                                 const SourcePosition &Where, unsigned Length);

/// Underlines the marked part. Writes nothing if there is no such line.
void writeExcerpt(llvm::raw_ostream &Out, llvm::StringRef Source,
                  const SourcePosition &Where, unsigned Length);

} // namespace tma
