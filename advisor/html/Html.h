// The report as one web page that needs no other file. docs/html.md describes
// it.
#pragma once

#include "advisor/annotate/Annotator.h"

namespace tma {

/// \p R must be the report on \p P. \p Binaries are as in AnnotateOptions.
void writeHtml(const Report &R, const Profile &P,
               llvm::ArrayRef<std::string> Binaries, llvm::raw_ostream &Out);

} // namespace tma
