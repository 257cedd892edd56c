// The process that is recorded. There is one at a time.
#pragma once

#include "profiler/collect/Launch.h"
#include "profiler/profile/Profile.h"

#include <chrono>
#include <csignal>
#include <map>

namespace tma {

class RecordedProcess {
public:
  RecordedProcess(const RecordedProcess &) = delete;
  RecordedProcess &operator=(const RecordedProcess &) = delete;
  virtual ~RecordedProcess();

  pid_t id() const { return Process; }
  /// The file that it runs, with no symbolic links.
  virtual std::string file() const = 0;
  /// The run that is recorded begins here.
  virtual llvm::Error start() = 0;
  /// Whether that run ends within this time.
  virtual bool endsWithin(std::chrono::nanoseconds Time) = 0;
  /// Once it has: sets the command, the exit status and the totals.
  virtual void finish(Run &Into) = 0;

protected:
  explicit RecordedProcess(pid_t Process);

  /// Until this object dies.
  void handle(int Signal, const struct sigaction &Action);
  /// Returns sooner if we get a signal or, on all but old kernels, it exits.
  /// Says whether that was why.
  bool awaitExit(std::chrono::nanoseconds Time) const;
  bool canAwaitExit() const { return PidDescriptor >= 0; }

private:
  pid_t Process;
  int PidDescriptor;
  std::map<int, struct sigaction> OldActions;
};

} // namespace tma
