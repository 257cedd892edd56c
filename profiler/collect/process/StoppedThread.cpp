// Stopping a thread is three ptrace calls. The rest of this file is about not
// hanging, and not stealing an exit status, when the thread dies or calls exec
// at that very moment, and about leaving no harm if we are killed ourselves.
#include "profiler/collect/process/StoppedThread.h"

#include "profiler/collect/process/SyscallRepair.h"

#include "llvm/Support/Errno.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

// With PTRACE_O_TRACESYSGOOD. No signal has this number, so if we die during
// such a stop the kernel has nothing to deliver. Plain SIGTRAP would be fatal.
constexpr int SystemCallStop = SIGTRAP | 0x80;

// The thread would be held for as long as our CPU takes to wake, so we stay
// awake for about the length of a burst.
constexpr std::chrono::microseconds Vigil(200);

// The dead refuse with the same error as the forbidden. And a dead leader's id
// comes alive again when another thread calls exec, so one refusal proves
// nothing.
std::error_code seize(pid_t Thread) {
  constexpr int Attempts = 3;
  std::error_code Failure;
  for (int Attempt = 0; Attempt < Attempts; ++Attempt) {
    if (ptrace(PTRACE_SEIZE, Thread, 0, PTRACE_O_TRACESYSGOOD) == 0)
      return {};
    Failure = errnoAsErrorCode();
    if (!ProcFields::status(Thread).isAlive())
      return make_error_code(std::errc::no_such_process);
  }
  return Failure;
}

/// Whether a dead tracee has been handed on to its parent.
bool reap(pid_t Thread, int Options) {
  siginfo_t Info = {};
  return sys::RetryAfterSignal(-1, waitid, P_PID, Thread, &Info,
                               WEXITED | __WALL | Options) != 0 ||
         Info.si_pid != 0;
}

} // namespace

ErrorOr<std::unique_ptr<StoppedThread>> StoppedThread::stop(pid_t Process,
                                                            pid_t Thread) {
  const bool IsElsewhere = stateOf({Process, Thread}).Cpu != sched_getcpu();
  // Two would overwrite each other's injected code.
  ProcessLock Lock(Process);
  if (Lock.isTaken())
    return std::errc::no_such_process;
  std::unique_ptr<StoppedThread> Stopped(
      new StoppedThread(Process, Thread, IsElsewhere, std::move(Lock)));
  if (const std::error_code Failure = seize(Thread))
    return Failure;
  ptrace(PTRACE_INTERRUPT, Thread, 0, 0);
  Stopped->waitForStop();
  if (Stopped->Why != Reason::Gone)
    repairSystemCall(*Stopped);
  if (Stopped->Why == Reason::Gone)
    return std::errc::no_such_process;
  return Stopped;
}

StoppedThread::~StoppedThread() {
  // Detaching puts a thread back into its group's job-control stop. It fails
  // only if the thread was killed meanwhile.
  while (Why != Reason::Gone &&
         ptrace(PTRACE_DETACH, Thread, 0, long{Signal}) != 0)
    waitForStop();
}

std::chrono::nanoseconds
StoppedThread::cost(std::chrono::nanoseconds Working) const {
  constexpr std::chrono::microseconds LongestWait(60);
  return std::min(std::chrono::steady_clock::now() - Began,
                  ownCpuTime() - CpuBefore - VainVigils * Vigil +
                      Stops * LongestWait + Working);
}

