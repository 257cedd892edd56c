#include "profiler/collect/bursts/BurstTracer.h"

// Another architecture needs only its own TracedProcess, which may refuse them
// all.
#include "profiler/collect/bursts/x86_64/TracedProcess.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma {

BurstTracer::BurstTracer(std::string CacheFolder)
    : Shared{KnownCode(std::move(CacheFolder))} {}
BurstTracer::~BurstTracer() = default;

std::optional<Burst> BurstTracer::trace(pid_t Process, pid_t Thread,
                                        unsigned Length, Burst::Detail Kept) {
  Latest = Process;
  std::unique_ptr<TracedProcess> &Traced = Processes[Process];
  const std::string Program = programOf(Thread);
  if (!Traced || (!Program.empty() && Program != Traced->program()))
    Traced = std::make_unique<TracedProcess>(Process, Program, Shared);
  const bool WasRefused = Traced->refusal().has_value();
  std::optional<Burst> Result = Traced->trace(Thread, Length, Kept);
  if (WasRefused || !Traced->refusal())
    return Result;

  const ProcFields Status = ProcFields::status(Thread);
  const std::string Sentence =
      (Status.text("Name") + " was not traced: " + *Traced->refusal() + ".")
          .str();
  if (!Status.isAlive())
    forget(
        Process); // A dying thread refuses many things, and means none of them.
  else if (!is_contained(Limitations, Sentence))
    Limitations.push_back(Sentence);
  return Result;
}

bool BurstTracer::hasVisited(pid_t Process) const {
  const auto Traced = Processes.find(Process);
  return Traced != Processes.end() && Traced->second->isWarm();
}

void BurstTracer::expect(pid_t Process, uint64_t Address,
                         ArrayRef<uint8_t> Stack) {
  if (const auto Traced = Processes.find(Process); Traced != Processes.end())
    Traced->second->expect(Address, Stack);
}

bool BurstTracer::translateAhead() {
  const auto Traced = Processes.find(Latest);
  return Traced != Processes.end() && Traced->second->translateAhead();
}

void BurstTracer::forget(pid_t Process) { Processes.erase(Process); }

} // namespace tma
