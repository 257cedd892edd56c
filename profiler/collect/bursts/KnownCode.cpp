#include "profiler/collect/bursts/KnownCode.h"

#include "profiler/collect/process/CacheFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

constexpr StringLiteral Format = "tma-code 1";
/// A program that has fewer new blocks than this warms up at once without them.
constexpr size_t FewestWorthStoring = 100;

} // namespace

void KnownCode::Blocks::add(uint64_t Offset) {
  if (Offset <= INT32_MAX && Offsets.size() < MostBlocks &&
      Members.insert(Offset).second)
    Offsets.push_back(Offset);
}

KnownCode::Blocks &KnownCode::of(const std::string &Binary) {
  const auto [Entry, IsNew] = Binaries.try_emplace(Binary);
  if (IsNew && !Folder.empty())
    load(Binary, Entry->second);
  return Entry->second;
}

void KnownCode::load(const std::string &Binary, Blocks &Into) const {
  const std::string Path = Folder + "/" + Binary;
  const std::string Body = readCacheFile(Path, Format).value_or("");
  for (size_t At = 0; At + sizeof(uint32_t) <= Body.size();
       At += sizeof(uint32_t)) {
    // A full list makes room, or it could never follow a change of workload.
    if (Into.Offsets.size() == MostBlocks - MostBlocks / 16)
      break;
    Into.add(support::endian::read32le(&Body[At]));
  }
  Into.Stored = Into.Offsets.size();
  utimensat(AT_FDCWD, Path.c_str(), nullptr, 0);
}

void KnownCode::store() {
  bool HasGrown = false;
  for (auto &[Binary, Seen] : Binaries) {
    if (Folder.empty() ||
        Seen.Offsets.size() < Seen.Stored + FewestWorthStoring)
      continue;
    HasGrown |= std::exchange(Seen.Stored, Seen.Offsets.size()) == 0;
    writeCacheFile(Folder + "/" + Binary, Format,
                   {reinterpret_cast<const char *>(Seen.Offsets.data()),
                    Seen.Offsets.size() * sizeof(uint32_t)});
  }
  if (HasGrown)
    evictOldest();
}

void KnownCode::evictOldest() const {
  std::vector<std::pair<sys::TimePoint<>, std::string>> Files;
  std::error_code Failure;
  for (sys::fs::directory_iterator Entry(Folder, Failure), End;
       !Failure && Entry != End; Entry.increment(Failure))
    if (const auto Status = Entry->status())
      Files.emplace_back(Status->getLastModificationTime(), Entry->path());
  sort(Files, std::greater());
  for (size_t Rank = MostBinaries; Rank < Files.size(); ++Rank)
    unlink(Files[Rank].second.c_str());
}

} // namespace tma
