// Takes the bursts of a recording: a few with their accesses, for advice and
// the model, and between them many of which only the branches are kept.
#pragma once

#include "profiler/collect/BranchPacer.h"
#include "profiler/collect/BurstPacer.h"
#include "profiler/collect/Elbowroom.h"
#include "profiler/collect/ThreadPicker.h"
#include "profiler/collect/bursts/BurstTracer.h"
#include "profiler/collect/timer/AddressSpaces.h"
#include "profiler/collect/timer/Sampler.h"

namespace tma {

class BurstTaker {
public:
  /// The program has just started. Bursts are counted in Totals.
  BurstTaker(ProfileBuilder &Builder, AddressSpaces &Spaces,
             const Elbowroom &Room, Run &Totals, bool ForTraining);

  /// Code is where the timer's sample fell.
  void noteSample(const Sample &S, CodeAddress Code);
  void forget(pid_t Process);

  /// Takes the bursts that are due. Between is called where there are several.
  void takeDue(llvm::function_ref<void()> Between);
  /// How long the next call of takeDue() can wait.
  std::chrono::nanoseconds pause() const;
  /// Does a little that will make later bursts cheaper, if there is such work
  /// and a CPU is free for it.
  bool workAhead() { return Room.isCpuToSpare() && Tracer.translateAhead(); }

  BurstTracer &tracer() { return Tracer; }

private:
  std::chrono::nanoseconds elapsed() const;
  std::chrono::nanoseconds queueingSinceLast(ThreadId Next);
  void take(ThreadId Id, Burst::Detail Kept);

  ProfileBuilder &Builder;
  AddressSpaces &Spaces;
  const Elbowroom &Room;
  Run &Totals;
  BurstTracer Tracer;
  BurstPacer ForAdvice;
  BranchPacer ForBranches;
  ThreadPicker Busy;
  bool TracedSeveral = false;
  bool ForTraining;
  /// The thread of the last burst, and how long it had waited for a CPU by
  /// then.
  ThreadId LastTraced;
  std::chrono::nanoseconds Queued{};
  std::chrono::steady_clock::time_point Began =
      std::chrono::steady_clock::now();
};

} // namespace tma
