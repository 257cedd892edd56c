#include "profiler/collect/perf_data/BinaryFinder.h"

#include "profiler/profile/UserCode.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <deque>

using namespace llvm;

namespace tma::perf {
namespace {

/// The working directory may be a home, or the root.
constexpr size_t MaxListedEntries = 100'000;
/// perf cuts longer ids to this, and used to pad shorter ones with zeros.
constexpr size_t IdDigits = 40;
constexpr std::chrono::seconds CopyingTime(10);

bool isSameId(StringRef A, StringRef B) {
  return !A.empty() &&
         A.take_front(IdDigits).rtrim('0') == B.take_front(IdDigits).rtrim('0');
}

std::string realPath(const Twine &Path) {
  SmallString<256> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : std::string(Real);
}

/// Nearest first, without hidden folders and without following links to
/// folders.
std::multimap<std::string, std::string> listFiles(StringRef Root) {
  std::multimap<std::string, std::string> ByName;
  size_t Seen = 0;
  for (std::deque Queue{Root.str()}; !Queue.empty(); Queue.pop_front()) {
    std::error_code Failure;
    for (sys::fs::directory_iterator Entry(Queue.front(), Failure,
                                           /*follow_symlinks=*/false);
         !Failure && Entry != sys::fs::directory_iterator();
         Entry.increment(Failure)) {
      if (++Seen > MaxListedEntries)
        return ByName;
      const StringRef Name = sys::path::filename(Entry->path());
      if (Entry->type() != sys::fs::file_type::directory_file)
        ByName.emplace(Name, Entry->path());
      else if (!Name.starts_with("."))
        Queue.push_back(Entry->path());
    }
  }
  return ByName;
}

/// Where `perf record` keeps copies, and where `perf archive` was unpacked.
std::vector<std::string> cachedCopies(StringRef Id,
                                      std::vector<std::string> Roots) {
  if (const char *Chosen = getenv("PERF_BUILDID_DIR"))
    Roots.emplace_back(Chosen);
  if (SmallString<256> Home; sys::path::home_directory(Home))
    Roots.push_back((Home + "/.debug").str());
  std::vector<std::string> Paths;
  for (const std::string &Root : Roots)
    for (const StringRef File : {"/elf", "/vdso", ""})
      Paths.push_back(formatv("{0}/.build-id/{1}/{2}{3}", Root,
                              Id.take_front(2), Id.substr(2), File));
  return Paths;
}

bool isNewerThanRecording(const ElfImage &Image, const WantedBinary &Wanted) {
  sys::fs::file_status Status;
  return !sys::fs::status(Wanted.Recording, Status) &&
         Image.modified() > Status.getLastModificationTime();
}

/// Sources that are newer than a binary count as changed. But where both were
/// copied here, their times only tell the order of copying.
std::shared_ptr<const ElfImage>
asCopied(std::shared_ptr<const ElfImage> Image) {
  auto Bytes = MemoryBuffer::getFile(Image->path(), /*IsText=*/false,
                                     /*RequiresNullTerminator=*/false);
  return Bytes ? ElfImage::create(std::move(*Bytes),
                                  Image->modified() + CopyingTime)
               : std::move(Image);
}

/// The files that were tried for one binary.
class Search {
public:
  explicit Search(const WantedBinary &Wanted) : Wanted(Wanted) {}

  bool tryAny(ArrayRef<std::string> Paths) {
    return any_of(Paths, [&](const std::string &Path) {
      if (!sys::fs::is_regular_file(Path))
        return false;
      Image = ElfImage::open(realPath(Path));
      if (Image && (Wanted.BuildId.empty() ||
                    isSameId(Image->buildId(), Wanted.BuildId)))
        return true;
      if (Rejection.empty())
        Rejection = Path + (Image ? " is another build"
                                  : " is not a readable 64-bit ELF file");
      Image.reset();
      return false;
    });
  }

  FoundBinary result() const {
    if (!Image)
      return {nullptr, Wanted.Path,
              formatv("Code in {0} has no names or lines, because {1}; give "
                      "the file that was recorded{2} with --binary, or run "
                      "`perf archive` there and unpack it in ~/.debug.",
                      Wanted.Path,
                      Rejection.empty() ? "it was not found" : Rejection,
                      Wanted.BuildId.empty()
                          ? ""
                          : " (build id " + Wanted.BuildId + ")")};
    // A library stays a system library wherever its copy is.
    const bool IsSystems = isSystemPath(Wanted.Path);
    FoundBinary Found{sys::fs::exists(Wanted.Path) ? Image : asCopied(Image),
                      IsSystems ? Wanted.Path : Image->path().str()};
    if (Wanted.BuildId.empty() && isNewerThanRecording(*Image, Wanted))
      Found.Problem = formatv(
          "Names and lines in {0} may be wrong, because it is newer than the "
          "recording, which has no build id to check it by; if it was rebuilt, "
          "record again, with `--buildid-mmap`.",
          Image->path());
    return Found;
  }

