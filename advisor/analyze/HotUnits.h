// Which translation units are worth parsing.
#pragma once

#include "advisor/project/Project.h"

namespace tma {

struct HotUnits {
  /// Hottest first.
  std::vector<std::string> MainFiles;
  /// A sentence for each way in which hot files are no longer what was
  /// compiled.
  std::vector<std::string> Warnings;
};

/// The units with user code that has \p MinShare of the samples, counting the
/// time of its callees, in a file that is still as it was. Paths below
/// \p Directory are relative to it in the warnings.
HotUnits findHotUnits(const Profile &P, double MinShare,
                      const FileContents &Overrides, llvm::StringRef Directory);

} // namespace tma
