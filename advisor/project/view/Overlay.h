// The files of a view. A path that the view has changed is *owned*: what is at
// that path under the scratch directory, or that nothing is, is the truth about
// it and everything below it. Any other path is looked up in the layer beneath,
// which is another overlay or the real file system.
//
// A directory that is not owned but has owned entries is *mixed*. To be listed,
// it gets an empty stand-in for each of its other entries. Those are never
// opened, since they are not owned.
#pragma once

#include "advisor/project/view/ScratchDirectory.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ErrorOr.h"

#include <chrono>
#include <mutex>
#include <vector>

namespace tma {

/// What is about to happen to a path.
enum class Use {
  Enter,           ///< It becomes the working directory.
  Inspect,         ///< Nothing; it is looked at.
  Read,            ///< It is opened for reading or listing.
  Write,           ///< It is opened for writing, and perhaps created.
  Overwrite,       ///< The same, and emptied.
  Create,          ///< It is created unless it exists.
  Alter,           ///< Its size, mode, owner, times or link count change.
  Discard,         ///< It is removed or replaced, unless it is a directory.
  RemoveDirectory, ///< It is removed if it is an empty directory.
  Move,            ///< It is renamed or exchanged, with all that is in it.
};

/// Thread-safe. Paths are absolute and as the view's processes see them.
class Overlay {
public:
  Overlay(std::unique_ptr<ScratchDirectory> Scratch,
          std::shared_ptr<const Overlay> Beneath);

  struct Resolved {
    std::string Path;
    /// The kernel would take the same way through the real file system.
    bool SameOutside = true;
  };
  /// Follows the links in \p Path, and removes its dots. Only the last part may
  /// be missing.
  llvm::ErrorOr<Resolved> resolve(llvm::StringRef Path, bool FollowLast) const;

  /// The real path on which to carry out a use of a resolved path.
  llvm::ErrorOr<std::string> prepare(const std::string &Path, Use How);

  /// Removes what is at a resolved path. Returns where its successor belongs.
  llvm::ErrorOr<std::string> clear(const std::string &Path);

  /// The real path that holds the contents of a resolved path.
  std::string storageOf(llvm::StringRef Path) const;

  /// The inverse of storageOf.
  std::string visiblePath(llvm::StringRef Storage) const;

  /// Whether a real path is this overlay's to change.
  bool stores(llvm::StringRef Storage) const;

  std::vector<std::string> changes() const;

  /// The time spent copying files so far.
  std::chrono::nanoseconds copyingTime() const;

private:
  std::string scratchPath(llvm::StringRef Path) const;
  std::string storageBeneath(llvm::StringRef Path) const;
  bool owns(llvm::StringRef Path) const;
  bool isMixed(llvm::StringRef Directory) const;
  std::vector<std::string> entriesOf(llvm::StringRef Directory) const;
  llvm::ErrorOr<std::string> prepareDirectory(const std::string &Path, Use How);
  llvm::ErrorOr<std::string> mirror(const std::string &Directory, bool Listed);
  llvm::ErrorOr<std::string> own(const std::string &Path, bool KeepContents);

  std::unique_ptr<ScratchDirectory> Scratch;
  std::shared_ptr<const Overlay> Beneath;
  mutable std::recursive_mutex Lock;
  llvm::StringSet<> Owned;
  llvm::StringSet<> Mixed;
  std::chrono::nanoseconds Copying{};
};

/// Copies a file, a link, or a directory without its entries, if there is one.
/// The times are kept, since builds go by them.
std::error_code copyEntry(const std::string &From, const std::string &To,
                          bool KeepContents);

} // namespace tma
