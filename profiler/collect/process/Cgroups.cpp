#include "profiler/collect/process/Cgroups.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

/// A space, for one, is written \040.
std::string unescape(StringRef Field) {
  std::string Path;
  while (!Field.empty()) {
    uint8_t Byte = Field.front();
    const bool IsEscape =
        Byte == '\\' && !Field.substr(1, 3).getAsInteger(8, Byte);
    Path += static_cast<char>(Byte);
    Field = Field.substr(IsEscape ? 4 : 1);
  }
  return Path;
}

} // namespace

bool Cgroups::isAmong(StringRef Controllers) const {
  return is_contained(split(Controllers, ','), Controller);
}

// 35 24 0:30 /docker/1f /sys/fs/cgroup/cpu rw shared:9 - cgroup cgroup rw,cpu
Cgroups::Cgroups(StringRef Controller, StringRef MountInfo)
    : Controller(Controller) {
  for (const StringRef Line : split(MountInfo, '\n')) {
    SmallVector<StringRef> Place, System;
    SplitString(Line.split(" - ").first, Place);
    SplitString(Line.split(" - ").second, System);
    if (Place.size() < 5 || System.size() < 3)
      continue;
    const bool IsUnified = System[0] == "cgroup2";
    if (IsUnified || (System[0] == "cgroup" && isAmong(System[2])))
      Mounts.push_back(
          {IsUnified, unescape(Place[3].rtrim('/')), unescape(Place[4])});
  }
}

// 3:cpu,cpuacct:/docker/1f  or  0::/user.slice
std::vector<Cgroups::Folder> Cgroups::foldersOf(StringRef Groups) const {
  std::vector<Folder> Folders;
  for (const StringRef Line : split(Groups, '\n')) {
    const auto [Controllers, Group] = Line.split(':').second.split(':');
    for (const Mount &M : Mounts) {
      StringRef Below = Group;
      if (!(M.IsUnified ? Line.starts_with("0::") : isAmong(Controllers)) ||
          !Below.consume_front(M.Root))
        continue;
      for (; Below.size() > 1; Below = sys::path::parent_path(Below))
        Folders.push_back({M.Directory + Below.str(), M.IsUnified});
      Folders.push_back({M.Directory, M.IsUnified});
    }
  }
  return Folders;
}

} // namespace tma
