// Edits applied to text in memory. Nothing here writes a file.
#pragma once

#include "rules/advice/Finding.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace tma {

/// \p Text after the edits, whatever file they name. They may come in any
/// order; insertions at one offset keep theirs. Edits that overlap or reach
/// past the end are an error.
llvm::Expected<std::string> applyEdits(llvm::StringRef Text,
                                       llvm::ArrayRef<Edit> Edits);

/// Whether two sets of edits touch the same bytes or insert at the same place.
bool overlap(llvm::ArrayRef<Edit> A, llvm::ArrayRef<Edit> B);

/// The whole text of one file, before and after.
struct FileChange {
  std::string Path; ///< Absolute.
  std::string Before;
  std::string After;
};

/// The bytes of a file. The error names it.
llvm::Expected<std::string> readText(llvm::StringRef Path);

/// What the edits make of each file that they name, in the order of the paths.
llvm::Expected<std::vector<FileChange>> changesOf(
    llvm::ArrayRef<Edit> Edits,
    llvm::function_ref<llvm::Expected<std::string>(llvm::StringRef Path)> Read =
        readText);

} // namespace tma
