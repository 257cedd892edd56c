// The files that recordings mention. Each is looked for when a sample first
// falls in it, since a recording of the whole system maps thousands.
#pragma once

#include "profiler/collect/perf_data/BinaryFinder.h"
#include "profiler/collect/timer/Binaries.h"

namespace tma::perf {

class ImportedBinaries : public Binaries {
public:
  ImportedBinaries(ProfileBuilder &Builder, BinaryFinder Finder)
      : Binaries(Builder), Finder(std::move(Finder)) {}

  File &fileFor(const WantedBinary &Wanted);
  /// For an id that is told after the file was mapped, as in a pipe.
  void setBuildId(llvm::StringRef Path, llvm::StringRef BuildId);
  CodeAddress kernel();

  /// Puts first the program that has the most samples, and says which of the
  /// files that matter are missing.
  void finish(Profile &P) const;

private:
  struct Entry {
    WantedBinary Wanted;
    File Mapped;
    std::string Problem;
  };

  BinaryFinder Finder;
  /// By path and build id.
  std::map<std::pair<std::string, std::string>, Entry> Entries;
  File Kernel{.Path = "[kernel]", .Load = [](File &) {}};
};

} // namespace tma::perf
