// What /proc says about other processes. They may exit at any moment, so a
// process that is gone, or hidden from us, has no mappings, threads or status.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <sys/types.h>
#include <utility>
#include <vector>

namespace tma {

/// One line of /proc/PID/maps.
struct Mapping {
  uint64_t Start = 0;
  uint64_t End = 0;
  uint64_t FileOffset = 0;
  uint64_t Inode = 0;
  bool Readable = false;
  bool Writable = false;
  bool Executable = false;
  bool Shared = false;
  /// The file is no longer at Path.
  bool Deleted = false;
  /// A file, a name such as "[vdso]", or empty.
  std::string Path;

  bool contains(uint64_t Address) const {
    return Start <= Address && Address < End;
  }
  bool operator==(const Mapping &) const = default;
};

/// In order of address.
std::vector<Mapping> readMappings(pid_t Process);
std::vector<Mapping> parseMappings(llvm::StringRef Text);
/// Null if none of these, which are in order, holds the address.
const Mapping *mappingAt(llvm::ArrayRef<Mapping> Mappings, uint64_t Address);
/// The first mapping with this path or name, or null.
const Mapping *findMapping(llvm::ArrayRef<Mapping> Mappings,
                           llvm::StringRef Path);

/// Where /proc/PID/exe leads, which may end in " (deleted)".
std::string programOf(pid_t Process);

struct ThreadId {
  pid_t Process = 0;
  pid_t Thread = 0;
  auto operator<=>(const ThreadId &) const = default;
};

/// What a thread's `stat` says.
struct ThreadState {
  /// As ps shows it.
  char Letter = 'X';
  /// Both are counted in steps of about 10 ms.
  std::chrono::milliseconds User{}, Kernel{};
  /// Where it ran last.
  int Cpu = -1;
  /// The kernel made it for io_uring, and it never runs the program's code.
  bool IsWorker = false;

  bool hasEnded() const { return Letter == 'X' || Letter == 'Z'; }
};
ThreadState stateOf(ThreadId Id);
/// The words of a `stat` file that follow the name.
llvm::SmallVector<llvm::StringRef> fieldsOfStat(llvm::StringRef Stat);

/// What its `schedstat` says. Exact only while the thread is blocked.
struct SchedulerAccount {
  std::chrono::nanoseconds Running{}, Queued{};
  /// How often it was given a CPU.
  uint64_t Turns = 0;
  bool operator==(const SchedulerAccount &) const = default;
};
std::optional<SchedulerAccount> accountOf(ThreadId Id);

std::vector<pid_t> threadsOf(pid_t Process);
/// The leader, unless that has exited; 0 if all have.
pid_t liveThreadOf(pid_t Process);
/// Whether the thread is on a CPU or waiting for one.
bool isRunning(pid_t Process, pid_t Thread);
/// The threads of these processes, of their children, and so on; in order.
/// We are nobody's child here.
std::vector<ThreadId> familyOf(llvm::ArrayRef<pid_t> Processes);
/// Children, their children and so on, without Process itself.
std::vector<pid_t> descendantsOf(pid_t Process);

/// The "Name: value" lines of a file such as /proc/TID/status.
class ProcFields {
public:
  static ProcFields status(pid_t Thread) { return {Thread, "status"}; }
  ProcFields(pid_t Thread, const llvm::Twine &File);

  /// Empty if there is no such line.
  llvm::StringRef text(llvm::StringRef Name) const;
  /// The first number on the line, or 0.
  uint64_t number(llvm::StringRef Name, unsigned Radix = 10) const;

  /// Of a status: the thread has not yet given up its memory.
  bool isAlive() const { return !text("VmSize").empty(); }

private:
  std::string Text;
};

/// A file of /proc that is held open, which makes reading it quick.
class OpenProcFile {
public:
  OpenProcFile(pid_t Process, const llvm::Twine &File);
  OpenProcFile(OpenProcFile &&Other) noexcept
      : Descriptor(std::exchange(Other.Descriptor, -1)) {}
  ~OpenProcFile();

  bool isOpen() const { return Descriptor >= 0; }
  /// What a short file holds now.
  std::string read() const;

protected:
  int Descriptor;
};

/// An advisory lock on a process, which ends with this object or with us.
class ProcessLock : OpenProcFile {
public:
  explicit ProcessLock(pid_t Process);
  /// Somebody else has it.
  bool isTaken() const { return IsTaken; }

private:
  bool IsTaken;
};

/// Of the calling thread.
std::chrono::nanoseconds ownCpuTime();

/// "/proc/PID/File".
std::string procPath(pid_t Process, const llvm::Twine &File);
/// "/proc/PID/task/TID/File".
std::string procPath(ThreadId Id, const llvm::Twine &File);
/// Empty if it cannot be read.
std::string readProcFile(const llvm::Twine &Path);

/// Copies from another process, which need not be stopped. Returns the number
/// of bytes before the first unreadable page.
size_t readMemory(pid_t Process, uint64_t Address,
                  llvm::MutableArrayRef<uint8_t> Into);

/// Up to Count values: those before the first unreadable page.
template <typename T>
std::vector<T> readArray(pid_t Process, uint64_t Address, size_t Count) {
  std::vector<T> Values(Count);
  auto *Bytes = reinterpret_cast<uint8_t *>(Values.data());
  Values.resize(readMemory(Process, Address, {Bytes, Count * sizeof(T)}) /
                sizeof(T));
  return Values;
}

template <typename T>
std::optional<T> readValue(pid_t Process, uint64_t Address) {
  const std::vector<T> Values = readArray<T>(Process, Address, 1);
  return Values.empty() ? std::nullopt : std::optional(Values.front());
}

} // namespace tma
