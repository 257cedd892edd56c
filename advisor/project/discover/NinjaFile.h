#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace tma {

struct NinjaStep {
  std::vector<std::string> Outputs;
  /// With a response file's contents in the place of its name.
  std::string Command;
};

/// The build statements of the file \p Name in \p Directory.
std::vector<NinjaStep> readNinjaFile(llvm::StringRef Directory,
                                     llvm::StringRef Name = "build.ninja");

} // namespace tma
