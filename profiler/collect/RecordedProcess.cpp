#include "profiler/collect/RecordedProcess.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace std::chrono;

namespace tma {

RecordedProcess::RecordedProcess(pid_t Process)
    : Process(Process),
      PidDescriptor(static_cast<int>(syscall(SYS_pidfd_open, Process, 0))) {}

RecordedProcess::~RecordedProcess() {
  close(PidDescriptor);
  for (const auto &[Signal, Action] : OldActions)
    sigaction(Signal, &Action, nullptr);
}

void RecordedProcess::handle(int Signal, const struct sigaction &Action) {
  sigaction(Signal, &Action, &OldActions[Signal]);
}

bool RecordedProcess::awaitExit(nanoseconds Time) const {
  pollfd Exit = {.fd = PidDescriptor, .events = POLLIN};
  const timespec Limit = {Time / 1s, Time % 1s / 1ns};
  return ppoll(&Exit, 1, &Limit, nullptr) > 0;
}

} // namespace tma
