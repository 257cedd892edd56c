// Reads output of any size in bounded memory.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <fstream>
#include <optional>
#include <string>

namespace tma {

/// What it returns is valid until the next call.
class OutputReader {
public:
  explicit OutputReader(const std::string &Path)
      : File(Path, std::ios::binary) {}

  /// With its end: LF, CRLF, or the lone CR of a progress bar. A line of more
  /// than a megabyte comes in pieces.
  std::optional<llvm::StringRef> line();
  /// The next bytes; equally many for files of one size. Empty at the end.
  llvm::StringRef block();

private:
  bool refill();

  std::ifstream File;
  std::string Buffer;
  size_t Consumed = 0;
};

} // namespace tma
