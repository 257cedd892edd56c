// A draft that is renamed over the file replaces it in one step. But the draft
// is a new inode, so where that would show (other hard links, an owner that we
// cannot give it) the file is overwritten in place instead, in one write.
#include "advisor/apply/Rewrite.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <fcntl.h>
#include <filesystem>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace tma {
namespace {

Error failureAt(const std::string &Path) {
  return createFileError(Path, errnoAsErrorCode());
}

std::string draftOf(const fs::path &Path) {
  return Path.parent_path() / ("." + Path.filename().native() + ".tma");
}

/// The text, with line ends added to make it as long as \p Size.
std::string padded(StringRef Text, size_t Size) {
  return Text.str() + std::string(Size - std::min(Size, Text.size()), '\n');
}

Error writeFrom(int File, const std::string &Path, StringRef Contents) {
  for (size_t Done = 0; Done < Contents.size();) {
    const ssize_t Written =
        write(File, Contents.data() + Done, Contents.size() - Done);
    if (Written < 0)
      return failureAt(Path);
    Done += Written;
  }
  return Error::success();
}

/// Opens a file, writes \p Bytes at its start, and cuts it to \p Size.
Error writeFile(const std::string &Path, int Flags, StringRef Bytes,
                size_t Size) {
  const int File =
      open(Path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | Flags, 0600);
  if (File < 0)
    return failureAt(Path);
  const scope_exit Close([&] { close(File); });
  if (Error Failure = writeFrom(File, Path, Bytes))
    return Failure;
  if (ftruncate(File, static_cast<off_t>(Size)) || fsync(File))
    return failureAt(Path);
  return Error::success();
}

/// Access control lists and security labels are among them.
bool copyExtendedAttributes(const std::string &From, const std::string &To) {
  std::vector<char> Names(XATTR_LIST_MAX), Value(XATTR_SIZE_MAX);
  const ssize_t Size = listxattr(From.c_str(), Names.data(), Names.size());
  for (const char *Name = Names.data();
       Name < Names.data() + std::max(Size, 0L); Name += strlen(Name) + 1) {
    const ssize_t Length =
        getxattr(From.c_str(), Name, Value.data(), Value.size());
    if (Length < 0 || setxattr(To.c_str(), Name, Value.data(), Length, 0))
      return false;
  }
  return true;
}

/// Whether a draft can be given all that the file has besides its text.
bool adoptIdentity(const std::string &Draft, const std::string &Path) {
  struct stat Status{};
  return !stat(Path.c_str(), &Status) && Status.st_nlink == 1 &&
         !chown(Draft.c_str(), Status.st_uid, Status.st_gid) &&
         copyExtendedAttributes(Path, Draft) &&
         !chmod(Draft.c_str(), Status.st_mode & ALLPERMS);
}

} // namespace

Error writeDurably(const std::string &Path, StringRef Contents) {
  unlink(Path.c_str());
  return writeFile(Path, O_CREAT | O_EXCL, Contents, Contents.size());
}

void syncDirectoryOf(const std::string &Path) {
  const int Directory =
      open(fs::path(Path).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  fsync(Directory);
  close(Directory);
}

Error replaceText(const std::string &Path, StringRef Old, StringRef New) {
  const std::string Draft = draftOf(Path);
  const scope_exit Tidy([&] { removeDraftOf(Path); });
  // Even if it is not used, the draft shows that the disk has room.
  if (Error Failure = writeDurably(Draft, New))
    return Failure;
  const bool CanRename = adoptIdentity(Draft, Path);

  Expected<std::string> Now = readText(Path);
  if (!Now)
    return Now.takeError();
  if (*Now != Old)
    return createStringError(Path + " has changed meanwhile");
  // The padding covers the old text's tail until that is cut off.
  if (!CanRename)
    return writeFile(Path, 0, padded(New, Old.size()), New.size());
  if (rename(Draft.c_str(), Path.c_str()))
    return failureAt(Path);
  syncDirectoryOf(Path);
  return Error::success();
}

bool isPartlyWritten(StringRef Text, const FileChange &Change) {
  const auto IsMixOf = [&](StringRef Old, StringRef New) {
    const std::string Written = padded(New, Old.size());
    const size_t Done = std::ranges::mismatch(Text, Written).in1 - Text.begin();
    // The kernel gives up a write only between pages.
    const size_t Cut =
        Done == Written.size() ? Done : Done - Done % getpagesize();
    return Cut > 0 && Text.substr(Cut) == Old.substr(Cut);
  };
  return IsMixOf(Change.Before, Change.After) ||
         IsMixOf(Change.After, Change.Before);
}

void removeDraftOf(const std::string &Path) { unlink(draftOf(Path).c_str()); }

} // namespace tma
