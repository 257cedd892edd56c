// Which translation units are worth parsing.
#pragma once

#include "advisor/project/Project.h"

#include <set>

namespace tma {

struct HotUnits {
  /// Hottest first.
  std::vector<std::string> MainFiles;
  /// A sentence for each way in which hot files are no longer what was
  /// compiled.
  std::vector<std::string> Warnings;
  /// Of all hot files and of the units that have their code, changed or not.
  std::set<std::string> Paths;
};

/// The units with user code that has \p MinShare of the samples, counting the
/// time of its callees, in a file that is still as it was. Paths below
/// \p Directory are relative to it in the warnings.
HotUnits findHotUnits(const Profile &P, double MinShare,
                      const FileContents &Overrides, llvm::StringRef Directory);

/// The main files of the units that have the hottest line of \p File, first the
/// one in which that is hottest.
std::vector<std::string> unitsOfHottestLine(const Profile &P,
                                            llvm::StringRef File);

} // namespace tma
