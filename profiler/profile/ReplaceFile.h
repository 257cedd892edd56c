#pragma once

#include "llvm/ADT/StringRef.h"

#include <system_error>

namespace tma {

/// Replaces the file at \p Path in one step, so that a reader sees the old one
/// or the new. A device or a pipe is written to instead. The umask applies to
/// \p Mode.
std::error_code replaceFile(llvm::StringRef Path, llvm::StringRef Bytes,
                            unsigned Mode = 0600);

} // namespace tma
