// Looks at running threads by stopping them for a moment.
#pragma once

#include "profiler/collect/process/ProcFs.h"
#include "profiler/collect/process/Registers.h"
#include "profiler/collect/timer/Sampler.h"

#include <map>

namespace tma {

/// The state of a thread, with its own copy of the stack.
struct Snapshot {
  ThreadId Id;
  /// Those that are not known are 0.
  Registers At = {};
  std::vector<uint8_t> Stack;

  /// Reads the stack.
  Snapshot(ThreadId Id, const Registers &At);
  Sample asSample(uint32_t Weight = 1) const;
};

/// Mind what StoppedThread says about wait().
class Stopper {
public:
  /// Nothing if the thread is not running, or cannot or must not be stopped.
  std::optional<Snapshot> look(ThreadId Id);
  void forget(pid_t Process) { Processes.erase(Process); }

  /// The programs that could not be stopped, each with the reason and the cure.
  const std::map<std::string, std::string> &refusals() const {
    return Refusals;
  }

private:
  struct Verdict {
    /// The mappings for which it holds.
    std::vector<Mapping> Code;
    std::optional<std::string> Obstacle;
  };
  const std::optional<std::string> &obstacleIn(ThreadId Id);

  std::map<pid_t, Verdict> Processes;
  std::map<std::string, std::string> Refusals;
};

/// The executable ones of a thread's mappings.
std::vector<Mapping> readCodeMappings(pid_t Thread);

} // namespace tma
