#include "advisor/store/Store.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <sys/utsname.h>
#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace tma {
namespace {

constexpr size_t KeptRuns = 20;
constexpr size_t KeptInCache = 100;

const sys::TimePoint<> ProcessStart = std::chrono::system_clock::now();

std::string pathIn(StringRef Directory, const Twine &Name) {
  return (Directory.rtrim('/') + "/" + Name).str();
}

/// A link does not count: a repository could ship one that leads anywhere.
bool isOwnDirectory(StringRef Path) {
  fs::file_status Status;
  return !fs::status(Path, Status, /*follow=*/false) &&
         fs::is_directory(Status) && Status.getUser() == geteuid();
}

struct DatedFile {
  sys::TimePoint<> Modified;
  std::string Path;
  bool operator<(const DatedFile &Other) const {
    return std::tie(Modified, Path) < std::tie(Other.Modified, Other.Path);
  }
};

/// The user's own entries with such a name, oldest first.
std::vector<DatedFile> list(StringRef Directory, StringRef Prefix,
                            StringRef Suffix) {
  std::vector<DatedFile> Files;
  std::error_code Failure;
  for (fs::directory_iterator Entry(Directory, Failure), End;
       !Failure && Entry != End; Entry.increment(Failure)) {
    const StringRef Name = sys::path::filename(Entry->path());
    fs::file_status Status;
    if (Name.starts_with(Prefix) && Name.ends_with(Suffix) &&
        !fs::status(Entry->path(), Status, /*follow=*/false) &&
        Status.getUser() == geteuid())
      Files.push_back({Status.getLastModificationTime(), Entry->path()});
  }
  sort(Files);
  return Files;
}

/// What appeared while we ran is no older than what we are about to write.
void makeRoom(ArrayRef<DatedFile> Files, size_t Limit) {
  for (; Files.size() >= Limit && Files.front().Modified < ProcessStart;
       Files = Files.drop_front())
    std::ignore = fs::remove(Files.front().Path);
}

/// Links in the user's cache, each from a directory to its store.
constexpr auto Associations = "store-";

/// Empty if there is none. The search ends at the top of the repository, unless
/// that may be a submodule of the project.
std::string nearestStore(StringRef Directory, bool MayBeNested = false) {
  for (; !Directory.empty(); Directory = sys::path::parent_path(Directory)) {
    if (fs::exists(pathIn(Directory, ".tma")))
      return pathIn(Directory, ".tma");
    if (!MayBeNested && fs::exists(pathIn(Directory, ".git")))
      break;
  }
  return "";
}

/// \p Nearest is the store that the error blames if it is another user's.
Expected<std::string> newestIn(StringRef Nearest, StringRef Other,
                               const Twine &Whereabouts, const Twine &Option) {
  std::vector<DatedFile> Profiles;
  for (const StringRef Directory : {Nearest, Other})
    if (isOwnDirectory(Directory))
      append_range(Profiles, list(Directory, "", ".profile"));
  if (!Profiles.empty())
    return max_element(Profiles)->Path;
  return createStringError(
      (!fs::exists(Nearest) || isOwnDirectory(Nearest)
           ? "there is no profile " + Whereabouts.str()
           : Nearest.str() +
                 " is not a directory of your own, so it is not read") +
      "; record one with `tma-advise record PROGRAM`, or name one with " +
      Option);
}

} // namespace

Expected<Store> Store::create(StringRef Root) {
  const std::string Directory = pathIn(Root, ".tma");
  if (const std::error_code Failure = fs::create_directory(
          Directory, /*IgnoreExisting=*/true, fs::owner_all))
    return createStringError("cannot create " + Directory + ": " +
                             Failure.message());
  if (!isOwnDirectory(Directory))
    return createStringError(Directory + " is not a directory of your own");
  // It is no failure that the file is there already.
  std::error_code Failure;
  raw_fd_ostream Ignore(pathIn(Directory, ".gitignore"), Failure,
                        fs::CD_CreateNew);
  if (!Failure) {
    Ignore << "*\n";
    Ignore.close();
    Ignore.clear_error();
  }
  return Store(Directory);
}

std::optional<Store> Store::open(StringRef Root) {
  const std::string Directory = pathIn(Root, ".tma");
  if (!isOwnDirectory(Directory))
    return std::nullopt;
  return Store(Directory);
}

std::string Store::newProfilePath() const {
  makeRoom(list(Directory, "run-", ".profile"), KeptRuns);
  const sys::TimePoint<> Now = std::chrono::system_clock::now();
  return pathIn(Directory, formatv("run-{0:%Y%m%d-%H%M%S}-{1}-{2}.profile", Now,
                                   hostName(), getpid()));
}

std::string Store::findingsPath(uint64_t Key) const {
  return pathIn(Directory, formatv("run-{0:x-16}.findings", Key));
}

void Store::pruneFindings() const {
  makeRoom(list(Directory, "run-", ".findings"), KeptRuns);
}

void Store::associate(StringRef WorkingDirectory) const {
  const std::string Link = cacheEntry(Associations, WorkingDirectory);
  if (Link.empty())
    return;
  // Without the link, the user has to name the profile; nothing is lost.
  std::ignore = fs::remove(Link);
  if (nearestStore(WorkingDirectory) != Directory && prepareCache(Associations))
    std::ignore = fs::create_link(Directory, Link);
}

std::string cacheEntry(StringRef Kind, StringRef Key) {
  SmallString<128> Cache;
  if (!sys::path::cache_directory(Cache))
    return "";
  return pathIn(Cache, "tma-advise/" + Kind + utohexstr(xxh3_64bits(Key)));
}

bool prepareCache(StringRef Kind) {
  const std::string Entry = cacheEntry(Kind, "");
  const StringRef Cache = sys::path::parent_path(Entry);
  if (Entry.empty() ||
      fs::create_directories(Cache, /*IgnoreExisting=*/true, fs::owner_all))
    return false;
  makeRoom(list(Cache, Kind, ""), KeptInCache);
  return true;
}

std::string hostName() {
  utsname Host{};
  uname(&Host);
  std::string Name = Host.nodename;
  std::ranges::replace(Name, '/', '_');
  return Name;
}

Expected<std::string> newestProfile(StringRef WorkingDirectory) {
  SmallString<128> Associated;
  std::ignore =
      fs::real_path(cacheEntry(Associations, WorkingDirectory), Associated);
  return newestIn(nearestStore(WorkingDirectory), Associated, "here yet", "-i");
}

Expected<std::string> profileFor(StringRef SourceFile, StringRef Given) {
  if (Given.empty())
    Given = std::getenv(ProfileVariable);
  if (fs::is_directory(Given))
    return newestIn(pathIn(Given, ".tma"), Given, "in " + Given,
                    ProfileVariable);
  if (!Given.empty())
    return Given.str();
  SmallString<128> Path;
  if (fs::real_path(SourceFile, Path))
    Path = SourceFile;
  return newestIn(
      nearestStore(sys::path::parent_path(Path), /*MayBeNested=*/true), "",
      "in a .tma above the sources", ProfileVariable);
}

} // namespace tma
