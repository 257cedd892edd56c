// The program as our child process. There is one at a time.
#pragma once

#include "profiler/collect/Launch.h"
#include "profiler/profile/Profile.h"

#include <chrono>
#include <csignal>
#include <map>
#include <memory>

namespace tma {

class Child {
public:
  /// The process waits before its exec, so that events can be attached to it.
  /// From now on the signals that would end us go to it instead.
  static llvm::Expected<std::unique_ptr<Child>> fork(const Launch &Program);
  ~Child();

  /// The file that it is about to run, with no symbolic links.
  std::string file() const;
  pid_t id() const { return Process; }
  llvm::Error start();

  /// Whether it ends within this time.
  bool endsWithin(std::chrono::nanoseconds Time);
  /// Once it has ended: sets the exit status and the totals.
  void reap(Run &Into);

private:
  Child(const Launch &Program, pid_t Process, int Channel);

  const Launch &Program;
  pid_t Process;
  /// Carries the word to start one way, and the reason for failing the other.
  int Channel;
  int PidDescriptor;
  std::map<int, struct sigaction> OldActions;
  std::chrono::steady_clock::time_point Started;
  std::optional<std::chrono::steady_clock::time_point> Ended;
};

} // namespace tma
