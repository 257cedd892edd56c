#include "profiler/collect/BurstTaker.h"

#include "profiler/collect/process/CacheFile.h"

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

/// The two stops cost as much as a burst of the default length.
constexpr unsigned LengthForBranches = 2 * BurstTracer::DefaultLength;

} // namespace

BurstTaker::BurstTaker(ProfileBuilder &Builder, AddressSpaces &Spaces,
                       const Elbowroom &Room, Run &Totals, bool ForTraining)
    : Builder(Builder), Spaces(Spaces), Room(Room), Totals(Totals),
      Tracer(cachePath("code")), ForBranches(ForTraining),
      ForTraining(ForTraining) {}

nanoseconds BurstTaker::elapsed() const { return steady_clock::now() - Began; }

void BurstTaker::noteSample(const Sample &S, CodeAddress Code) {
  Tracer.expect(S.Process, S.Registers.Values[RegisterFile::Pc], S.Stack);
  ForAdvice.noteSample(Code, S.Weight);
  Busy.noteSample({S.Process, S.Thread});
}

void BurstTaker::forget(pid_t Process) {
  Tracer.forget(Process);
  Busy.forget(Process);
}

nanoseconds BurstTaker::pause() const {
  const nanoseconds Now = elapsed();
  const nanoseconds ForAccesses = ForAdvice.due(TracedSeveral);
  const nanoseconds Left =
      (ForAccesses > Now ? std::min(ForAccesses, ForBranches.due())
                         : ForBranches.due()) -
      Now;
  // One that is overdue waits for a sample, and the program may be asleep.
  return Left > 0ns ? Left : std::max<nanoseconds>(-Left, 1ms);
}

void BurstTaker::takeDue(function_ref<void()> Between) {
  if (!Busy.hasCandidate())
    return;
  if (elapsed() >= ForAdvice.due(TracedSeveral) && !Builder.isBehind()) {
    const auto Picked = Busy.pick();
    TracedSeveral = Picked.size() > 1;
    for (const ThreadId Id : Picked) {
      take(Id, Burst::Detail::Accesses);
      if (TracedSeveral)
        Between();
    }
  } else if (elapsed() >= ForBranches.due()) {
    take(Busy.pickOne(), Burst::Detail::Branches);
  }
}

// Where no CPU is idle, a stopped thread loses its own to another task, and the
// two may share it for many milliseconds. That cannot be told from queueing
// that we did not cause, so only a little of it is put down to a burst.
nanoseconds BurstTaker::queueingSinceLast(ThreadId Next) {
  const auto QueuedBy = [](ThreadId Id) {
    return accountOf(Id).value_or(SchedulerAccount{}).Queued;
  };
  const nanoseconds Since = QueuedBy(std::exchange(LastTraced, Next)) - Queued;
  Queued = QueuedBy(Next);
  return std::clamp<nanoseconds>(Since, 0ns, 2ms);
}

void BurstTaker::take(ThreadId Id, Burst::Detail Kept) {
  const nanoseconds HeldBefore = Tracer.timeHeld(), CpuBefore = ownCpuTime();
  // A first burst is far cheaper after a while of translating ahead.
  const bool OnlyVisits = Room.isCpuToSpare() && !Tracer.hasVisited(Id.Process);
  std::optional<Burst> Seen =
      Kept == Burst::Detail::Branches || OnlyVisits
          ? Tracer.trace(Id.Process, Id.Thread, LengthForBranches,
                         Burst::Detail::Branches)
          : Tracer.trace(Id.Process, Id.Thread);
  const bool IsFull = Seen && Seen->Full;
  std::optional<Trace> T;
  if (Seen) {
    const AddressSpace &Space = Spaces.of(Id.Process, Id.Thread);
    T.emplace(std::move(*Seen),
              [&](uint64_t Address) { return Space.resolve(Address); });
  }

  const nanoseconds Held = Tracer.timeHeld() - HeldBefore;
  const nanoseconds Beside = std::max(ownCpuTime() - CpuBefore - Held, 0ns);
  // Training needs its bursts even on a busy machine, and so does a short run.
  const nanoseconds Queueing =
      ForTraining || elapsed() < 1s ? 0ns : queueingSinceLast(Id);
  ForBranches.noteAttempt(elapsed(),
                          Held + Queueing + Room.costOfOwnWork(Beside));
  if (Kept == Burst::Detail::Accesses)
    ForAdvice.noteAttempt(elapsed(), Held, T ? &*T : nullptr);
  if (!T)
    return;
  if (Kept == Burst::Detail::Branches) {
    ++Totals.BranchBursts;
    return Builder.addBranchBurst(std::move(*T));
  }
  ++Totals.Bursts;
  Totals.FullBursts += IsFull;
  Builder.addTrace(std::move(*T));
}

} // namespace tma
