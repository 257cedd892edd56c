// A profile from what perf recorded, perhaps on another machine.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/Support/Error.h"

namespace tma {

struct ImportOptions {
  /// Each is a perf.data or the output of `perf stat`; "-" is standard input.
  std::vector<std::string> Files;
  /// Executables and libraries, or folders of them, that are no longer where
  /// they were recorded.
  std::vector<std::string> Binaries;
};

/// One profile of all the files. It runs nothing.
llvm::Expected<Profile> importRecordings(const ImportOptions &Options);

} // namespace tma