/// Nothing if the thread died.
std::optional<siginfo_t> StoppedThread::nextStop(Attendant Attend) {
  // - Any id, because a thread that calls exec takes its leader's.
  // - __WCLONE hides our ordinary children, but never a tracee.
  // - Without WEXITED, death gives ECHILD and the exit status stays put.
  // - WNOWAIT keeps a signal on its way, should we die before passing it on.
  constexpr int Options = WSTOPPED | WNOWAIT | __WCLONE | __WNOTHREAD;
  auto Bedtime = std::chrono::steady_clock::now() + Vigil;
  siginfo_t Info = {};
  while (Info.si_pid == 0) {
    const bool Spins =
        IsElsewhere && std::chrono::steady_clock::now() < Bedtime;
    if (IsElsewhere && Attend && Attend(!Spins)) {
      Bedtime = std::chrono::steady_clock::now() + Vigil;
      continue;
    }
    VainVigils += IsElsewhere && !Spins;
    if (sys::RetryAfterSignal(-1, waitid, P_ALL, 0, &Info,
                              Options | (Spins ? WNOHANG : 0)) != 0)
      return std::nullopt;
  }
  return Info;
}

void StoppedThread::waitForStop(Attendant Attend) {
  while (const std::optional<siginfo_t> Stop = nextStop(Attend)) {
    const siginfo_t &Info = *Stop;
    Thread = Info.si_pid;
    if (ptrace(PTRACE_GETREGS, Thread, 0, &Current) != 0)
      continue; // Killed while stopped.

    const int Number = Info.si_status & 0xff;
    if (Info.si_status >> 8 == PTRACE_EVENT_STOP)
      Why = Number == SIGTRAP ? Reason::Interrupt : Reason::JobControl;
    else
      Why = Number == SystemCallStop ? Reason::SystemCall : Reason::Signal;
    Signal = Why == Reason::Signal ? Number : 0;
    ++Stops;
    return;
  }
  releaseCorpse();
}

// A dead tracee cannot be detached, and its parent hears nothing until we wait
// for it.
void StoppedThread::releaseCorpse() {
  Why = Reason::Gone;
  const ProcFields Status = ProcFields::status(Thread);
  const bool IsOurChild =
      Thread == Process && Status.number("PPid") == uint64_t(getpid());
  if (IsOurChild || reap(Thread, WNOHANG))
    return;
  // A leader can be waited for only after all its threads, which may run for
  // hours.
  std::thread(reap, Thread, 0).detach();
}

void StoppedThread::resume(int Request, Attendant Attend) {
  if (Why == Reason::Gone)
    return;
  // glibc's ptrace() would not clear the upper half of the request.
  syscall(SYS_ptrace, long{Request}, long{Thread}, nullptr, nullptr);
  waitForStop(Attend);
}

void StoppedThread::runThroughSystemCall() { resume(PTRACE_SYSCALL); }
void StoppedThread::runUpToSystemCall(Attendant Attend) {
  resume(PTRACE_SYSEMU, Attend);
}

void StoppedThread::runToInterrupt() {
  if (Why != Reason::SystemCall)
    return;
  ptrace(PTRACE_INTERRUPT, Thread, 0, 0);
  resume(PTRACE_CONT);
}

void StoppedThread::setRegisters(const Registers &New) {
  Current = New;
  ptrace(PTRACE_SETREGS, Thread, 0, &Current);
}

bool StoppedThread::patch(uint64_t Address, ArrayRef<uint64_t> Words) {
  for (const uint64_t Word : Words) {
    if (ptrace(PTRACE_POKETEXT, Thread, Address, Word) != 0)
      return false;
    Address += sizeof(Word);
  }
  return true;
}

siginfo_t StoppedThread::signal() const {
  siginfo_t Info = {};
  ptrace(PTRACE_GETSIGINFO, Thread, 0, &Info);
  return Info;
}

void StoppedThread::discardSignal() {
  Signal = 0;
  if (Why == Reason::Signal)
    Why = Reason::Interrupt;
}

std::vector<siginfo_t> StoppedThread::queuedSignals() const {
  constexpr int Most = 32;
  std::vector<siginfo_t> Queue(Most);
  __ptrace_peeksiginfo_args Range = {0, 0, Most};
  Queue.resize(
      std::max(ptrace(PTRACE_PEEKSIGINFO, Thread, &Range, Queue.data()), 0L));
  return Queue;
}

} // namespace tma
