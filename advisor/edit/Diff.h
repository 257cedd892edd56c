// The difference between two texts, line by line.
#pragma once

#include "advisor/edit/Edits.h"

namespace tma {

struct DiffLine {
  char Mark = ' '; ///< ' ' if kept, '-' if removed, '+' if added.
  /// With its line end, if it has one. Points into one of the compared texts.
  llvm::StringRef Text;
};

struct Hunk {
  /// The lines that precede it in each text.
  size_t SkippedBefore = 0;
  size_t SkippedAfter = 0;
  std::vector<DiffLine> Lines;

  /// "@@ -12,5 +12,6 @@"
  std::string header() const;
};

/// The fewest removed and added lines that turn one text into the other, each
/// run of them with \p Context kept lines on either side. The work grows as
/// the square of their number, so if there would be more than \p Most, all
/// lines count as changed.
std::vector<Hunk> diffLines(llvm::StringRef Before, llvm::StringRef After,
                            size_t Context, size_t Most = SIZE_MAX);

/// A patch that `git apply` and `patch -p1` take in the directory \p Root,
/// which is absolute.
std::string unifiedDiff(llvm::ArrayRef<FileChange> Changes,
                        llvm::StringRef Root);

} // namespace tma
