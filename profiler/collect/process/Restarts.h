// Which sleeping threads can be stopped without their noticing.
#pragma once

#include "profiler/collect/process/ProcFs.h"
#include "profiler/collect/process/Registers.h"

namespace tma {

struct BlockedCall {
  /// None in a page fault.
  std::optional<SystemCall> Call;
  /// Only the stack pointer and the address are known.
  Registers At = {};
};
/// From the text of /proc/TID/syscall. Nothing if the thread is running.
std::optional<BlockedCall> parseSyscallFile(llvm::StringRef Line);

/// Whether the thread sleeps in a call that goes on after a stop just as it
/// would have, with the same deadline.
bool sleepsRestartably(ThreadId Id);

} // namespace tma