  std::shared_ptr<const ElfImage> Image;

private:
  const WantedBinary &Wanted;
  std::string Rejection;
};

} // namespace

bool WantedBinary::isProgram() const {
  const StringRef Name = sys::path::filename(Path);
  return !Name.starts_with("[") && !Name.ends_with(".so") &&
         !Name.contains(".so.");
}

Expected<BinaryFinder> BinaryFinder::create(ArrayRef<std::string> Given) {
  BinaryFinder Finder;
  for (const std::string &Path : Given) {
    if (sys::fs::is_directory(Path))
      Finder.Folders.push_back(Path);
    else if (auto Image = ElfImage::open(realPath(Path)))
      Finder.Files.push_back({std::move(Image)});
    else
      return createStringError(formatv(
          "--binary '{0}' {1}; give the program or library that was recorded",
          Path,
          sys::fs::exists(Path) ? "is not a readable 64-bit ELF file"
                                : "does not exist"));
  }
  return Finder;
}

BinaryFinder::GivenFile *BinaryFinder::amongGiven(const WantedBinary &Wanted) {
  for (GivenFile &File : Files)
    if (Wanted.BuildId.empty()
            ? sys::path::filename(File.Image->path()) ==
                  sys::path::filename(Wanted.Path)
            : isSameId(File.Image->buildId(), Wanted.BuildId))
      return &File;
  // With nothing to check it by, a lone file can only mean the lost program.
  const bool IsLost = Wanted.BuildId.empty() && Wanted.isProgram() &&
                      !isSystemPath(Wanted.Path) &&
                      !sys::fs::exists(Wanted.Path);
  return IsLost && Files.size() == 1 && !Files[0].IsUsed ? Files.data()
                                                         : nullptr;
}

std::vector<std::string> BinaryFinder::namesakes(StringRef Folder,
                                                 StringRef Path) {
  const auto [Listing, IsNew] = Listings.try_emplace(realPath(Folder));
  if (IsNew)
    Listing->second = listFiles(Folder);
  std::vector<std::string> Paths;
  append_range(Paths, make_second_range(make_range(Listing->second.equal_range(
                          sys::path::filename(Path).str()))));
  // Of release/app and debug/app, the one whose path ends the same way.
  const auto Likeness = [&](StringRef Candidate) {
    return std::mismatch(Path.rbegin(), Path.rend(), Candidate.rbegin(),
                         Candidate.rend())
               .first -
           Path.rbegin();
  };
  std::ranges::stable_sort(Paths, std::greater(), Likeness);
  return Paths;
}

FoundBinary BinaryFinder::find(const WantedBinary &Wanted) {
  Search S(Wanted);
  if (GivenFile *File = amongGiven(Wanted)) {
    File->IsUsed = true;
    S.Image = File->Image;
    return S.result();
  }
  const auto IsUnder = [&](StringRef Folder) {
    return S.tryAny(namesakes(Folder, Wanted.Path));
  };
  const std::string Beside =
      sys::path::parent_path(realPath(Wanted.Recording)).str();
  const bool IsSystems = isSystemPath(Wanted.Path);
  // Every machine has a libc, and each has another.
  const bool TrustsPath =
      !IsSystems || !Wanted.IsFromAnotherHost || !Wanted.BuildId.empty();
  const bool IsFound = any_of(Folders, IsUnder) ||
                       (TrustsPath && S.tryAny(Wanted.Path)) ||
                       (!IsSystems && (IsUnder(".") || IsUnder(Beside)));
  if (!IsFound && !Wanted.BuildId.empty()) {
    std::vector<std::string> Roots = Folders;
    append_values(Roots, Beside, Beside + "/.debug");
    S.tryAny(cachedCopies(Wanted.BuildId, std::move(Roots)));
  }
  return S.result();
}

std::vector<std::string> BinaryFinder::unused() const {
  std::vector<std::string> Paths;
  for (const GivenFile &File : Files)
    if (!File.IsUsed)
      Paths.emplace_back(File.Image->path());
  return Paths;
}

} // namespace tma::perf
