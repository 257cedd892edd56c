// Paths and files, as the rest of this folder asks about them.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <string>
#include <vector>

namespace tma {

template <typename... Values>
llvm::Error failure(const char *Format, Values &&...Arguments) {
  return llvm::createStringError(
      llvm::formatv(Format, std::forward<Values>(Arguments)...).str());
}

/// \p Path if it is absolute, else \p Path within \p Directory.
std::string joinPath(llvm::StringRef Directory, llvm::StringRef Path);

/// Absolute and without dots; also without symbolic links if it exists.
std::string canonicalPath(llvm::StringRef Path);
std::string canonicalPath(llvm::StringRef Directory, llvm::StringRef Path);

std::string parentOf(llvm::StringRef Path);

/// \p Path, its parent, and so on, without the root of the file system.
std::vector<std::string> pathAndAncestors(llvm::StringRef Path);

/// Whether \p Path is \p Directory or below it, going by the text.
bool isWithin(llvm::StringRef Path, llvm::StringRef Directory);

/// The deepest of \p Directory and those above it that holds \p Path.
std::string commonDirectory(std::string Directory, llvm::StringRef Path);

/// What follows \p Directory in a path that is within it.
std::string relativeTo(llvm::StringRef Path, llvm::StringRef Directory);

/// Whether \p Directory holds something called \p Name.
bool holds(llvm::StringRef Directory, llvm::StringRef Name);

/// Sorted; none if the directory cannot be read.
std::vector<std::string> namesIn(llvm::StringRef Directory);

/// Empty unless it is a regular file that can be read.
std::string contentsOf(llvm::StringRef Path);

/// The epoch if there is no such file.
llvm::sys::TimePoint<> modifiedAt(llvm::StringRef Path);

} // namespace tma
