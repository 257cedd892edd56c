// Runs llvm-bolt.
#pragma once

#include "advisor/project/View.h"
#include "advisor/project/discover/CommandLine.h"
#include "profiler/export/Export.h"

namespace tma {

/// A version of the binary that is being optimised.
struct Draft {
  /// Holds the file, unless it is the user's.
  std::shared_ptr<const View> Keeper;
  /// Where this process can read it.
  std::string Path;
};

class Bolt {
public:
  /// \p Command is the user's `--bolt`, and may be empty.
  static llvm::Expected<Bolt> find(llvm::StringRef Command);

  /// \p Profile is what exportProfile() made for \p Input.
  llvm::Expected<Draft>
  run(const Draft &Input, const Exported &Profile,
      llvm::function_ref<void(llvm::StringRef)> Warn) const;

private:
  explicit Bolt(Words Command) : Command(std::move(Command)) {}
  Words Command;
};

} // namespace tma
