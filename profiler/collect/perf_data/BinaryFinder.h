// A perf.data names the files that ran, but does not hold them. They may have
// been moved or rebuilt since, or this may be another machine. To describe the
// samples by the wrong file would be worse than to leave them nameless, so a
// file must have the recorded build id wherever there is one.
#pragma once

#include "profiler/binary/ElfImage.h"

#include <map>

namespace tma::perf {

struct WantedBinary {
  std::string Path;
  /// In hex; empty if none was recorded.
  std::string BuildId;
  /// The perf.data, or "-".
  std::string Recording;
  bool IsFromAnotherHost = false;

  /// Not a library.
  bool isProgram() const;
};

struct FoundBinary {
  /// Null if there is no such file.
  std::shared_ptr<const ElfImage> Image;
  /// What the profile should call it.
  std::string Path;
  /// A sentence on why it is missing or in doubt; else empty.
  std::string Problem;
};

class BinaryFinder {
public:
  /// These files and folders are tried first.
  static llvm::Expected<BinaryFinder> create(llvm::ArrayRef<std::string> Given);

  FoundBinary find(const WantedBinary &Wanted);
  /// The given files that find() never returned.
  std::vector<std::string> unused() const;

private:
  struct GivenFile {
    std::shared_ptr<const ElfImage> Image;
    bool IsUsed = false;
  };
  GivenFile *amongGiven(const WantedBinary &Wanted);
  std::vector<std::string> namesakes(llvm::StringRef Folder,
                                     llvm::StringRef Path);

  std::vector<GivenFile> Files;
  std::vector<std::string> Folders;
  /// For each folder that was searched, its files by their names.
  std::map<std::string, std::multimap<std::string, std::string>> Listings;
};

} // namespace tma::perf
