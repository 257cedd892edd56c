// Records all of a run that is not spent in the program's own code.
#pragma once

#include "profiler/collect/waiting/EntryTally.h"
#include "profiler/collect/waiting/KernelProbe.h"
#include "profiler/collect/waiting/Watcher.h"
#include "profiler/diagnose/ProfileBuilder.h"

namespace tma {

class WaitRecorder {
public:
  using Unwind = std::function<std::vector<CodeAddress>(const Sample &)>;

  /// Unless WasRunning, the process has just started.
  WaitRecorder(pid_t Root, bool WasRunning, ProfileBuilder &Builder,
               Unwind StackOf)
      : Builder(Builder), StackOf(std::move(StackOf)), Watch(Root, WasRunning) {
  }

  /// Takes in the waits seen before a time of monotonicNow(), for which the
  /// address spaces must still be right.
  void collect(uint64_t Until);
  /// One in a burst has no stack, and is put down to the place of the next.
  void addFault(const Sample &S, bool InBurst);
  /// May stop a thread for a moment, if one spends much time in the kernel.
  void probeKernel();
  void forget(pid_t Process) { Probe.forget(Process); }

  /// Once the program has ended, and before it is reaped. Returns the totals.
  Waiting stop() { return Watch.stop(); }
  /// Adds the lists to a profile that has those totals, and its times.
  void finish(Profile &P) const;

private:
  void add(EntryTally &Tally, KernelEntry Entry, const Sample &Where);

  ProfileBuilder &Builder;
  Unwind StackOf;
  Watcher Watch;
  KernelProbe Probe;
  EntryTally Blocked, Contended, InKernel, Faults;
  std::map<Sample::Trigger, uint64_t> UnplacedFaults;
};

} // namespace tma
