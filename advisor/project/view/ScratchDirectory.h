#pragma once

#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <sys/types.h>

namespace tma {

/// A private temporary directory that is removed even if this process is
/// killed: a janitor process waits for a socket to close, then removes it.
class ScratchDirectory {
public:
  static llvm::Expected<std::unique_ptr<ScratchDirectory>> create();
  ScratchDirectory(const ScratchDirectory &) = delete;
  ScratchDirectory &operator=(const ScratchDirectory &) = delete;
  ~ScratchDirectory();

  /// Without symbolic links.
  const std::string &path() const { return Path; }

private:
  ScratchDirectory() = default;
  std::string Path;
  int Lifeline = -1;
  pid_t Janitor = -1;
};

} // namespace tma
