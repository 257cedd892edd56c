// The LLVM programs that turn addresses into profiles, and that apply them.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace tma {

/// Finds llvm-bolt, perf2bolt or llvm-profgen. The error names the package.
llvm::Expected<std::string> findLlvmTool(llvm::StringRef Name);

struct Conversion {
  llvm::StringRef Tool;
  std::vector<std::string> Arguments;
  /// The options that a path is appended to, such as "--output=".
  llvm::StringRef InputOption, OutputOption;
};

/// Runs the tool on a file that holds Input, and returns the file it writes.
llvm::Expected<std::string> convert(const Conversion &How,
                                    llvm::StringRef Input);

} // namespace tma
