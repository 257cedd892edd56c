// A process that was running before we came, and may go on afterwards.
#pragma once

#include "profiler/collect/RecordedProcess.h"

#include <memory>

namespace tma {

class Service final : public RecordedProcess {
public:
  /// It is recorded until it exits, Duration has passed unless that is zero, or
  /// we get a signal that would have ended us. It is sent none. Fails unless it
  /// can be sampled and, if WantsBursts, traced.
  static llvm::Expected<std::unique_ptr<Service>>
  join(pid_t Process, std::chrono::duration<double> Duration, bool WantsBursts);

  std::string file() const override { return File; }
  llvm::Error start() override;
  bool endsWithin(std::chrono::nanoseconds Time) override;
  void finish(Run &Into) override;

private:
  using Clock = std::chrono::steady_clock;
  /// Of it and its descendants, living or waited for, since they began.
  struct Usage {
    uint64_t UserTicks = 0, KernelTicks = 0;
    uint64_t MinorFaults = 0, MajorFaults = 0;
    uint64_t BytesRead = 0, BytesWritten = 0;
  };

  Service(pid_t Process, std::chrono::duration<double> Duration);
  void readUsage();

  std::chrono::duration<double> Duration;
  std::string File;
  std::vector<std::string> Command;
  Clock::time_point Started, NextReading;
  std::optional<Clock::time_point> Ended;
  Usage Before, Latest;
};

} // namespace tma
