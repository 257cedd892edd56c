#include "profiler/collect/machine/Arena.h"

#include "profiler/collect/process/Cgroups.h"
#include "profiler/collect/process/ProcFs.h"
#include "profiler/profile/Machine.h"

#include "llvm/Support/Alignment.h"

#include <sys/mman.h>

using namespace llvm;

namespace tma {
namespace {

std::optional<uint64_t> numberAfter(StringRef Label, const Twine &Path) {
  const std::string File = readProcFile(Path);
  const size_t Found = File.find(Label);
  StringRef Rest = StringRef(File).substr(Found).substr(Label.size()).ltrim();
  uint64_t Number = 0;
  return Rest.consumeInteger(10, Number) ? std::nullopt : std::optional(Number);
}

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

uint64_t spareMemory(StringRef Proc) {
  const uint64_t Kibibytes =
      numberAfter("MemAvailable:", Proc + "/meminfo").value_or(UINT32_MAX);
  uint64_t Spare = Kibibytes * 1024;
  const Cgroups Mounted("memory", readProcFile(Proc + "/self/mountinfo"));
  for (const auto &[Path, IsUnified] :
       Mounted.foldersOf(readProcFile(Proc + "/self/cgroup"))) {
    // Cached files count as used too, but would make way.
    const uint64_t Used =
        numberAfter(IsUnified ? "anon " : "total_rss ", Path + "/memory.stat")
            .value_or(0);
    for (const char *File : {"max", "high", "limit_in_bytes"})
      if (const auto Limit = numberAfter("", Path + "/memory." + File))
        Spare = std::min(Spare, *Limit - std::min(*Limit, Used));
  }
  return Spare;
}

} // namespace tma
