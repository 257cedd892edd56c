// A ptrace stop reaches a thread in the kernel as a signal would. Most calls
// restart unseen, but three kinds let the program notice:
//
// - epoll_wait, sigtimedwait and sockets with a timeout fail with EINTR.
// - A blocking transfer returns early, with the count so far.
// - An exec of a set-uid program does not grant its privileges.
//
// The first is turned into a restart, the second finished, the third repeated.
#include "profiler/collect/process/SyscallRepair.h"

#include "profiler/collect/process/SyscallInjector.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

#include <climits>
#include <elf.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

// The kernel's ERESTARTSYS and ERESTARTNOHAND. The second means: fail with
// EINTR if a signal handler runs now, and otherwise make the call again.
constexpr int64_t Restart = -512;
constexpr int64_t RestartUnlessHandled = -514;

// The kernel's MAX_RW_COUNT: no call moves more.
constexpr uint64_t LongestTransfer = 0x7ffff000;

/// A file descriptor of the thread.
class Descriptor {
public:
  Descriptor(pid_t Thread, uint64_t Argument)
      : Thread(Thread), Number(static_cast<int>(Argument)) {
    stat(procPath(Thread, "fd/" + Twine(Number)).c_str(), &File);
  }
  bool isPipe() const { return S_ISFIFO(File.st_mode); }
  bool blocks() const {
    return !(ProcFields(Thread, "fdinfo/" + Twine(Number)).number("flags", 8) &
             O_NONBLOCK);
  }
  /// Writes to regular files heed only fatal signals.
  bool isBlockingStream() const {
    return (isPipe() || S_ISSOCK(File.st_mode) || S_ISCHR(File.st_mode)) &&
           blocks();
  }
  /// /dev/zero, /dev/full, /dev/random or /dev/urandom.
  bool isEndless() const {
    return S_ISCHR(File.st_mode) && major(File.st_rdev) == 1 &&
           is_contained({5U, 7U, 8U, 9U}, minor(File.st_rdev));
  }

private:
  pid_t Thread;
  int Number;
  struct stat File = {};
};

/// A call that moves bytes, as one that can be made for any part of them.
struct Transfer {
  SystemCall Call;
  std::vector<iovec> Buffers;
  /// Which arguments say what part. A copy between files has no address.
  std::optional<unsigned> AddressArgument = 1;
  unsigned LengthArgument = 2;

  /// The call for the rest of the buffer in which Done bytes end.
  std::optional<SystemCall> after(uint64_t Done) const {
    const uint64_t Allowed = LongestTransfer - std::min(Done, LongestTransfer);
    for (const iovec &Buffer : Buffers) {
      if (Done >= Buffer.iov_len) {
        Done -= Buffer.iov_len;
        continue;
      }
      SystemCall Rest = Call;
      if (AddressArgument)
        Rest.Arguments[*AddressArgument] =
            reinterpret_cast<uint64_t>(Buffer.iov_base) + Done;
      Rest.Arguments[LengthArgument] = std::min(Buffer.iov_len - Done, Allowed);
      return Allowed ? std::optional(Rest) : std::nullopt;
    }
    return std::nullopt;
  }
};

std::vector<iovec> oneBuffer(uint64_t Address, uint64_t Length) {
  return {{reinterpret_cast<void *>(Address), Length}};
}

std::vector<iovec> readBuffers(pid_t Thread, uint64_t Address, uint64_t Count) {
  return readArray<iovec>(Thread, Address, std::min<uint64_t>(Count, IOV_MAX));
}

std::vector<iovec> readMessageBuffers(pid_t Thread, uint64_t Address) {
  const msghdr Message = readValue<msghdr>(Thread, Address).value_or(msghdr{});
  return readBuffers(Thread, reinterpret_cast<uint64_t>(Message.msg_iov),
                     Message.msg_iovlen);
}

std::optional<Transfer> asTransfer(pid_t Thread, const SystemCall &Call) {
  const auto &A = Call.Arguments;
  switch (Call.Number) {
  case SYS_read:
  case SYS_write:
    return Transfer{Call, oneBuffer(A[1], A[2])};
  case SYS_readv:
  case SYS_writev:
    return Transfer{{Call.Number == SYS_readv ? SYS_read : SYS_write, {A[0]}},
                    readBuffers(Thread, A[1], A[2])};
  case SYS_recvfrom:
  case SYS_sendto:
    return Transfer{{Call.Number, {A[0], 0, 0, A[3]}}, oneBuffer(A[1], A[2])};
  case SYS_recvmsg:
  case SYS_sendmsg: // Control messages went with the first part.
    return Transfer{{Call.Number == SYS_recvmsg ? SYS_recvfrom : SYS_sendto,
                     {A[0], 0, 0, A[2]}},
                    readMessageBuffers(Thread, A[1])};
  case SYS_getrandom:
    return Transfer{Call, oneBuffer(A[0], A[1]), 0, 1};
  case SYS_sendfile:
    return Transfer{Call, oneBuffer(0, A[3]), std::nullopt, 3};
  case SYS_copy_file_range:
    return Transfer{Call, oneBuffer(0, A[4]), std::nullopt, 4};
  case SYS_splice: // It ends when the pipe is empty, and so must the rest.
    return Transfer{
        {SYS_splice, {A[0], A[1], A[2], A[3], 0, A[5] | SPLICE_F_NONBLOCK}},
        oneBuffer(0, A[4]),
        std::nullopt,
        4};
  default:
    return std::nullopt;
  }
}

