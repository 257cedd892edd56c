// The parts of a snippet that depend on the record's fields.
#pragma once

#include "rules/analysis/columns/Writer.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace tma::analysis::columns {

/// Whether the stand-in for `T &` derives from that for `const T &`, as it does
/// to share the const member functions.
bool refsAreRelated(const Writer &Out);

/// What the word `$Name` stands for in a snippet of \p Owner. The result may
/// hold more such words.
std::string fill(llvm::StringRef Name, Part Owner, Writer &Out);

} // namespace tma::analysis::columns
