// All that the tracer keeps for one program in one process.
#pragma once

#include "profiler/collect/bursts/x86_64/Explorer.h"
#include "profiler/collect/bursts/x86_64/SharedMemory.h"

#include <chrono>

namespace tma {

class TracedProcess {
public:
  TracedProcess(pid_t Process, std::string Program,
                BurstTracer::Common &Shared);

  const std::string &program() const { return Program; }

  std::optional<Burst> trace(pid_t Thread, unsigned Length, Burst::Detail Kept);
  void expect(uint64_t Address, llvm::ArrayRef<uint8_t> Stack);
  bool translateAhead();
  bool isWarm() const { return IsWarm; }
  /// Why it will never be traced, if so.
  const std::optional<std::string> &refusal() const { return Refusal; }

private:
  bool prepare(pid_t Thread);
  void inspect(pid_t Thread, llvm::ArrayRef<Mapping> NewCode);
  void recall(llvm::ArrayRef<Mapping> Mappings);
  void noteRunning(uint64_t Address);

  std::optional<Burst> visit(pid_t Thread, unsigned Length, Burst::Detail Kept);
  std::optional<x86::LogEnding> hold(pid_t Id, unsigned Length);
  bool mapMemory(StoppedThread &Thread);
  x86::LogEnding runBurst(StoppedThread &Thread);
  x86::LogEnding runTranslation(StoppedThread &Thread);
  bool serve(bool IsLastCall);
  bool translateMiss(uint64_t Address, int Budget, int Price);
  bool translateNow(uint64_t Address, int Budget);
  void catchUp(const std::optional<Burst> &Latest);

  pid_t Process;
  std::string Program;
  BurstTracer::Common &Shared;
  x86::ProgramCode Code;
  /// By the start of each mapping of a file's code.
  llvm::DenseMap<uint64_t, KnownCode::Blocks *> KnownAt;
  std::unique_ptr<x86::SharedMemory> Memory;
  std::optional<x86::CodeCache> Cache;
  std::optional<x86::Explorer> Ahead;
  std::optional<std::string> Refusal;

  /// It would notice our memory, so that is mapped for one burst at a time.
  bool WatchesItsMemory = false;
  /// The tracer has been here before, and has translated ahead.
  bool IsWarm = false;
  /// Some of the code that was translated has changed or gone.
  bool IsStale = false;
  /// How many instructions it seems worth translating ahead.
  int Appetite = 0;
};

} // namespace tma
