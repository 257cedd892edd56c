// Finds out what threads do in the kernel, which an ordinary user may not
// sample. But a request to stop is honoured only on the way out of the kernel,
// where the registers still tell of the call or the fault that led in.
#pragma once

#include "profiler/collect/waiting/Census.h"

namespace tma {

/// Mind what StoppedThread says about wait().
class KernelProbe {
public:
  /// If it is time, looks at one of these threads. Gives nothing unless that
  /// was in the kernel. The entry has the CPU seconds for which it stands.
  std::optional<Wait> probe(llvm::ArrayRef<ThreadId> Suspects);
  void forget(pid_t Process);

  const std::map<std::string, std::string> &refusals() const {
    return Stops.refusals();
  }

private:
  Stopper Stops;
  CallInterpreter Calls;
  /// For each thread, the CPU time that probes account for.
  std::map<ThreadId, std::chrono::nanoseconds> Accounted;
  std::chrono::steady_clock::time_point Due;
  ThreadId Latest;
  unsigned Probes = 0;
};

} // namespace tma
