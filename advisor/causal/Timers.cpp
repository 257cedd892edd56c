#include "advisor/causal/Timers.h"

#include "advisor/verify/rerun/Descriptor.h"

#include "llvm/ADT/STLExtras.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

/// It is ignored by default, so a late one does no harm.
constexpr int TickSignal = SIGURG;

/// These return 0 when their time is up.
constexpr uint32_t Sleeps[] = {
    SYS_nanosleep,  SYS_clock_nanosleep, SYS_poll,
    SYS_ppoll,      SYS_select,          SYS_pselect6,
    SYS_epoll_wait, SYS_epoll_pwait,     SYS_epoll_pwait2};

} // namespace

ErrorOr<PerfEvent> stepTimer(pid_t Thread, duration<double> Step) {
  ErrorOr<PerfEvent> Timer = PerfEvent::open(
      userTimer(duration_cast<nanoseconds>(Step)), Thread, /*Cpu=*/-1);
  if (!Timer)
    return Timer;
  const f_owner_ex Owner = {F_OWNER_TID, Thread};
  if (fcntl(Timer->descriptor(), F_SETOWN_EX, &Owner) != 0 ||
      fcntl(Timer->descriptor(), F_SETSIG, SIGSTOP) != 0 ||
      fcntl(Timer->descriptor(), F_SETFL, O_ASYNC) != 0)
    return errnoAsErrorCode();
  return Timer;
}

bool isStep(pid_t Thread) {
  siginfo_t Info = {};
  ptrace(PTRACE_GETSIGINFO, Thread, nullptr, &Info);
  return Info.si_code == POLL_IN;
}

Error Ticker::start(duration<double> Period) {
  sigevent Event = {.sigev_signo = TickSignal, .sigev_notify = SIGEV_THREAD_ID};
  Event._sigev_un._tid = gettid();
  timer_t Made = nullptr;
  if (timer_create(CLOCK_MONOTONIC, &Event, &Made) != 0)
    return cannot("make a timer");
  Timer = Made;

  struct sigaction Action = {};
  Action.sa_handler = [](int) {};
  sigaction(TickSignal, &Action, &Before);
  // It must interrupt nothing else, such as the copying of a file.
  sigaddset(&Tick, TickSignal);
  pthread_sigmask(SIG_BLOCK, &Tick, nullptr);
  const timespec Each = {0, duration_cast<nanoseconds>(Period).count()};
  const itimerspec Times = {Each, Each};
  timer_settime(Made, 0, &Times, nullptr);
  return Error::success();
}

bool Ticker::awaitChild() const {
  pthread_sigmask(SIG_UNBLOCK, &Tick, nullptr);
  siginfo_t Info;
  const bool Ticked =
      waitid(P_ALL, 0, &Info, WEXITED | WNOWAIT | __WALL | __WNOTHREAD) != 0 &&
      errno == EINTR;
  pthread_sigmask(SIG_BLOCK, &Tick, nullptr);
  return !Ticked;
}

Ticker::~Ticker() {
  if (!Timer)
    return;
  timer_delete(*Timer);
  sigaction(TickSignal, &Before, nullptr);
}

std::vector<sock_filter> timedWaitFilter() {
  const sock_filter Trace = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE);
  std::vector<sock_filter> Program = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1), Trace};
  for (const uint32_t Call : Sleeps)
    Program.insert(Program.end(),
                   {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, Call, 0, 1), Trace});
  // Of the futex calls, which may be very many, only waits with a timeout.
  Program.insert(
      Program.end(),
      {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 0, 7),
       BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[3])),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 5, 0),
       BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
       BPF_STMT(BPF_ALU | BPF_AND | BPF_K, uint32_t(FUTEX_CMD_MASK)),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FUTEX_WAIT, 1, 0),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FUTEX_WAIT_BITSET, 0, 1), Trace,
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)});
  return Program;
}

bool isTimedWait(long Call) {
  return Call == SYS_futex || is_contained(Sleeps, Call);
}

bool hasTimedOut(const Registers &At) {
  const long Call = At.systemCall().Number;
  return isTimedWait(Call) &&
         At.result() == (Call == SYS_futex ? -ETIMEDOUT : 0);
}

} // namespace tma
