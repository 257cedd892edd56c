// A say in when the threads of a command in a view may run. A thread can have
// only one tracer, so whoever wants to stop it must go through the view's.
#pragma once

#include "llvm/Support/Error.h"

#include <linux/filter.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <vector>

namespace tma {

/// A thread in a ptrace stop, and how the view would let it go on.
struct TracedStop {
  pid_t Thread = 0;
  /// As wait() gave it.
  int Status = 0;
  __ptrace_request Request = PTRACE_CONT;
  int Signal = 0;

  int event() const { return Status >> 16; }
  /// The kernel reads whole words, and glibc's ptrace() hands it the request
  /// with whatever the upper half of its register holds.
  void resume() const {
    syscall(SYS_ptrace, long{Request}, long{Thread}, nullptr, long{Signal});
  }
};

/// All of these are called on the tracing thread, which ends with the command.
class Escort {
public:
  virtual ~Escort() = default;

  /// NAME=value settings for the command.
  virtual std::vector<std::string> settings() const = 0;
  /// A seccomp program that stops threads at further calls.
  virtual std::vector<sock_filter> filter() const = 0;
  /// The process is traced, and has yet to execute the command.
  virtual llvm::Error begin(pid_t Leader) = 0;
  /// Returns once wait() would not block.
  virtual void await() = 0;
  /// The escort resumes the thread, now or in a later call.
  virtual void stopped(TracedStop Stop) = 0;
  virtual void ended(pid_t Thread) = 0;
};

} // namespace tma
