// The text of each member and function that may be generated.
//
// In a snippet, a line with `@` is repeated with the name of each column, and
// `#` is the first column. Words that start with `$` are filled in: `$T` is the
// record, `$Ref` and its like are the new types, `$Self` is the one that is
// being defined and `$Deref` what it yields, `$Fn_get` is a free function, and
// `$n` is a local's name. For the others, see Definitions.cpp.
// clang-format does the layout.
#pragma once

#include "rules/analysis/columns/Layout.h"

namespace tma::analysis::columns {

struct Snippet {
  std::vector<Part> Owners;
  llvm::StringRef Name;
  llvm::StringRef Text;
  /// The members that it calls, with commas between: its owner's, or those of
  /// another type, as in "Ptr +".
  llvm::StringRef Uses;
};

/// In the order in which they are written out.
llvm::ArrayRef<Snippet> snippets();

} // namespace tma::analysis::columns
