// One thread of another process, held with ptrace for as short a time as
// possible.
#pragma once

#include "profiler/collect/process/Registers.h"

#include "llvm/ADT/ArrayRef.h"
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
  /// Fails with no_such_process, or with what explainRefusal() explains.
  static llvm::ErrorOr<std::unique_ptr<StoppedThread>> stop(pid_t Process,
                                                            pid_t Thread);

  StoppedThread(const StoppedThread &) = delete;
  StoppedThread &operator=(const StoppedThread &) = delete;
  ~StoppedThread();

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

  unsigned stopsSoFar() const { return Stops; }

  /// These two run the thread until a system call, or until it stops for
  /// another reason. The first stops on entry and exit; the second stops on
  /// entry and skips the call. Both discard a signal that is being delivered.
  void runThroughSystemCall();
  void runUpToSystemCall();

  /// The signal that is being delivered, if the reason is Signal.
  siginfo_t signal() const;
  void discardSignal();
  /// Signals for this very thread that wait behind the present stop.
  std::vector<siginfo_t> queuedSignals() const;

private:
  StoppedThread(pid_t Process, pid_t Thread, bool IsElsewhere)
      : Process(Process), Thread(Thread), IsElsewhere(IsElsewhere) {}
  void resume(int Request);
  std::optional<siginfo_t> nextStop() const;
  void waitForStop();
  void releaseCorpse();

  pid_t Process;
  pid_t Thread;
  /// It runs on another CPU than we do.
  bool IsElsewhere;
  Reason Why = Reason::Gone;
  int Signal = 0;
  unsigned Stops = 0;
  Registers Current = {};
};

} // namespace tma
