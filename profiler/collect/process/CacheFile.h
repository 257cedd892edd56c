// Files in the user's cache. Any of them may be missing, damaged, unwritable or
// being written by another run, and none of that is an error.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

#include <optional>
#include <string>

namespace tma {

/// Empty if the user has no home.
std::string cachePath(const llvm::Twine &Name);

/// What writeCacheFile() was given, if the format is the same and the file is
/// whole.
std::optional<std::string> readCacheFile(const std::string &Path,
                                         llvm::StringRef Format);
void writeCacheFile(const std::string &Path, llvm::StringRef Format,
                    llvm::StringRef Body);

} // namespace tma
