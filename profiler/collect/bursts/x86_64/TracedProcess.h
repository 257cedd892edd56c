// All that the tracer keeps for one process, and the course of one burst.
#pragma once

#include "profiler/collect/bursts/x86_64/Explorer.h"
#include "profiler/collect/bursts/x86_64/SharedMemory.h"

#include <chrono>

namespace tma {

class TracedProcess {
public:
  /// Adds to Held whenever it holds a thread.
  TracedProcess(pid_t Process, std::chrono::nanoseconds &Held)
      : Process(Process), Held(Held), Code(Process) {}

  std::optional<Burst> trace(pid_t Thread, unsigned Length);
  /// Why it is not being traced, if there is a lasting reason.
  const std::optional<std::string> &refusal() const { return Refusal; }

private:
  bool prepare(pid_t Thread);
  void inspect(pid_t Thread, llvm::ArrayRef<Mapping> NewCode);
  void startAfresh();
  std::optional<Burst> visit(pid_t Thread, unsigned Length);
  std::optional<x86::LogEnding> hold(pid_t Thread, unsigned Length);
  bool mapMemory(StoppedThread &Thread);
  x86::LogEnding runBurst(StoppedThread &Thread);
  x86::LogEnding runTranslation(StoppedThread &Thread, x86::Offset Entry);
  std::optional<x86::Offset> translateNow(uint64_t Address);

  pid_t Process;
  std::chrono::nanoseconds &Held;
  x86::ProgramCode Code;
  std::unique_ptr<x86::SharedMemory> Memory;
  std::optional<x86::CodeCache> Cache;
  std::optional<std::string> Refusal;

  /// The size of its address space when its mappings were last read.
  std::string Footprint;
  /// It would notice our memory, so that is mapped for one burst at a time.
  bool WatchesItsMemory = false;
  /// Something has been translated since the cache was last emptied.
  bool IsWarm = false;
  /// A block found that its original had changed.
  bool IsStale = false;
  /// Where to translate on, once the thread is running again.
  x86::Leads Ahead;
  /// How many more times a burst may pause for untranslated code.
  unsigned Pauses = 0;
};

} // namespace tma
