// From the paths and offsets of findings back to a host's source locations.
#pragma once

#include "rules/advice/Finding.h"

#include "clang/Basic/Diagnostic.h"
#include "llvm/ADT/ArrayRef.h"

namespace tma {

/// Invalid if the file is no part of the translation unit.
clang::SourceLocation startOf(llvm::StringRef File,
                              const clang::SourceManager &SM);

struct PlacedNote {
  clang::SourceLocation Where;
  /// What to underline, if anything.
  std::vector<clang::CharSourceRange> Ranges;
  std::string Message;
};

/// A note about a file outside the unit is put \p Otherwise, and names its
/// place.
PlacedNote place(const Note &N, clang::SourceLocation Otherwise,
                 const clang::SourceManager &SM);

std::vector<clang::FixItHint> hintsOf(llvm::ArrayRef<Edit> Edits,
                                      const clang::SourceManager &SM);

} // namespace tma
