// Replaces the text of one file, and nothing else about it.
#pragma once

#include "advisor/edit/Edits.h"

namespace tma {

/// Writes \p Contents and waits until it is on the disk.
llvm::Error writeDurably(const std::string &Path, llvm::StringRef Contents);
/// Waits until the renames and removals beside \p Path are on the disk.
void syncDirectoryOf(const std::string &Path);

/// Unless the file has stopped holding \p Old. \p Path is no symbolic link.
llvm::Error replaceText(const std::string &Path, llvm::StringRef Old,
                        llvm::StringRef New);

/// Whether \p Text is what replaceText() can leave of a file with several names
/// if it is cut short, in either direction.
bool isPartlyWritten(llvm::StringRef Text, const FileChange &Change);

/// Removes what an interrupted replaceText() left beside the file.
void removeDraftOf(const std::string &Path);

} // namespace tma
