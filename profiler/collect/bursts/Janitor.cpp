#include "profiler/collect/bursts/Janitor.h"

#include "profiler/collect/bursts/x86_64/ProgramCode.h"
#include "profiler/collect/bursts/x86_64/SharedMemory.h"
#include "profiler/collect/process/Restarts.h"

#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <list>
#include <map>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

/// A timeout that began at most this long ago may start over.
constexpr auto JustBegun = 3ms;
constexpr auto Pause = 1ms;
/// For how long the forked process keeps trying.
constexpr auto LongestWatch = 10min;
constexpr auto ReadingPause = 50ms;
/// A burst that the profiler did not live to end says so one instruction before
/// it leaves our memory. This is for that instruction.
constexpr auto Grace = 250ms;

/// One process that may have the memory.
class Occupied {
public:
  Occupied(pid_t Process, pid_t Profiler)
      : Process(Process), Profiler(Profiler) {}

  /// True if there is nothing more to be done for it.
  bool clean() {
    const auto Now = steady_clock::now();
    const bool LookedJustNow = Now - std::exchange(LastLook, Now) < JustBegun;
    if (Now >= NextReading && !findMemory())
      return true;
    if (Now < SafeFrom)
      return Now > GiveUpOnBurst;
    for (const pid_t Thread : threadsOf(Process))
      if (mayStop({Process, Thread}, LookedJustNow) && unmapWith(Thread))
        return IsForbidden || !findMemory();
    return false;
  }

private:
  bool findMemory() {
    const pid_t Thread = liveThreadOf(Process);
    if (!Thread)
      return false;
    Code.refresh(Thread);
    Memory = x86::SharedMemory::leftBy(Profiler, Code.mappings());
    NextReading = steady_clock::now() + ReadingPause;
    if (Memory && x86::SharedMemory::isInUse(Thread, Memory))
      SafeFrom = NextReading + Grace;
    return Memory != 0;
  }

  bool mayStop(ThreadId Id, bool LookedJustNow) {
    const uint64_t Turn = accountOf(Id).value_or(SchedulerAccount{}).Turns;
    const bool HasJustRun =
        std::exchange(Turns[Id.Thread], Turn) != Turn && LookedJustNow;
    const ThreadState State = stateOf(Id);
    return !State.IsWorker &&
           (State.Letter == 'R' ||
            (State.Letter == 'S' && (HasJustRun || sleepsRestartably(Id))));
  }

  /// False if another thread, or another moment, may do better.
  bool unmapWith(pid_t Id) {
    const auto Stopped = StoppedThread::stop(Process, Id);
    const ProcFields Status = ProcFields::status(Id);
    IsForbidden = Stopped ? hasOwnSeccompFilter(Status)
                          : Stopped.getError() != std::errc::no_such_process &&
                                !Status.number("TracerPid");
    if (!Stopped || IsForbidden)
      return IsForbidden;
    // Not in a restartable sequence, nor stepping itself.
    const Registers &R = (*Stopped)->registers();
    return !R.isChecked() &&
           (R.inSystemCall() || Code.isTranslatable(R.pc())) &&
           x86::SharedMemory::unmap(**Stopped, Memory, Code.mappings());
  }

  pid_t Process, Profiler;
  x86::ProgramCode Code;
  uint64_t Memory = 0;
  std::map<pid_t, uint64_t> Turns;
  steady_clock::time_point LastLook, NextReading, SafeFrom;
  steady_clock::time_point GiveUpOnBurst = steady_clock::now() + 20 * Grace;
  bool IsForbidden = false;
};

} // namespace

Janitor::Janitor(pid_t Root) : Profiler(getpid()) {
  int Ends[2];
  if (pipe2(Ends, O_CLOEXEC) != 0)
    return;
  const pid_t Parent = fork();
  if (Parent != 0) {
    close(Ends[0]);
    Lifeline = Ends[1];
    if (Parent > 0)
      sys::RetryAfterSignal(-1, waitpid, Parent, nullptr, 0);
    return;
  }
  // What kills our process group must spare it, and nobody waits for its end.
  setsid();
  if (fork() != 0)
    _exit(0);
  prctl(PR_SET_NAME, "tma-janitor");
  dup2(Ends[0], STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  char None = 0;
  sys::RetryAfterSignal(-1, read, STDIN_FILENO, &None, 1);
  std::vector<pid_t> Family = descendantsOf(Root);
  Family.push_back(Root);
  erase_if(Family, [&](pid_t Process) {
    return !x86::SharedMemory::leftBy(Profiler,
                                      readMappings(liveThreadOf(Process)));
  });
  if (!Family.empty())
    std::this_thread::sleep_for(Grace);
  clean(Family, LongestWatch);
  _exit(0);
}

Janitor::~Janitor() { close(Lifeline); }

bool Janitor::clean(ArrayRef<pid_t> Processes, milliseconds Patience) const {
  std::list<Occupied> Left;
  for (const pid_t Process : Processes)
    Left.emplace_back(Process, Profiler);
  const auto Deadline = steady_clock::now() + Patience;
  while (true) {
    Left.remove_if([](Occupied &R) { return R.clean(); });
    if (Left.empty() || steady_clock::now() > Deadline)
      return Left.empty();
    std::this_thread::sleep_for(Pause);
  }
}

} // namespace tma
