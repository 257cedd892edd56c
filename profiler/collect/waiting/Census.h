// Asks /proc, time and again, what each thread of a program is doing. No thread
// is stopped or woken for it.
#pragma once

#include "profiler/collect/timer/Stopper.h"
#include "profiler/collect/waiting/Calls.h"

#include <memory>

namespace tma {

/// A thread in the kernel, and the way by which it came there.
struct Wait {
  Activity Doing;
  Snapshot State;
};

class Census {
public:
  using Duration = std::chrono::nanoseconds;

  explicit Census(pid_t Root) : Processes{Root} {}

  struct Result {
    /// No thread could run.
    bool IsBlocked = false;
    /// If so, the wait that held up the rest. If not, a wait for a lock, which
    /// stands for Waiters of them. Null if there is none, or it is unknown.
    std::shared_ptr<const Wait> Blamed;
    unsigned Waiters = 0;
  };
  Result take();
  /// What the threads have done until now is no part of the run.
  void ignorePast();

  llvm::ArrayRef<pid_t> processes() const { return Processes; }
  /// Those that have lately spent much of their CPU time in the kernel.
  std::vector<ThreadId> threadsInKernel() const;
  /// Summed over all threads so far.
  Duration queued() const { return Queued; }
  /// The scheduler's accounts show that some thread was runnable for at least
  /// this long.
  Duration surelyActive() const { return Settled + Busiest; }

private:
  struct Watched {
    ThreadState State;
    std::optional<SchedulerAccount> Account;
    /// Since the last census.
    bool HasRun = true;
    /// Runnable, since all were last seen blocked.
    Duration Active{};
    /// At the start of the stretch over which IsInKernel is being judged.
    ThreadState Earlier;
    bool IsInKernel = false;
    /// Its latest wait that could be read, and whether it is still in it.
    std::shared_ptr<const Wait> Last;
    bool IsCurrent = false;
    bool IsUsers = false;

    bool isBlocked() const;
  };

  void list();
  void update(ThreadId Id, Watched &W);
  bool isStillBlocked() const;
  void readWait(ThreadId Id, Watched &W, bool OnlyLock);
  Result blameOne();
  Result countLockWaiters();

  std::vector<pid_t> Processes;
  std::map<ThreadId, Watched> Threads;
  CallInterpreter Calls;
  Duration Queued{}, Settled{}, Busiest{};
  unsigned Turn = 0;
};

} // namespace tma
