// The program as our child process.
#pragma once

#include "profiler/collect/RecordedProcess.h"

#include <memory>

namespace tma {

class Child final : public RecordedProcess {
public:
  /// The process waits before its exec, so that events can be attached to it.
  /// From now on the signals that would end us go to it instead.
  static llvm::Expected<std::unique_ptr<Child>> fork(const Launch &Program);
  ~Child() override;

  std::string file() const override;
  llvm::Error start() override;
  bool endsWithin(std::chrono::nanoseconds Time) override;
  /// Reaps it.
  void finish(Run &Into) override;

private:
  Child(const Launch &Program, pid_t Process, int Channel);

  const Launch &Program;
  /// Carries the word to start one way, and the reason for failing the other.
  int Channel;
  std::chrono::steady_clock::time_point Started;
  std::optional<std::chrono::steady_clock::time_point> Ended;
};

} // namespace tma
