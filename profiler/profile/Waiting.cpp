#include "profiler/profile/Waiting.h"

#include "profiler/profile/Profile.h"

#include <algorithm>

namespace tma {
namespace {

/// Below this, starting and ending the process may be most of its time.
constexpr double MinSeconds = 0.2;

bool mostlyWaited(const Run &R, double CpuSeconds) {
  const std::optional<double> Blocked = R.Waits.BlockedSeconds;
  // A busy machine looks the same from the totals, so half is not enough.
  if (!Blocked)
    return CpuSeconds > 0 && R.WallSeconds > MinSeconds &&
           CpuSeconds + R.Waits.RunQueueSeconds < R.WallSeconds / 5;
  // With CPUs to spare, the rest takes no longer than its CPU time.
  return *Blocked > MinSeconds / 2 &&
         *Blocked > std::min(R.WallSeconds - *Blocked, CpuSeconds);
}

} // namespace

Regime regimeOf(const Run &R) {
  const double CpuSeconds = R.UserSeconds + R.SystemSeconds;
  if (mostlyWaited(R, CpuSeconds))
    return Regime::Waiting;
  return CpuSeconds > MinSeconds && R.SystemSeconds > R.UserSeconds
             ? Regime::Kernel
             : Regime::Cpu;
}

std::string describe(const KernelEntry &Entry) {
  const auto On = [&](const char *Object) {
    return Entry.Call + " on " + (Entry.File.empty() ? Object : Entry.File);
  };
  using enum KernelEntry::Cause;
  switch (Entry.Why) {
  case MinorFault:
    return "page faults";
  case MajorFault:
    return "page faults that read from disk";
  case Disk:
    return On("files");
  case Pipe:
    return On("a pipe");
  case Terminal:
    return On("the terminal");
  case Socket:
    return On("a socket");
  case Sleep:
    return "a sleep";
  case Signal:
    return "a signal";
  case Lock:
    return "a lock";
  case Condition:
    return "a condition variable or semaphore";
  case Thread:
    return "a thread's end";
  case Child:
    return "a child process";
  case Poll:
  case SystemCall:
    break;
  }
  if (Entry.Call.empty())
    return "the kernel";
  return Entry.File.empty() ? Entry.Call : On("");
}

} // namespace tma
