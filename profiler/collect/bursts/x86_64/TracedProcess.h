// All that the tracer keeps for one program in one process.
#pragma once

#include "profiler/collect/bursts/x86_64/Explorer.h"
#include "profiler/collect/bursts/x86_64/SharedMemory.h"

#include <chrono>

namespace tma {

class TracedProcess {
public:
  /// Adds to Held whenever it holds a thread.
  TracedProcess(pid_t Process, std::string Program,
                std::chrono::nanoseconds &Held);

  const std::string &program() const { return Program; }

  std::optional<Burst> trace(pid_t Thread, unsigned Length);
  void expect(uint64_t Address) { Ahead.add({Address}); }
  /// Why it will never be traced, if so.
  const std::optional<std::string> &refusal() const { return Refusal; }

private:
  bool prepare(pid_t Thread);
  void inspect(pid_t Thread, llvm::ArrayRef<Mapping> NewCode);

  std::optional<Burst> visit(pid_t Thread, unsigned Length);
  std::optional<x86::LogEnding> hold(pid_t Id, unsigned Length);
  bool mapMemory(StoppedThread &Thread);
  x86::LogEnding runBurst(StoppedThread &Thread);
  x86::LogEnding runTranslation(StoppedThread &Thread, x86::Offset Entry);
  std::optional<x86::Offset> translateNow(uint64_t Address);
  void translateAhead(const std::optional<Burst> &Latest);

  pid_t Process;
  std::string Program;
  std::chrono::nanoseconds &Held;
  x86::ProgramCode Code;
  std::unique_ptr<x86::SharedMemory> Memory;
  std::optional<x86::CodeCache> Cache;
  std::optional<std::string> Refusal;

  /// It would notice our memory, so that is mapped for one burst at a time.
  bool WatchesItsMemory = false;
  /// The tracer has been here before, and has translated ahead.
  bool IsWarm = false;
  /// Some of the code that was translated has changed or gone.
  bool IsStale = false;
  /// A burst has met untranslated code since the last whole one.
  bool HasPaused = false;
  /// Where to translate on, once the thread is running again.
  x86::Leads Ahead;
  /// How many more times a burst may pause for untranslated code.
  unsigned Pauses;
};

} // namespace tma
