// Makes system calls on behalf of a stopped thread.
#pragma once

#include "profiler/collect/process/ProcFs.h"
#include "profiler/collect/process/StoppedThread.h"

#include <optional>

namespace tma {

/// Whether a seccomp filter that we do not share might punish the thread for a
/// call that its program never makes.
bool hasOwnSeccompFilter(const ProcFields &Status);

class SyscallInjector {
public:
  SyscallInjector(StoppedThread &Thread, llvm::ArrayRef<Mapping> Mappings);

  /// The call's result, or nothing if a signal came first or the call could
  /// not be made. The thread's registers are left as they were, and a call of
  /// its own that the stop interrupted is restarted as if nothing had happened.
  std::optional<int64_t> call(const SystemCall &Call);

  /// The same, but a positive result is added to that of the call which the
  /// thread is leaving.
  std::optional<int64_t> continueTransfer(const SystemCall &Call) {
    return run(Call, true);
  }

  /// Has the thread make the call once it is released. For calls that never
  /// return.
  void callOnRelease(const SystemCall &Call);

private:
  std::optional<int64_t> run(const SystemCall &Call, bool AddResult);
  std::optional<int64_t> awaitResult(uint64_t ReturnAddress);

  StoppedThread &Thread;
  /// Where the stub goes, or 0 if the process has no place for it.
  uint64_t StubAddress = 0;
};

} // namespace tma
