#include "profiler/collect/process/Restarts.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

/// A socket's own timeout would start over, and so would a terminal's.
bool waitsForever(ThreadId Id, int Descriptor) {
  struct stat File = {};
  if (stat(procPath(Id.Thread, "fd/" + Twine(Descriptor)).c_str(), &File) != 0)
    return false;
  if (!S_ISSOCK(File.st_mode))
    return !S_ISCHR(File.st_mode);
  const int Process = static_cast<int>(syscall(SYS_pidfd_open, Id.Process, 0));
  const int Socket =
      static_cast<int>(syscall(SYS_pidfd_getfd, Process, Descriptor, 0));
  const scope_exit Close([&] {
    close(Socket);
    close(Process);
  });
  timeval Timeout = {};
  socklen_t Size = sizeof Timeout;
  return getsockopt(Socket, SOL_SOCKET, SO_RCVTIMEO, &Timeout, &Size) == 0 &&
         Timeout.tv_sec == 0 && Timeout.tv_usec == 0;
}

} // namespace

// The number, six arguments, stack pointer and address; or -1 and the last
// two; or "running".
std::optional<BlockedCall> parseSyscallFile(StringRef Line) {
  SmallVector<StringRef, 9> Words;
  SplitString(Line, Words);
  if (Words.size() != 3 && Words.size() != 9)
    return std::nullopt;
  BlockedCall Result;
  to_integer(Words[Words.size() - 2], Result.At.rsp);
  to_integer(Words.back(), Result.At.rip);
  if (Words.size() == 9) {
    SystemCall &Call = Result.Call.emplace();
    to_integer(Words.front(), Call.Number);
    for (const auto &[Argument, Word] : zip(Call.Arguments, drop_begin(Words)))
      to_integer(Word, Argument);
  }
  // A thread that is exiting has no stack.
  return Result.At.rsp ? std::optional(Result) : std::nullopt;
}

bool sleepsRestartably(ThreadId Id) {
  const std::optional<BlockedCall> Blocked =
      parseSyscallFile(readProcFile(procPath(Id, "syscall")));
  if (!Blocked || !Blocked->Call)
    return false;
  const auto &A = Blocked->Call->Arguments;
  switch (Blocked->Call->Number) {
  case SYS_clock_nanosleep:
  case SYS_futex:
  case SYS_nanosleep:
  case SYS_pause:
  case SYS_poll:
  case SYS_ppoll:
  case SYS_pselect6:
  case SYS_restart_syscall:
  case SYS_rt_sigsuspend:
  case SYS_select:
  case SYS_wait4:
  case SYS_waitid:
    return true;
  case SYS_epoll_pwait:
  case SYS_epoll_wait:
    return static_cast<int>(A[3]) < 0;
  case SYS_rt_sigtimedwait:
    return A[2] == 0;
  case SYS_recvfrom:
  case SYS_recvmsg:
    if (A[Blocked->Call->Number == SYS_recvfrom ? 3 : 2] & MSG_WAITALL)
      return false;
    [[fallthrough]];
  case SYS_accept:
  case SYS_accept4:
  case SYS_read:
    return waitsForever(Id, static_cast<int>(A[0]));
  default:
    return false;
  }
}

} // namespace tma
