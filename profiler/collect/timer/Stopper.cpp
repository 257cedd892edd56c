#include "profiler/collect/timer/Stopper.h"

#include "profiler/collect/process/Hazards.h"
#include "profiler/collect/process/StoppedThread.h"

using namespace llvm;

namespace tma {

Snapshot::Snapshot(ThreadId Id, const Registers &At)
    : Id(Id), At(At), Stack(readArray<uint8_t>(Id.Thread, At.stackPointer(),
                                               SampledStackBytes)) {}

Sample Snapshot::asSample(uint32_t Weight) const {
  const RegisterFile InDwarfOrder = {
      {At.rax, At.rdx, At.rcx, At.rbx, At.rsi, At.rdi, At.rbp, At.rsp, At.r8,
       At.r9, At.r10, At.r11, At.r12, At.r13, At.r14, At.r15, At.rip}};
  return {Id.Process, Id.Thread, Weight, InDwarfOrder, Stack};
}

std::vector<Mapping> readCodeMappings(pid_t Thread) {
  std::vector<Mapping> Code = readMappings(Thread);
  std::erase_if(Code, [](const Mapping &M) { return !M.Executable; });
  return Code;
}

const std::optional<std::string> &Stopper::obstacleIn(ThreadId Id) {
  Verdict &Known = Processes[Id.Process];
  if (std::vector<Mapping> Code = readCodeMappings(Id.Thread);
      !Code.empty() && Code != Known.Code) {
    Known.Obstacle = whyNotToStop(Id.Process, Code);
    Known.Code = std::move(Code);
  }
  return Known.Obstacle;
}

std::optional<Snapshot> Stopper::look(ThreadId Id) {
  const auto Refuse = [&](const std::string &Why) {
    Refusals[ProcFields::status(Id.Process).text("Name").str()] = Why;
    return std::nullopt;
  };
  if (const std::optional<std::string> &Obstacle = obstacleIn(Id))
    return Refuse(*Obstacle);
  // Last, so that the thread has no time to fall asleep. What a stop cuts
  // short in a worker could not be repaired.
  if (const ThreadState State = stateOf(Id);
      State.Letter != 'R' || State.IsWorker)
    return std::nullopt;
  const auto Stopped = StoppedThread::stop(Id.Process, Id.Thread);
  if (Stopped)
    return Snapshot(Id, (*Stopped)->registers());
  if (Stopped.getError() == std::errc::no_such_process)
    return std::nullopt;
  return Refuse(explainRefusal(Id.Thread, Stopped.getError()));
}

} // namespace tma
