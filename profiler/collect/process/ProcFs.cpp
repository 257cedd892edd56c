#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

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

} // namespace

std::string procPath(pid_t Process, const Twine &File) {
  return ("/proc/" + Twine(Process) + "/" + File).str();
}

std::string procPath(ThreadId Id, const Twine &File) {
  return procPath(Id.Process, "task/" + Twine(Id.Thread) + "/" + File);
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

const Mapping *mappingAt(ArrayRef<Mapping> Mappings, uint64_t Address) {
  const auto *Found = partition_point(
      Mappings, [&](const Mapping &M) { return M.End <= Address; });
  return Found != Mappings.end() && Found->contains(Address) ? Found : nullptr;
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

pid_t liveThreadOf(pid_t Process) {
  for (const pid_t Thread : threadsOf(Process))
    if (ProcFields::status(Thread).isAlive())
      return Thread;
  return 0;
}

SmallVector<StringRef> fieldsOfStat(StringRef Stat) {
  SmallVector<StringRef> Fields;
  // The name may itself hold parentheses.
  SplitString(Stat.rsplit(')').second, Fields);
  return Fields;
}

ThreadState stateOf(ThreadId Id) {
  enum Field {
    State = 0,
    Flags = 6,
    UserTicks = 11,
    KernelTicks = 12,
    Processor = 36
  };
  const std::string Stat = readProcFile(procPath(Id, "stat"));
  const SmallVector<StringRef> Fields = fieldsOfStat(Stat);
  if (Fields.size() <= Processor)
    return {};
  const auto Time = [&](Field Ticks) {
    return std::chrono::milliseconds(toNumber(Fields[Ticks], 10) * 1000 /
                                     sysconf(_SC_CLK_TCK));
  };
  constexpr uint64_t IoWorkerFlag = 0x10;
  return {Fields[State].front(), Time(UserTicks), Time(KernelTicks),
          static_cast<int>(toNumber(Fields[Processor], 10)),
          (toNumber(Fields[Flags], 10) & IoWorkerFlag) != 0};
}

std::optional<SchedulerAccount> accountOf(ThreadId Id) {
  const std::string Text = readProcFile(procPath(Id, "schedstat"));
  StringRef Rest = Text;
  const auto Next = [&] { return toNumber(takeWord(Rest), 10); };
  const SchedulerAccount Account{std::chrono::nanoseconds(Next()),
                                 std::chrono::nanoseconds(Next()), Next()};
  // A kernel that keeps no such account may show zeros.
  return Account.Turns ? std::optional(Account) : std::nullopt;
}

bool isRunning(pid_t Process, pid_t Thread) {
  return stateOf({Process, Thread}).Letter == 'R';
}

std::vector<ThreadId> familyOf(ArrayRef<pid_t> Processes) {
  SetVector<pid_t> Found(from_range, Processes);
  std::vector<ThreadId> Family;
  for (size_t Next = 0; Next < Found.size(); ++Next) {
    for (const pid_t Thread : threadsOf(Found[Next])) {
      Family.push_back({Found[Next], Thread});
      const std::string Children =
          readProcFile(procPath(Family.back(), "children"));
      StringRef Rest = Children;
      while (const uint64_t Child = toNumber(takeWord(Rest), 10))
        if (Child != uint64_t(getpid()))
          Found.insert(static_cast<pid_t>(Child));
    }
  }
  sort(Family);
  return Family;
}

std::vector<pid_t> descendantsOf(pid_t Process) {
  SetVector<pid_t> Others;
  for (const ThreadId Id : familyOf(Process))
    if (Id.Process != Process)
      Others.insert(Id.Process);
  return {Others.begin(), Others.end()};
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

OpenProcFile::OpenProcFile(pid_t Process, const Twine &File)
    : Descriptor(open(procPath(Process, File).c_str(), O_RDONLY | O_CLOEXEC)) {}

OpenProcFile::~OpenProcFile() {
  if (Descriptor >= 0)
    close(Descriptor);
}

std::string OpenProcFile::read() const {
  std::array<char, 256> Text;
  const ssize_t Size = pread(Descriptor, Text.data(), Text.size(), 0);
  return {Text.data(), static_cast<size_t>(std::max<ssize_t>(Size, 0))};
}

ProcessLock::ProcessLock(pid_t Process)
    : OpenProcFile(Process, ""),
      IsTaken(flock(Descriptor, LOCK_EX | LOCK_NB) != 0 &&
              errno == EWOULDBLOCK) {}

std::chrono::nanoseconds ownCpuTime() {
  timespec Time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Time);
  return std::chrono::seconds(Time.tv_sec) +
         std::chrono::nanoseconds(Time.tv_nsec);
}

size_t readMemory(pid_t Process, uint64_t Address,
                  MutableArrayRef<uint8_t> Into) {
  const iovec Local = {Into.data(), Into.size()};
  const iovec Remote = {reinterpret_cast<void *>(Address), Into.size()};
  return std::max<ssize_t>(process_vm_readv(Process, &Local, 1, &Remote, 1, 0),
                           0);
}

} // namespace tma
