#pragma once

#include "llvm/ADT/StringMap.h"

#include <map>
#include <string>
#include <vector>

namespace tma {

/// Finds the files of a tree that has moved since it was built, or whose paths
/// the compiler was told to record as something else.
class Locator {
public:
  /// The tree is looked for in the \p Hints and the directories above them.
  explicit Locator(llvm::ArrayRef<std::string> Hints);

  /// If a source file is not where it was, works out which directory moved.
  void search(llvm::StringRef RecordedFile);

  /// Canonical. It does not exist if no known move explains it.
  std::string locate(llvm::StringRef Recorded) const;

  /// Old directory to new. The old one is empty for relative paths.
  const std::map<std::string, std::string> &moves() const { return Moves; }

private:
  std::vector<std::string> Candidates;
  std::map<std::string, std::string> Moves;
};

} // namespace tma
