#pragma once

#include "profiler/binary/SourceLocator.h"

#include <map>
#include <set>

namespace tma {

/// The directories that have moved since the build, or that the compiler was
/// told to record as something else. They are learnt from the units' main
/// files, and then hold for headers and for the paths in a build tree.
class Locator {
public:
  Locator(const SourceLocator &Search, const std::set<std::string> &MainFiles);

  /// Canonical if it exists.
  std::string locate(llvm::StringRef Recorded) const;

  /// Old directory to new. The old one is empty for relative paths.
  const std::map<std::string, std::string> &moves() const { return Moves; }

private:
  std::map<std::string, std::string> Moves;
};

} // namespace tma
