// What a system call is, and what a thread that is blocked in it waits for.
#pragma once

#include "profiler/collect/process/ProcFs.h"
#include "profiler/collect/process/Registers.h"
#include "profiler/profile/Waiting.h"

#include <set>

namespace tma {

/// When all threads are blocked, most only wait for one of the others. The
/// later in this list, the likelier it is that a wait is the real one.
enum class Blame : uint8_t { OnlyJoins, Idle, Lock, Outside, Disk };

struct Activity {
  /// With its cause, call and file.
  KernelEntry Entry;
  Blame Rank = Blame::Outside;
};

class CallInterpreter {
public:
  CallInterpreter();

  Activity interpret(ThreadId Id, SystemCall Call) const;

private:
  void inspectDescriptor(ThreadId Id, int Descriptor, Activity &Into) const;

  /// The inodes of the pipes that the program got from us. Any other pipe
  /// without a name has the program at both ends.
  std::set<uint64_t> OuterPipes;
};

} // namespace tma
