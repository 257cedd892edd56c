// The user's sources as verification sees them: each read once from disk, with
// the edits of a version on top.
#pragma once

#include "advisor/edit/Edits.h"
#include "advisor/project/Project.h"

namespace tma {

class Sources {
public:
  /// \p Base with a fix made to it, in the style of each file.
  llvm::Expected<FileContents> edit(const FileContents &Base, const Fix &F);

  /// A fix for the original files, moved to where its lines are in \p Base.
  /// Nothing if \p Base has changed any of \p F's code or edits.
  std::optional<Finding> carryOver(Finding F, const FileContents &Base) const;

  /// From the originals to \p Edited, which came from edit().
  std::vector<FileChange> changesTo(const FileContents &Edited) const;

  /// Remembers a file as it is now, unless it is known already.
  llvm::Expected<std::string> original(llvm::StringRef Path);

private:
  FileContents Originals;
};

} // namespace tma
