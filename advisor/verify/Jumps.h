// A compiler may make a branch of code that was written to have none.
#pragma once

#include "advisor/edit/Edits.h"
#include "advisor/project/Rebuild.h"

namespace tma {

/// Looks in the machine code of \p Build for jumps from the lines that \p
/// Changes add, other than lines that spell one. Says what it found as a
/// clause; nothing if the debug info does not have those lines.
std::string describeJumps(const Variant &Build,
                          llvm::ArrayRef<FileChange> Changes);

} // namespace tma
