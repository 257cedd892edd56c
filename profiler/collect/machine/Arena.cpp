#include "profiler/collect/machine/Arena.h"

#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/Path.h"

#include <sys/mman.h>

using namespace llvm;

namespace tma {
namespace {

constexpr uint64_t PageBytes = 4096;
constexpr uint64_t HugePageBytes = 2 << 20;

std::optional<uint64_t> numberAfter(StringRef Label, const Twine &Path) {
  const std::string File = readProcFile(Path);
  const size_t Found = File.find(Label);
  StringRef Rest = StringRef(File).substr(Found).substr(Label.size()).ltrim();
  uint64_t Number = 0;
  return Rest.consumeInteger(10, Number) ? std::nullopt : std::optional(Number);
}

/// The files of a memory cgroup, in one version of their interface.
struct CgroupFiles {
  /// What precedes the group's path in /proc/self/cgroup.
  StringLiteral Membership;
  StringLiteral Mount;
  StringLiteral Limit;
  /// In memory.stat, the usage that cannot simply be dropped.
  StringLiteral Usage;
};

constexpr CgroupFiles Cgroups[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "anon "},
    {"0::", "/sys/fs/cgroup", "memory.high", "anon "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes",
     "total_rss "}};

} // namespace

Arena::Arena(uint64_t Bytes, Pages Kind) {
  for (; Bytes >= HugePageBytes / 2 && All.empty(); Bytes /= 2) {
    std::error_code Refused;
    Block = sys::OwningMemoryBlock(sys::Memory::allocateMappedMemory(
        Bytes + HugePageBytes, nullptr,
        sys::Memory::MF_READ | sys::Memory::MF_WRITE, Refused));
    if (!Refused)
      All = {reinterpret_cast<char *>(
                 alignAddr(Block.base(), Align(HugePageBytes))),
             alignDown(Bytes, PageBytes)};
  }
  madvise(All.data(), All.size(),
          Kind == Pages::Huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

MutableArrayRef<char> Arena::first(uint64_t Bytes) {
  Bytes = std::min(alignDown(Bytes, PageBytes), size());
  // Pages of equal contents could be merged into one.
  for (; Backed < Bytes; Backed += PageBytes)
    *reinterpret_cast<char **>(&All[Backed]) = &All[Backed];
  return All.take_front(Bytes);
}

uint64_t spareMemory(StringRef Root) {
  uint64_t Spare = numberAfter("MemAvailable:", Root + "/proc/meminfo")
                       .value_or(UINT32_MAX) *
                   1024;
  const std::string Groups = readProcFile(Root + "/proc/self/cgroup");
  for (const CgroupFiles &Files : Cgroups) {
    const StringRef Own =
        StringRef(Groups).split(Files.Membership).second.split('\n').first;
    // The limit of each ancestor holds too.
    for (StringRef Group = Own; !Group.empty();
         Group = sys::path::parent_path(Group)) {
      const std::string Folder = (Root + Files.Mount + Group + "/").str();
      const uint64_t Used =
          numberAfter(Files.Usage, Folder + "memory.stat").value_or(0);
      if (const auto Limit = numberAfter("", Folder + Files.Limit))
        Spare = std::min(Spare, *Limit - std::min(*Limit, Used));
    }
  }
  return Spare;
}

} // namespace tma
