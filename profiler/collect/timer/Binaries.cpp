#include "profiler/collect/timer/Binaries.h"

#include "profiler/profile/UserCode.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

constexpr StringLiteral Vdso = "[vdso]";
/// Smaller files are copied: a mapping would change if `cp` overwrote them.
constexpr off_t MaxCopiedBytes = off_t{4} << 20;

/// Files are stamped by a clock that moves only with the kernel's tick.
constexpr std::chrono::milliseconds FileClockLag(20);

/// Every 64-bit process has the same one.
std::unique_ptr<MemoryBuffer> ownVdso() {
  const std::vector<Mapping> Own = readMappings(getpid());
  const Mapping *M = findMapping(Own, Vdso);
  if (!M)
    return nullptr;
  return MemoryBuffer::getMemBuffer(
      {reinterpret_cast<const char *>(M->Start), M->End - M->Start}, Vdso,
      /*RequiresNullTerminator=*/false);
}

sys::TimePoint<> timeOf(timespec Time) {
  return sys::toTimePoint(Time.tv_sec, Time.tv_nsec);
}

/// In a container, the same path names another file.
bool hasOtherRoot(pid_t Process) {
  bool IsSame = true;
  return !sys::fs::equivalent(procPath(Process, "root/"), "/", IsSame) &&
         !IsSame;
}

} // namespace

bool Binaries::isBackedByFile(StringRef Path) {
  return Path == Vdso ||
         (Path.starts_with("/") && !Path.starts_with("//") &&
          !Path.starts_with("/memfd:") && !Path.starts_with(SystemVSegment) &&
          Path != "/dev/zero");
}

Binaries::File &Binaries::find(pid_t Process, const Mapping &M) {
  for (const std::string &Route :
       {M.Path, procPath(Process, "exe"), procPath(Process, "root" + M.Path),
        procPath(Process,
                 formatv("map_files/{0:x-}-{1:x-}", M.Start, M.End))}) {
    const int Descriptor =
        ::open(Route.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (Descriptor < 0)
      continue;
    const scope_exit Close([&] { close(Descriptor); });
    struct stat Status = {};
    fstat(Descriptor, &Status);
    // An overlay may show another inode than the one that is mapped.
    const bool Untouched = Route == M.Path && !M.Deleted &&
                           timeOf(Status.st_ctim) + FileClockLag < Began &&
                           !hasOtherRoot(Process);
    if (!S_ISREG(Status.st_mode) || (Status.st_ino != M.Inode && !Untouched))
      continue;

    const sys::TimePoint<> Modified = timeOf(Status.st_mtim);
    const auto [Entry, IsNew] =
        Files.try_emplace({M.Path, M.Inode, Modified}, File{M.Path, Modified});
    if (IsNew)
      if (auto Bytes = MemoryBuffer::getOpenFile(
              Descriptor, M.Path, Status.st_size,
              /*RequiresNullTerminator=*/false,
              Status.st_size <= MaxCopiedBytes && !isSystemPath(M.Path)))
        Entry->second.Bytes = std::move(*Bytes);
    return Entry->second;
  }
  // It is out of reach now, but perhaps was not when it was first mapped.
  const auto Latest =
      Files.upper_bound({M.Path, M.Inode, sys::TimePoint<>::max()});
  if (Latest != Files.begin())
    if (auto &[Key, Known] = *std::prev(Latest);
        std::get<0>(Key) == M.Path && std::get<1>(Key) == M.Inode)
      return Known;
  File &Missing = Files[{M.Path, M.Inode, {}}];
  Missing.Path = M.Path;
  if (M.Path == Vdso)
    Missing.Bytes = ownVdso();
  return Missing;
}

void Binaries::nameProgram(pid_t Process, const std::string &Launched) {
  const std::string Link = programOf(Process);
  StringRef Running = Link;
  const bool Deleted = Running.consume_back(" (deleted)");
  // It may have ended or called exec again, unless it is a script's
  // interpreter.
  file_magic Kind = file_magic::unknown;
  const bool IsGone =
      Running != Launched && !identify_magic(Launched, Kind) &&
      is_contained({file_magic::elf_executable, file_magic::elf_shared_object},
                   file_magic::Impl(Kind));
  if (sys::fs::UniqueID Id;
      !sys::fs::getUniqueID(IsGone ? Launched : procPath(Process, "exe"), Id))
    open(Process, {.Inode = Id.getFile(),
                   .Deleted = Deleted && !IsGone,
                   .Path = IsGone ? Launched : Running.str()});
}

Binaries::File *Binaries::open(pid_t Process, const Mapping &M) {
  if (!isBackedByFile(M.Path))
    return nullptr;
  File &F = find(Process, M);
  // The executable is mapped first, and is a module even without samples.
  if (Images.empty())
    use(F);
  return &F;
}

void Binaries::parse(File &F) {
  const bool WasRead = F.Bytes != nullptr;
  if (WasRead)
    F.Image = ElfImage::create(std::move(F.Bytes), F.Modified);
  if (!WasRead)
    Limitations.push_back(
        "Code in " + F.Path +
        " has no names or lines, because the file was unreadable, or was "
        "removed as soon as it was loaded; keep it readable during the run.");
  else if (!F.Image)
    Limitations.push_back("Code in " + F.Path +
                          " has no names or lines, because it is not an ELF "
                          "file for x86-64; build it for that target.");
}

void Binaries::use(File &F) {
  if (F.Module != NoIndex)
    return;
  if (F.Load)
    F.Load(F);
  else
    parse(F);
  F.Module = Builder.addModule(F.Path, F.Image);
  Images.push_back(F.Image.get());
}

CodeAddress Binaries::codeAt(File &F, uint64_t Offset) {
  use(F);
  return {F.Module, F.Image ? F.Image->addressAtOffset(Offset).value_or(0) : 0};
}

} // namespace tma