/// Only streams join what was sent; other sockets return one message a call.
bool isStreamSocket(pid_t Thread, uint64_t Descriptor) {
  std::array<char, 32> Name = {};
  getxattr(
      procPath(Thread, "fd/" + Twine(static_cast<int>(Descriptor))).c_str(),
      "system.sockprotoname", Name.data(), Name.size() - 1);
  const StringRef Protocol = Name.data();
  return Protocol.contains("TCP") || Protocol == "UNIX-STREAM";
}

/// Whether the call, left alone, goes on until all its bytes are moved.
bool runsToCompletion(pid_t Thread, const SystemCall &Call) {
  const auto &A = Call.Arguments;
  switch (Call.Number) {
  case SYS_read:
    return Descriptor(Thread, A[0]).isEndless();
  case SYS_write:
    return Descriptor(Thread, A[0]).isBlockingStream();
  case SYS_sendto:
    return !(A[3] & MSG_DONTWAIT) && Descriptor(Thread, A[0]).blocks();
  case SYS_recvfrom:
    return (A[3] & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK)) == MSG_WAITALL &&
           Descriptor(Thread, A[0]).blocks() && isStreamSocket(Thread, A[0]);
  case SYS_sendfile:
  case SYS_splice: {
    const Descriptor Target(Thread, A[Call.Number == SYS_splice ? 2 : 0]);
    return !Target.isPipe() && Target.blocks();
  }
  default:
    return true;
  }
}

void finishTransfer(StoppedThread &Thread) {
  const SystemCall Original = Thread.registers().systemCall();
  const std::optional<Transfer> Whole = asTransfer(Thread.id(), Original);
  if (!Whole || !Whole->after(Thread.registers().result()) ||
      !runsToCompletion(Thread.id(), Whole->Call))
    return;
  if (Whole->Call.Number != Original.Number &&
      hasOwnSeccompFilter(ProcFields::status(Thread.id())))
    return;

  SyscallInjector Injector(Thread, readMappings(Thread.id()));
  while (const std::optional<SystemCall> Rest =
             Whole->after(Thread.registers().result())) {
    // If a signal cut this part short, the next attempt finds out whether the
    // program would have seen that signal too.
    const int64_t Moved = Injector.continueTransfer(*Rest).value_or(0);
    if (Moved <= 0 && Moved != Restart && Moved != -EINTR)
      return;
  }
}

bool grantsPrivileges(const std::string &Program) {
  struct stat File = {};
  return stat(Program.c_str(), &File) == 0 &&
         ((File.st_mode & (S_ISUID | S_ISGID)) ||
          getxattr(Program.c_str(), "security.capability", nullptr, 0) > 0);
}

/// Whether the path at Address in the thread's memory leads to its program.
bool namesProgram(pid_t Thread, uint64_t Address) {
  const std::vector<char> Text = readArray<char>(Thread, Address, PATH_MAX);
  const std::string Path(Text.begin(), find(Text, 0));
  return sys::fs::equivalent(
      procPath(Thread, (Path.starts_with('/') ? "root" : "cwd/") + Path),
      procPath(Thread, "exe"));
}

/// The new program has not run yet, so its stack holds all that exec was given.
void repeatPrivilegedExec(StoppedThread &Thread) {
  if (!grantsPrivileges(procPath(Thread.id(), "exe")))
    return;
  constexpr uint64_t Word = sizeof(uint64_t);
  const auto WordAt = [&](uint64_t At) {
    return readValue<uint64_t>(Thread.id(), At).value_or(0);
  };
  const uint64_t Arguments = Thread.registers().stackPointer() + Word;
  const uint64_t Environment =
      Arguments + (WordAt(Arguments - Word) + 1) * Word;
  uint64_t Entry = Environment;
  while (WordAt(Entry))
    Entry += Word;
  Entry += Word;
  while (!is_contained<uint64_t>({AT_NULL, AT_EXECFN}, WordAt(Entry)))
    Entry += 2 * Word;
  // For a script, the arguments are already those of its interpreter.
  for (const uint64_t Path : {WordAt(Entry + Word), WordAt(Arguments)})
    if (namesProgram(Thread.id(), Path))
      return SyscallInjector(Thread, readMappings(Thread.id()))
          .callOnRelease({SYS_execve, {Path, Arguments, Environment}});
}

} // namespace

void repairSystemCall(StoppedThread &Thread) {
  Registers R = Thread.registers();
  if (!R.inSystemCall() || !R.is64Bit())
    return;
  const long Number = R.systemCall().Number;
  // close() has let go of the descriptor even when it fails.
  if (R.result() == -EINTR && Number != SYS_close) {
    R.setResult(RestartUnlessHandled);
    Thread.setRegisters(R);
  } else if (R.result() > 0) {
    finishTransfer(Thread);
  } else if (R.result() == 0 && Number == SYS_execve) {
    repeatPrivilegedExec(Thread);
  }
}

} // namespace tma
