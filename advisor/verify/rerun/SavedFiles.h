// The files that a run changes, as they were before it.
#pragma once

#include "advisor/project/View.h"
#include "advisor/project/view/ScratchDirectory.h"
#include "advisor/verify/rerun/FileCalls.h"

#include <filesystem>
#include <map>

namespace tma {

class SavedFiles {
public:
  explicit SavedFiles(std::unique_ptr<ScratchDirectory> Store)
      : Store(std::move(Store)) {}

  /// Call it before \p Call takes effect. An error says why no rerun can start
  /// from the same state.
  llvm::Error saveBefore(const FileCall &Call);

  /// Takes back in \p Files what the run did.
  llvm::Error restore(View &Files) const;

  /// Where the earlier contents of a file are, if the run may have changed it.
  std::optional<std::string> earlier(const std::string &Path) const;
  /// Whether the run added to the end of an existing file, such as a log.
  bool appendedTo(const std::string &Path) const;

private:
  llvm::Error saveBefore(const FileCall &Call, const FileUse &File);
  llvm::Error save(const std::filesystem::path &Path, bool Appended = false);
  bool covers(std::filesystem::path Path) const;

  struct Entry {
    /// Absent if nothing was there.
    std::optional<std::string> Copy;
    bool Appended = false;
  };
  /// A directory is here with all that it held, and precedes it.
  std::map<std::string, Entry> Entries;
  std::unique_ptr<ScratchDirectory> Store;
  uint64_t Bytes = 0;
};

} // namespace tma
