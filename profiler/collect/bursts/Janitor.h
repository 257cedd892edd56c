// Takes the tracer's memory out of processes that outlive a recording, even if
// the profiler is killed.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <chrono>
#include <sys/types.h>

namespace tma {

class Janitor {
public:
  /// Forks a process that sleeps until this object or this process dies, and
  /// then cleans whatever is left in Root and its descendants. Make it before
  /// any thread.
  explicit Janitor(pid_t Root);
  Janitor(const Janitor &) = delete;
  Janitor &operator=(const Janitor &) = delete;
  ~Janitor();

  /// Does that now, in these processes. It takes a thread that is running, or
  /// asleep in a call that a stop does not harm. False if one had none for this
  /// long. Mind what StoppedThread says about wait().
  bool clean(llvm::ArrayRef<pid_t> Processes,
             std::chrono::milliseconds Patience) const;

private:
  pid_t Profiler;
  /// The other process wakes when this is closed.
  int Lifeline = -1;
};

} // namespace tma
