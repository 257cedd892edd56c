// Fills a profile's lists of functions, files and units, each entry once.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/MD5.h"

namespace tma {

/// What a binary tells of the version of a file that it was built from.
struct BuiltFrom {
  std::optional<llvm::MD5::MD5Result> Checksum;
  llvm::sys::TimePoint<> NotAfter;
};

class SourceTables {
public:
  explicit SourceTables(Profile &P) : P(P) {}

  uint32_t addFunction(llvm::StringRef Name);
  /// Reads the file, to hash it and to see whether it has changed.
  uint32_t addFile(llvm::StringRef Path, const BuiltFrom &Built);
  uint32_t addUnit(Unit U);

  bool isUserFile(uint32_t File) const {
    return File != NoIndex && Files[File].IsUsers;
  }

private:
  struct FileState {
    bool IsUsers = false;
    llvm::MD5::MD5Result Checksum{};
    llvm::sys::TimePoint<> Modified;
  };
  void readFile(llvm::StringRef Path);

  Profile &P;
  std::vector<FileState> Files;
  llvm::StringMap<uint32_t> FunctionIndices;
  llvm::StringMap<uint32_t> FileIndices;
};

} // namespace tma
