#include "profiler/collect/waiting/Calls.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <filesystem>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

using namespace llvm;

namespace tma {
namespace {

using Cause = KernelEntry::Cause;

enum class Habit : uint8_t {
  OnDescriptor, ///< Which is its first argument.
  OnFiles,
  Polls,
  Sleeps,
  AwaitsSignal,
  AwaitsChild,
  Spawns,
  Locks,
  Other,
};

struct CallGroup {
  Habit Kind;
  std::initializer_list<std::pair<long, const char *>> Calls;
};
#define CALL(Name) {SYS_##Name, #Name}
// clang-format off
const CallGroup KnownCalls[] = {
    {Habit::OnDescriptor,
     {CALL(read), CALL(write), CALL(pread64), CALL(pwrite64), CALL(readv),
      CALL(writev), CALL(preadv), CALL(pwritev), CALL(preadv2),
      CALL(pwritev2), CALL(ioctl), CALL(lseek), CALL(fstat), CALL(fsync),
      CALL(fdatasync), CALL(syncfs), CALL(sync_file_range), CALL(ftruncate),
      CALL(fallocate), CALL(readahead), CALL(fadvise64), CALL(getdents64),
      CALL(sendfile), CALL(splice), CALL(vmsplice), CALL(tee),
      CALL(copy_file_range), CALL(accept), CALL(accept4), CALL(connect),
      CALL(recvfrom), CALL(recvmsg), CALL(recvmmsg), CALL(sendto),
      CALL(sendmsg), CALL(sendmmsg)}},
    {Habit::OnFiles,
     {CALL(open), CALL(openat), CALL(creat), CALL(stat), CALL(lstat),
      CALL(newfstatat), CALL(statx), CALL(access), CALL(faccessat),
      CALL(readlink), CALL(readlinkat), CALL(rename), CALL(renameat),
      CALL(renameat2), CALL(unlink), CALL(unlinkat), CALL(mkdir),
      CALL(mkdirat), CALL(rmdir), CALL(link), CALL(linkat), CALL(symlink),
      CALL(symlinkat), CALL(truncate), CALL(chmod), CALL(fchmodat),
      CALL(utimensat), CALL(sync), CALL(msync), CALL(io_getevents),
      CALL(io_pgetevents)}},
    {Habit::Polls,
     {CALL(poll), CALL(ppoll), CALL(select), CALL(pselect6), CALL(epoll_wait),
      CALL(epoll_pwait)}},
    {Habit::Sleeps,
     {CALL(nanosleep), CALL(clock_nanosleep)}},
    {Habit::AwaitsSignal,
     {CALL(pause), CALL(rt_sigsuspend), CALL(rt_sigtimedwait)}},
    {Habit::AwaitsChild,
     {CALL(wait4), CALL(waitid)}},
    {Habit::Spawns,
     {CALL(clone), CALL(clone3), CALL(fork), CALL(vfork)}},
    {Habit::Locks,
     {CALL(flock), CALL(semop), CALL(semtimedop)}},
    {Habit::Other,
     {CALL(futex), CALL(fcntl), CALL(close), CALL(dup), CALL(dup2),
      CALL(dup3), CALL(pipe), CALL(pipe2), CALL(socket), CALL(bind),
      CALL(shutdown), CALL(getsockopt), CALL(setsockopt), CALL(epoll_ctl),
      CALL(mmap), CALL(munmap), CALL(mremap), CALL(mprotect), CALL(madvise),
      CALL(brk), CALL(mlock), CALL(munlock), CALL(mlockall), CALL(mincore),
      CALL(mbind), CALL(shmat), CALL(shmdt), CALL(execve), CALL(exit),
      CALL(exit_group), CALL(sched_yield), CALL(sched_getaffinity),
      CALL(sched_setaffinity), CALL(getpid), CALL(getppid), CALL(gettid),
      CALL(getuid), CALL(geteuid), CALL(getcwd), CALL(getcpu),
      CALL(getrandom), CALL(getrusage), CALL(times), CALL(clock_gettime),
      CALL(gettimeofday), CALL(time), CALL(sysinfo), CALL(uname), CALL(kill),
      CALL(tgkill), CALL(rt_sigaction), CALL(rt_sigprocmask),
      CALL(sigaltstack), CALL(setitimer), CALL(timer_settime),
      CALL(timerfd_settime), CALL(prctl), CALL(prlimit64), CALL(membarrier),
      CALL(msgsnd), CALL(msgrcv), CALL(mq_timedsend), CALL(mq_timedreceive),
      CALL(io_submit), CALL(io_uring_enter), CALL(process_vm_readv),
      CALL(process_vm_writev), CALL(restart_syscall)}},
};
// clang-format on
#undef CALL

std::pair<Habit, std::string> lookUp(long Number) {
  for (const auto &[Kind, Calls] : KnownCalls)
    for (const auto &[Known, Name] : Calls)
      if (Known == Number)
        return {Kind, Name};
  return {Habit::Other, "system call " + std::to_string(Number)};
}

/// After a stop, a timed wait goes on as restart_syscall, but its arguments are
/// still those of the one that it was, and only four calls restart so.
long restartedCall(const SystemCall &Call) {
  constexpr uint64_t Clocks = 16, FutexOperations = 1024;
  if (Call.Arguments[0] < Clocks)
    return SYS_clock_nanosleep;
  const uint64_t Second = Call.Arguments[1];
  if (Second == 0 || Second >= FutexOperations)
    return SYS_nanosleep;
  return Second & FUTEX_PRIVATE_FLAG ? SYS_futex : SYS_poll;
}

/// All of a threading library's waits are futexes. They differ in the operation
/// and in the value that they sleep on.
std::pair<Cause, Blame> interpretFutex(ThreadId Id, const SystemCall &Call) {
  constexpr uint32_t LockedWithWaiters = 2;
  const auto Operation = static_cast<int>(Call.Arguments[1]) & FUTEX_CMD_MASK;
  const auto Value = static_cast<uint32_t>(Call.Arguments[2]);
  if (Operation == FUTEX_LOCK_PI || Operation == FUTEX_LOCK_PI2)
    return {Cause::Lock, Blame::Lock};
  if (Operation != FUTEX_WAIT && Operation != FUTEX_WAIT_BITSET)
    return {Cause::SystemCall, Blame::Idle};
  // A robust mutex holds its owner's id. std::future uses the same flag.
  if ((Operation == FUTEX_WAIT && Value == LockedWithWaiters) ||
      ((Value & FUTEX_WAITERS) && (Value & FUTEX_TID_MASK) > 1))
    return {Cause::Lock, Blame::Lock};
  if (!(Call.Arguments[1] & FUTEX_PRIVATE_FLAG) &&
      sys::fs::exists(procPath(Id.Process, "task/" + Twine(Value))))
    return {Cause::Thread, Blame::OnlyJoins};
  return {Cause::Condition, Blame::Idle};
}

bool isTerminal(unsigned Major) {
  constexpr unsigned Console = 4, Controlling = 5, Pseudo = 136;
  return is_contained({Console, Controlling, Pseudo}, Major);
}

/// With no descriptors, these are an old way to sleep.
bool pollsNothing(const SystemCall &Call) {
  if (Call.Number == SYS_poll || Call.Number == SYS_ppoll)
    return Call.Arguments[1] == 0;
  return (Call.Number == SYS_select || Call.Number == SYS_pselect6) &&
         static_cast<int>(Call.Arguments[0]) == 0;
}

std::pair<Cause, Blame> interpretHabit(ThreadId Id, Habit Kind,
                                       const SystemCall &Call) {
  if (Call.Number == SYS_futex)
    return interpretFutex(Id, Call);
  if (Call.Number == SYS_fcntl &&
      is_contained({F_SETLKW, F_OFD_SETLKW},
                   static_cast<int>(Call.Arguments[1])))
    Kind = Habit::Locks;
  switch (Kind) {
  case Habit::OnFiles:
    return {Cause::Disk, Blame::Disk};
  case Habit::Polls:
    return {pollsNothing(Call) ? Cause::Sleep : Cause::Poll, Blame::Outside};
  case Habit::Sleeps:
    return {Cause::Sleep, Blame::Outside};
  case Habit::AwaitsSignal:
    return {Cause::Signal, Blame::Idle};
  case Habit::AwaitsChild:
    return {Cause::Child, Blame::OnlyJoins};
  case Habit::Spawns:
    return {Cause::SystemCall, Blame::OnlyJoins};
  case Habit::Locks:
    return {Cause::Lock, Blame::Lock};
  case Habit::OnDescriptor:
  case Habit::Other:
    break;
  }
  return {Cause::SystemCall, Blame::Outside};
}

} // namespace

CallInterpreter::CallInterpreter() {
  std::error_code Failure;
  for (sys::fs::directory_iterator Entry("/proc/self/fd", Failure), End;
       !Failure && Entry != End; Entry.increment(Failure))
    if (struct stat File = {};
        stat(Entry->path().c_str(), &File) == 0 && S_ISFIFO(File.st_mode))
      OuterPipes.insert(File.st_ino);
}

void CallInterpreter::inspectDescriptor(ThreadId Id, int Descriptor,
                                        Activity &Into) const {
  const std::string Link = procPath(Id, "fd/" + Twine(Descriptor));
  // The type is known without asking a file system that may be the slow one.
  struct statx Type = {};
  if (statx(AT_FDCWD, Link.c_str(), AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO,
            &Type) != 0)
    return;
  if (S_ISCHR(Type.stx_mode) && isTerminal(Type.stx_rdev_major)) {
    Into.Entry.Why = Cause::Terminal;
    return;
  }
  std::error_code Ignored;
  if (const auto Path = std::filesystem::read_symlink(Link, Ignored);
      Path.is_absolute())
    Into.Entry.File = Path;
  if (S_ISFIFO(Type.stx_mode)) {
    Into.Entry.Why = Cause::Pipe;
    if (Into.Entry.File.empty() && !OuterPipes.contains(Type.stx_ino))
      Into.Rank = Blame::Idle;
  } else if (S_ISSOCK(Type.stx_mode)) {
    Into.Entry.Why = Cause::Socket;
  } else if (!S_ISCHR(Type.stx_mode) && !Into.Entry.File.empty()) {
    Into.Entry.Why = Cause::Disk;
    Into.Rank = Blame::Disk;
  }
}

Activity CallInterpreter::interpret(ThreadId Id, SystemCall Call) const {
  if (Call.Number == SYS_restart_syscall)
    Call.Number = restartedCall(Call);
  auto [Kind, Name] = lookUp(Call.Number);
  const auto [Why, Rank] = interpretHabit(Id, Kind, Call);
  Activity Result{{.Why = Why, .Call = std::move(Name)}, Rank};
  if (Kind == Habit::OnDescriptor)
    inspectDescriptor(Id, static_cast<int>(Call.Arguments[0]), Result);
  return Result;
}

} // namespace tma
