// Where a project begins, and which files in it are its own.
#pragma once

#include "advisor/project/discover/BuildTree.h"

namespace tma {

class Ownership {
public:
  /// \p Main may be null.
  Ownership(const BinaryInfo *Main, const BuildTree &Tree);

  const std::string &root() const { return Root; }
  bool isOwn(llvm::StringRef File) const;

private:
  void widenToSources(const BinaryInfo &Main);
  bool isThirdParty(llvm::StringRef File, llvm::StringRef Top) const;
  bool isBuildOutput(llvm::StringRef File) const;

  std::string BuildDirectory;
  /// A directory that is certainly the project's, as are those above it.
  std::string Anchor;
  std::string Root;
};

/// The top of the repository that holds \p Directory; empty if there is none.
std::string repositoryAround(llvm::StringRef Directory);

} // namespace tma
