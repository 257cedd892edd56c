// Finds the files that debug info names. Their paths may be relative, rewritten
// by -ffile-prefix-map, or those of a tree that has since moved. In each case
// the end of the path is still right, and the tree is usually near the binary.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace tma {

class SourceLocator {
public:
  /// Searches in and above these directories, in this order.
  explicit SourceLocator(std::initializer_list<llvm::StringRef> Near);

  /// The file's real path or, if it is not found, the tidied name.
  std::string locate(llvm::StringRef Named) const;

  /// Where the compiler's directory is now, given a file that it compiled.
  std::string locateDirectory(llvm::StringRef Directory,
                              llvm::StringRef NamedFile) const;

private:
  /// A path that began with Old now begins with New.
  struct Move {
    llvm::StringRef Old;
    llvm::StringRef New;
    std::string apply(llvm::StringRef Path) const;
  };
  Move findMove(llvm::StringRef Named) const;

  std::vector<std::string> Roots;
};

} // namespace tma
