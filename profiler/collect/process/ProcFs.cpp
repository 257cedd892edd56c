#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <filesystem>
#include <sys/uio.h>

using namespace llvm;

namespace tma {
namespace {

StringRef takeWord(StringRef &Text) {
  const auto [Word, Rest] = getToken(Text);
  Text = Rest;
  return Word;
}

uint64_t toNumber(StringRef Word, unsigned Radix) {
  uint64_t Number = 0;
  return Word.getAsInteger(Radix, Number) ? 0 : Number;
}

// 7f1c0000-7f1c8000 r-xp 00026000 fe:00 1234     /usr/lib/libc.so.6
Mapping parseMapping(StringRef Line) {
  Mapping M;
  const auto [Start, End] = takeWord(Line).split('-');
  M.Start = toNumber(Start, 16);
  M.End = toNumber(End, 16);
  const StringRef Permissions = takeWord(Line);
  M.Readable = Permissions.contains('r');
  M.Writable = Permissions.contains('w');
  M.Executable = Permissions.contains('x');
  M.Shared = Permissions.contains('s');
  M.FileOffset = toNumber(takeWord(Line), 16);
  takeWord(Line); // The device.
  M.Inode = toNumber(takeWord(Line), 10);
  M.Deleted = Line.consume_back(" (deleted)");
  M.Path = Line.ltrim(' ');
  return M;
}

std::string taskPath(pid_t Process, pid_t Thread, StringRef File) {
  return procPath(Process, "task/" + Twine(Thread) + "/" + File);
}

} // namespace

std::string procPath(pid_t Process, const Twine &File) {
  return ("/proc/" + Twine(Process) + "/" + File).str();
}

std::string readProcFile(const Twine &Path) {
  const auto Buffer = MemoryBuffer::getFileAsStream(Path);
  return Buffer ? (*Buffer)->getBuffer().str() : "";
}

std::vector<Mapping> parseMappings(StringRef Text) {
  std::vector<Mapping> Mappings;
  for (const StringRef Line : split(Text, '\n'))
    if (!Line.empty())
      Mappings.push_back(parseMapping(Line));
  return Mappings;
}

std::vector<Mapping> readMappings(pid_t Process) {
  return parseMappings(readProcFile(procPath(Process, "maps")));
}

const Mapping *findMapping(ArrayRef<Mapping> Mappings, StringRef Path) {
  const auto *Found =
      find_if(Mappings, [&](const Mapping &M) { return M.Path == Path; });
  return Found == Mappings.end() ? nullptr : Found;
}

std::string programOf(pid_t Process) {
  std::error_code Ignored;
  return std::filesystem::read_symlink(procPath(Process, "exe"), Ignored);
}

std::vector<pid_t> threadsOf(pid_t Process) {
  std::vector<pid_t> Threads;
  std::error_code Failure;
  for (sys::fs::directory_iterator Entry(procPath(Process, "task"), Failure),
       End;
       !Failure && Entry != End; Entry.increment(Failure))
    Threads.push_back(
        static_cast<pid_t>(toNumber(sys::path::filename(Entry->path()), 10)));
  return Threads;
}

bool isRunning(pid_t Process, pid_t Thread) {
  // The state follows the name, which may itself hold parentheses.
  const std::string Stat = readProcFile(taskPath(Process, Thread, "stat"));
  return StringRef(Stat).rsplit(')').second.starts_with(" R");
}

std::vector<pid_t> descendantsOf(pid_t Process) {
  std::vector<pid_t> Family = {Process};
  for (size_t Next = 0; Next < Family.size(); ++Next) {
    for (const pid_t Thread : threadsOf(Family[Next])) {
      const std::string Children =
          readProcFile(taskPath(Family[Next], Thread, "children"));
      StringRef Rest = Children;
      while (const uint64_t Child = toNumber(takeWord(Rest), 10))
        Family.push_back(static_cast<pid_t>(Child));
    }
  }
  Family.erase(Family.begin());
  return Family;
}

ProcFields::ProcFields(pid_t Thread, const Twine &File)
    : Text("\n" + readProcFile(procPath(Thread, File))) {}

StringRef ProcFields::text(StringRef Name) const {
  return StringRef(Text)
      .split(("\n" + Name + ":").str())
      .second.split('\n')
      .first.trim();
}

uint64_t ProcFields::number(StringRef Name, unsigned Radix) const {
  return toNumber(getToken(text(Name)).first, Radix);
}

size_t readMemory(pid_t Process, uint64_t Address,
                  MutableArrayRef<uint8_t> Into) {
  const iovec Local = {Into.data(), Into.size()};
  const iovec Remote = {reinterpret_cast<void *>(Address), Into.size()};
  return std::max<ssize_t>(process_vm_readv(Process, &Local, 1, &Remote, 1, 0),
                           0);
}

} // namespace tma
