// Where earlier processes and runs were seen to execute each binary. A large
// program has far more code than can be translated in a short run, and this
// says which of it is worth the time. These are only hints: what is translated
// is always read from the process, and runs only if the program jumps there.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseSet.h"

#include <map>
#include <string>
#include <vector>

namespace tma {

class KnownCode {
public:
  static constexpr size_t MostBlocks = 96 << 10;
  static constexpr size_t MostBinaries = 128;

  /// Offsets in one file. The hotter a block, the sooner it tends to be seen,
  /// so their order is a ranking.
  class Blocks {
  public:
    llvm::ArrayRef<uint32_t> offsets() const { return Offsets; }
    void add(uint64_t Offset);

  private:
    friend KnownCode;
    std::vector<uint32_t> Offsets;
    llvm::DenseSet<uint32_t> Members;
    size_t Stored = 0;
  };

  /// If Folder is empty, nothing outlasts this object.
  explicit KnownCode(std::string Folder) : Folder(std::move(Folder)) {}

  /// Binary is a MappedFile::identity().
  Blocks &of(const std::string &Binary);
  /// Adds what is new to the folder. Of two runs that do so at the same moment,
  /// one may lose its additions.
  void store();

private:
  void load(const std::string &Binary, Blocks &Into) const;
  void evictOldest() const;

  std::string Folder;
  std::map<std::string, Blocks> Binaries;
};

} // namespace tma
