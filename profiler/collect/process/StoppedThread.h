// One thread of another process, held with ptrace for as short a time as
// possible.
#pragma once

#include "profiler/collect/process/ProcFs.h"
#include "profiler/collect/process/Registers.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/ErrorOr.h"

#include <csignal>
#include <memory>
#include <optional>
#include <sys/types.h>
#include <vector>

namespace tma {

/// The thread runs on, untraced, when this object dies, and gets any signal or
/// job-control stop that came meanwhile. Read its memory with readMemory().
///
/// The exit status of our own children is left for the caller to collect. But
/// the kernel reports ptrace stops to any wait(), so no other thread of ours
/// may be waiting for the process while this object lives: poll a pidfd
/// instead.
class StoppedThread {
public:
  /// Stops the thread and repairs the system call, if any, that this cut short.
  /// That can last as long as the call blocks. Stop only running threads, since
  /// the timeout of a sleeping one may start over. Ask whyNotToStop() first.
  /// Fails with no_such_process if it has gone or another profiler holds a
  /// thread of the process, or else with what explainRefusal() explains.
  static llvm::ErrorOr<std::unique_ptr<StoppedThread>> stop(pid_t Process,
                                                            pid_t Thread);

  StoppedThread(const StoppedThread &) = delete;
  StoppedThread &operator=(const StoppedThread &) = delete;
  ~StoppedThread();

  /// Says whether it found work. IsLastCall if we are about to sleep.
  using Attendant = llvm::function_ref<bool(bool IsLastCall)>;

  pid_t id() const { return Thread; }
  const Registers &registers() const { return Current; }
  void setRegisters(const Registers &New);
  /// Writes whole words, even into read-only code.
  bool patch(uint64_t Address, llvm::ArrayRef<uint64_t> Words);

  enum class Reason { Interrupt, SystemCall, Signal, JobControl, Gone };
  Reason reason() const { return Why; }
  /// Nothing is waiting to happen to the thread, so it may be sent elsewhere.
  bool isIdle() const {
    return Why == Reason::Interrupt || Why == Reason::SystemCall;
  }

  /// It runs on another CPU than we do.
  bool isElsewhere() const { return IsElsewhere; }
  /// What it has lost to us so far. On a busy machine, or in a transfer that
  /// blocks, it would have waited anyway, so waits are capped, but for the time
  /// that it is known to have spent on our work.
  std::chrono::nanoseconds cost(std::chrono::nanoseconds Working) const;

  /// These two run the thread until a system call, or until it stops for
  /// another reason. The first stops on entry and exit; the second stops on
  /// entry and skips the call. Both discard a signal that is being delivered.
  void runThroughSystemCall();
  /// If the thread is elsewhere, Attend is called over and over at first, and
  /// for as long as it keeps finding work.
  void runUpToSystemCall(Attendant Attend = nullptr);
  /// Brings it from the end of a system call to where signals are handled and
  /// interrupted calls restarted. It runs no instruction on the way.
  void runToInterrupt();

  /// The signal that is being delivered, if the reason is Signal.
  siginfo_t signal() const;
  void discardSignal();
  /// Signals for this very thread that wait behind the present stop.
  std::vector<siginfo_t> queuedSignals() const;

private:
  StoppedThread(pid_t Process, pid_t Thread, bool IsElsewhere, ProcessLock Lock)
      : Process(Process), Thread(Thread), IsElsewhere(IsElsewhere),
        Lock(std::move(Lock)) {}
  void resume(int Request, Attendant Attend = nullptr);
  std::optional<siginfo_t> nextStop(Attendant Attend);
  void waitForStop(Attendant Attend = nullptr);
  void releaseCorpse();

  pid_t Process;
  pid_t Thread;
  bool IsElsewhere;
  /// Keeps other profilers away from the process.
  ProcessLock Lock;
  std::chrono::nanoseconds CpuBefore = ownCpuTime();
  std::chrono::steady_clock::time_point Began =
      std::chrono::steady_clock::now();
  Reason Why = Reason::Gone;
  int Signal = 0;
  unsigned Stops = 0;
  /// Times that we stayed awake for a stop in vain.
  unsigned VainVigils = 0;
  Registers Current = {};
};

} // namespace tma
