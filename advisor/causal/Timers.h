// The timers of an experiment: those that stop the program's threads, the one
// that wakes their tracer, and those that the threads wait for themselves.
#pragma once

#include "profiler/collect/process/Registers.h"
#include "profiler/collect/timer/PerfEvent.h"

#include "llvm/Support/Error.h"

#include <csignal>
#include <linux/filter.h>
#include <optional>

namespace tma {

/// Sends the thread SIGSTOP whenever it has run in user mode for \p Step.
llvm::ErrorOr<PerfEvent> stepTimer(pid_t Thread,
                                   std::chrono::duration<double> Step);
/// Whether the SIGSTOP at which a traced thread has stopped is from that timer.
bool isStep(pid_t Thread);

/// Lets the thread that starts it wait for its children, but not for long.
class Ticker {
public:
  Ticker() = default;
  Ticker(const Ticker &) = delete;
  Ticker &operator=(const Ticker &) = delete;
  ~Ticker();

  llvm::Error start(std::chrono::duration<double> Period);
  /// False if a tick came before any child had news.
  bool awaitChild() const;

private:
  std::optional<timer_t> Timer;
  struct sigaction Before = {};
  sigset_t Tick = {};
};

/// Stops a thread at each wait that may time out, and at `exit_group`.
std::vector<sock_filter> timedWaitFilter();
bool isTimedWait(long Call);
/// Of a thread that is leaving a system call.
bool hasTimedOut(const Registers &At);

} // namespace tma
