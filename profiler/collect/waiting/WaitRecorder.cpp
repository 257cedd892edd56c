#include "profiler/collect/waiting/WaitRecorder.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

/// The factor that makes sampled seconds add up to a known total. If they are
/// much less than it, the rest was spent somewhere that was not seen.
double scaleTo(double Total, const EntryTally &Tally) {
  const double Sampled = Tally.seconds();
  return Sampled > Total / 2 ? Total / Sampled : 1;
}

} // namespace

void WaitRecorder::add(EntryTally &Tally, KernelEntry Entry,
                       const Sample &Where) {
  Entry.Stack = StackOf(Where);
  if (Tally.add(Entry))
    Builder.locate(Entry.Stack);
}

void WaitRecorder::collect(uint64_t Until) {
  for (const auto &[Time, Seconds, Found] : Watch.takeSightings(Until)) {
    KernelEntry Entry = Found.Blamed->Doing.Entry;
    Entry.Seconds = Seconds * Found.Waiters;
    add(Found.IsBlocked ? Blocked : Contended, std::move(Entry),
        Found.Blamed->State.asSample());
  }
}

void WaitRecorder::addFault(const Sample &S, bool InBurst) {
  uint64_t &Unplaced = UnplacedFaults[S.By] += S.Weight;
  if (InBurst)
    return;
  add(Faults,
      {.Why = S.By == Sample::Trigger::MajorFault
                  ? KernelEntry::Cause::MajorFault
                  : KernelEntry::Cause::MinorFault,
       .Count = std::exchange(Unplaced, 0)},
      S);
}

void WaitRecorder::probeKernel() {
  if (const std::optional<Wait> Seen = Probe.probe(Watch.threadsInKernel()))
    add(InKernel, Seen->Doing.Entry, Seen->State.asSample());
}

void WaitRecorder::finish(Profile &P) const {
  Run &R = P.Recorded;
  Waiting &W = R.Waits;
  W.Blocked = Blocked.byLine(P, scaleTo(W.BlockedSeconds.value_or(0), Blocked));
  W.Contended = Contended.byLine(P);
  W.InKernel = InKernel.byLine(P, scaleTo(R.SystemSeconds, InKernel));
  W.Faults = Faults.byLine(P);
  if (regimeOf(R) == Regime::Kernel)
    for (const auto &[Name, Why] : Probe.refusals())
      R.Limitations.push_back(
          formatv("The system calls of {0} are unknown: {1}.", Name, Why));
}

} // namespace tma
