#include "profiler/collect/waiting/KernelProbe.h"

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

/// The pause grows with each probe, up to the longest.
constexpr nanoseconds FirstPause = 4ms;
constexpr nanoseconds Growth = 100us;
constexpr nanoseconds LongestPause = 50ms;
/// Older time was likely spent elsewhere, before the thread was suspected.
constexpr int MaxPauses = 3;

/// The processor sets the resume flag when it faults, and not for an interrupt.
bool wasInFault(const Registers &At) {
  constexpr uint64_t ResumeFlag = 1 << 16;
  return At.eflags & ResumeFlag;
}

} // namespace

std::optional<Wait> KernelProbe::probe(ArrayRef<ThreadId> Suspects) {
  const auto Now = steady_clock::now();
  if (Suspects.empty() || Now < Due)
    return std::nullopt;
  // They take turns.
  auto Turns = to_vector(Suspects);
  std::rotate(Turns.begin(), upper_bound(Turns, Latest), Turns.end());
  const auto *Next = find_if(
      Turns, [](ThreadId Id) { return isRunning(Id.Process, Id.Thread); });
  if (Next == Turns.end())
    return std::nullopt;
  const ThreadId Id = Latest = *Next;
  const nanoseconds Pause =
      std::min(FirstPause + Probes++ * Growth, LongestPause);
  Due = Now + Pause;

  const auto Before = accountOf(Id);
  std::optional<Snapshot> Seen = Stops.look(Id);
  if (!Seen)
    return std::nullopt;
  // The stop waited for the call to end, so a long one counts in full.
  nanoseconds Weight = Pause;
  if (const auto After = accountOf(Id); Before && After)
    Weight = After->Running -
             std::max(std::exchange(Accounted[Id], After->Running),
                      Before->Running - MaxPauses * Pause *
                                            static_cast<int>(Suspects.size()));

  if (!Seen->At.inSystemCall() && !wasInFault(Seen->At))
    return std::nullopt;
  Activity Doing = Seen->At.inSystemCall()
                       ? Calls.interpret(Id, Seen->At.systemCall())
                       : Activity{{KernelEntry::Cause::MinorFault}};
  Doing.Entry.Seconds = duration<double>(std::max(Weight, 0ns)).count();
  return Wait{std::move(Doing), std::move(*Seen)};
}

void KernelProbe::forget(pid_t Process) {
  Stops.forget(Process);
  std::erase_if(Accounted, [&](const auto &Entry) {
    return Entry.first.Process == Process;
  });
}

} // namespace tma
