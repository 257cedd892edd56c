// Writes changes to the user's sources: all of them, or none.
#pragma once

#include "advisor/edit/Edits.h"

namespace tma {

/// Writes nothing unless every file still holds its Before text. \p Root is the
/// project's root and \p StateDirectory its `.tma`, which must exist. Returns
/// the path of a patch that undoes the change when applied in \p Root.
llvm::Expected<std::string> applyChanges(llvm::ArrayRef<FileChange> Changes,
                                         llvm::StringRef Root,
                                         llvm::StringRef StateDirectory);

/// Finishes or undoes a change that was cut short. Returns a sentence on what
/// it did, which is empty if there was nothing to do.
llvm::Expected<std::string> recoverChanges(llvm::StringRef StateDirectory);

} // namespace tma
