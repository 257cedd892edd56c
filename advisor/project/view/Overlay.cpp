#include "advisor/project/view/Overlay.h"

#include "advisor/project/Files.h"

#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <filesystem>
#include <set>
#include <sys/stat.h>
#include <unistd.h>

namespace tma {
namespace {

/// The kernel's own limit on the links in one path.
constexpr unsigned MaxLinks = 40;

/// The S_IFMT bits, without following a link; 0 if nothing is there.
mode_t typeOf(const std::string &Path) {
  struct stat Status;
  return lstat(Path.c_str(), &Status) == 0 ? Status.st_mode & S_IFMT : 0;
}

/// Whether this is the kernel's, rather than a file that could be copied.
bool isShared(llvm::StringRef Path) {
  return isWithin(Path, "/proc") || isWithin(Path, "/sys") ||
         (Path.starts_with("/dev/") && !isWithin(Path, "/dev/shm"));
}

} // namespace

std::error_code copyEntry(const std::string &From, const std::string &To,
                          bool KeepContents) {
  struct stat Status;
  if (lstat(From.c_str(), &Status) != 0)
    return {};
  std::error_code Failed;
  if (S_ISDIR(Status.st_mode))
    std::filesystem::create_directory(To, From, Failed);
  else if (S_ISLNK(Status.st_mode))
    std::filesystem::copy_symlink(From, To, Failed);
  else if (S_ISREG(Status.st_mode) && KeepContents)
    std::filesystem::copy_file(From, To, Failed);
  else if (mknod(To.c_str(), Status.st_mode, Status.st_rdev) != 0 ||
           chmod(To.c_str(), Status.st_mode & ALLPERMS) != 0)
    Failed = llvm::errnoAsErrorCode();
  const timespec Times[] = {Status.st_atim, Status.st_mtim};
  utimensat(AT_FDCWD, To.c_str(), Times, AT_SYMLINK_NOFOLLOW);
  return Failed;
}

Overlay::Overlay(std::unique_ptr<ScratchDirectory> Scratch,
                 std::shared_ptr<const Overlay> Beneath)
    : Scratch(std::move(Scratch)), Beneath(std::move(Beneath)) {}

std::string Overlay::scratchPath(llvm::StringRef Path) const {
  return Scratch->path() + Path.str();
}

std::string Overlay::storageBeneath(llvm::StringRef Path) const {
  return Beneath ? Beneath->storageOf(Path) : Path.str();
}

bool Overlay::owns(llvm::StringRef Path) const {
  for (; Path.size() > 1; Path = Path.take_front(Path.rfind('/')))
    if (Owned.contains(Path))
      return true;
  return false;
}

bool Overlay::isMixed(llvm::StringRef Directory) const {
  const std::scoped_lock Guard(Lock);
  return !owns(Directory) && (Mixed.contains(Directory) ||
                              (Beneath && Beneath->isMixed(Directory)));
}

std::string Overlay::storageOf(llvm::StringRef Path) const {
  const std::scoped_lock Guard(Lock);
  return owns(Path) ? scratchPath(Path) : storageBeneath(Path);
}

bool Overlay::stores(llvm::StringRef Storage) const {
  return isWithin(Storage, Scratch->path());
}

std::string Overlay::visiblePath(llvm::StringRef Storage) const {
  if (stores(Storage))
    return "/" + relativeTo(Storage, Scratch->path());
  return Beneath ? Beneath->visiblePath(Storage) : Storage.str();
}

llvm::ErrorOr<Overlay::Resolved> Overlay::resolve(llvm::StringRef Path,
                                                  bool FollowLast) const {
  std::string Rest = visiblePath(Path);
  Resolved Result{"/", Rest == Path};
  for (unsigned Links = 0; !Rest.empty();) {
    const auto [Name, Tail] = llvm::StringRef(Rest).ltrim('/').split('/');
    const bool IsLast = Tail.ltrim('/').empty();
    std::string Next = Name == "."          ? Result.Path
                       : Name != ".."       ? joinPath(Result.Path, Name)
                       : Result.Path == "/" ? "/"
                                            : parentOf(Result.Path);
    if (isShared(Next))
      return Resolved{joinPath(Next, Tail.ltrim('/')), Result.SameOutside};
    Rest = IsLast ? "" : Tail.str();

    const std::string Storage = storageOf(Next);
    Result.SameOutside &= Storage == Next;
    const mode_t Type = typeOf(Storage);
    if (Type == S_IFLNK && (FollowLast || !IsLast)) {
      if (++Links > MaxLinks)
        return std::errc::too_many_symbolic_link_levels;
      std::error_code Ignored;
      const std::string Target =
          std::filesystem::read_symlink(Storage, Ignored);
      if (Target.starts_with('/'))
        Result.Path = "/";
      Rest.insert(0, visiblePath(Target) + "/");
    } else if (Type == S_IFDIR || IsLast) {
      Result.Path = std::move(Next);
    } else {
      return Type ? std::errc::not_a_directory
                  : std::errc::no_such_file_or_directory;
    }
  }
  return Result;
}

std::vector<std::string> Overlay::entriesOf(llvm::StringRef Directory) const {
  const std::scoped_lock Guard(Lock);
  std::vector<std::string> Names = namesIn(scratchPath(Directory));
  if (owns(Directory))
    return Names;
  const auto IsOwned = [&](const std::string &Name) {
    return Owned.contains(joinPath(Directory, Name));
  };
  std::erase_if(Names, std::not_fn(IsOwned));
  llvm::copy_if(Beneath ? Beneath->entriesOf(Directory) : namesIn(Directory),
                std::back_inserter(Names), std::not_fn(IsOwned));
  return Names;
}

/// The counterpart in the scratch directory of one that is not owned.
llvm::ErrorOr<std::string> Overlay::mirror(const std::string &Directory,
                                           bool Listed) {
  std::string Mirror = scratchPath(Directory);
  std::error_code Failed;
  std::filesystem::create_directories(Mirror, Failed);
  if (Failed)
    return Failed;
  if (!Listed)
    return Mirror;
  for (const std::string &Name : entriesOf(Directory)) {
    const std::string Entry = joinPath(Directory, Name);
    const std::string StandIn = scratchPath(Entry);
    if (typeOf(StandIn))
      continue;
    if (typeOf(storageOf(Entry)) == S_IFDIR)
      mkdir(StandIn.c_str(), ACCESSPERMS);
    else
      std::ignore = copyEntry(storageOf(Entry), StandIn, false);
  }
  return Mirror;
}

llvm::ErrorOr<std::string> Overlay::own(const std::string &Path,
                                        bool KeepContents) {
  const std::string Copy = scratchPath(Path);
  if (owns(Path))
    return Copy;
  const std::string Original = storageBeneath(Path);
  const bool IsDirectory = typeOf(Original) == S_IFDIR;
  if (auto Made = mirror(IsDirectory ? Path : parentOf(Path), false); !Made)
    return Made;

  if (IsDirectory) {
    for (const std::string &Name : entriesOf(Path))
      if (auto Entry = own(joinPath(Path, Name), true); !Entry)
        return Entry;
  } else {
    unlink(Copy.c_str());
    const auto Start = std::chrono::steady_clock::now();
    if (const std::error_code Failed = copyEntry(Original, Copy, KeepContents))
      return Failed;
    Copying += std::chrono::steady_clock::now() - Start;
  }
  Owned.insert(Path);
  Mixed.insert(parentOf(Path));
  return Copy;
}

llvm::ErrorOr<std::string> Overlay::clear(const std::string &Path) {
  const std::scoped_lock Guard(Lock);
  if (auto Made = mirror(parentOf(Path), false); !Made)
    return Made;
  std::error_code Failed;
  std::filesystem::remove_all(scratchPath(Path), Failed);
  if (Failed)
    return Failed;
  Owned.insert(Path);
  Mixed.insert(parentOf(Path));
  return scratchPath(Path);
}

llvm::ErrorOr<std::string> Overlay::prepareDirectory(const std::string &Path,
                                                     Use How) {
  switch (How) {
  case Use::Enter:
  case Use::Create:
    return storageOf(Path);
  case Use::Inspect:
  case Use::Read:
    return isMixed(Path) ? mirror(Path, How == Use::Read) : storageOf(Path);
  case Use::Write:
  case Use::Overwrite:
  case Use::Alter:
    return mirror(Path, false);
  case Use::Discard:
    return std::errc::is_a_directory;
  case Use::RemoveDirectory:
    if (!entriesOf(Path).empty())
      return std::errc::directory_not_empty;
    [[fallthrough]];
  case Use::Move:
    return own(Path, true);
  }
  llvm_unreachable("every use is handled");
}

llvm::ErrorOr<std::string> Overlay::prepare(const std::string &Path, Use How) {
  const std::scoped_lock Guard(Lock);
  std::string Storage = storageOf(Path);
  if (isShared(Path) || owns(Path))
    return Storage;
  const mode_t Type = typeOf(Storage);
  if (Type == S_IFDIR)
    return prepareDirectory(Path, How);

  switch (How) {
  case Use::Enter:
  case Use::Inspect:
  case Use::Read:
  case Use::RemoveDirectory:
    return Storage;
  case Use::Write:
  case Use::Overwrite:
    // A copy of a pipe or a device would lead nowhere.
    if (Type && Type != S_IFREG)
      return Storage;
    return own(Path, How == Use::Write || access(Storage.c_str(), W_OK) != 0);
  case Use::Create:
    return Type ? Storage : own(Path, false);
  case Use::Alter:
  case Use::Move:
  case Use::Discard:
    return own(Path, How != Use::Discard);
  }
  llvm_unreachable("every use is handled");
}

std::chrono::nanoseconds Overlay::copyingTime() const {
  const std::scoped_lock Guard(Lock);
  return Copying;
}

std::vector<std::string> Overlay::changes() const {
  const std::scoped_lock Guard(Lock);
  std::set<std::string> Changed;
  std::vector<std::string> Pending(Owned.keys().begin(), Owned.keys().end());
  while (!Pending.empty()) {
    const std::string Path = std::move(Pending.back());
    Pending.pop_back();
    const mode_t Type = typeOf(scratchPath(Path));
    const bool IsChange = Type || typeOf(storageBeneath(Path));
    if (IsChange && Changed.insert(Path).second && Type == S_IFDIR)
      for (const std::string &Name : namesIn(scratchPath(Path)))
        Pending.push_back(joinPath(Path, Name));
  }
  return {Changed.begin(), Changed.end()};
}

} // namespace tma
