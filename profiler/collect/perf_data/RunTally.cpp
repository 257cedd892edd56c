#include "profiler/collect/perf_data/RunTally.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma::perf {
namespace {

constexpr double NanosecondsPerSecond = 1e9;
constexpr size_t ThreadNameBytes = 15;
/// A trouble is worth a mention once in so many samples.
constexpr uint64_t NotableOneIn = 100;

/// The part of perf's command line that it launched, if anything.
ArrayRef<std::string> commandIn(ArrayRef<std::string> Words,
                                StringRef Program) {
  if (const auto *Mark = find(Words, "--"); Mark != Words.end())
    return {Mark + 1, Words.end()};
  // The first word is perf itself, and `-o app` does not launch app.
  for (size_t I = 1; I < Words.size() && !Program.empty(); ++I)
    if (sys::path::filename(Words[I]).take_front(ThreadNameBytes) == Program &&
        Words[I - 1] != "-o" && Words[I - 1] != "--output")
      return Words.drop_front(I);
  return {};
}

double secondsOf(const Event &E, const SampleRecord &S) {
  const perf_event_attr &A = E.Attributes;
  if (E.Role != EventRole::Time)
    return 0;
  if (A.type == PERF_TYPE_SOFTWARE)
    return A.freq && !(A.sample_type & PERF_SAMPLE_PERIOD)
               ? 1 / static_cast<double>(std::max<uint64_t>(A.sample_freq, 1))
               : static_cast<double>(S.Period) * (1 / NanosecondsPerSecond);
  // The kernel starts with a period of 1 and needs a few samples to find the
  // one that gives the frequency.
  constexpr uint64_t MinCycles = 1000;
  const bool IsSettled =
      S.Period >= MinCycles || !(A.sample_type & PERF_SAMPLE_PERIOD);
  return A.freq && A.sample_freq && IsSettled
             ? 1 / static_cast<double>(A.sample_freq)
             : 0;
}

} // namespace

void RunTally::noteTime(uint64_t Time) {
  if (Time == 0 || Time == UINT64_MAX)
    return;
  First = std::min(First, Time);
  Last = std::max(Last, Time);
}

void RunTally::note(uint32_t Event, const SampleRecord &S) {
  ++Samples;
  SamplesOfFirst += S.Process == FirstProcess;
  noteTime(S.Time);
  Clock &C = Clocks[Event];
  if (!S.isIdle())
    (S.InKernel ? C.KernelSeconds : C.UserSeconds) += secondsOf(C.Sampled, S);
}

void RunTally::note(const Record &Other, uint64_t Time) {
  if (const auto *Lost = std::get_if<LostRecord>(&Other))
    (Lost->RingWasFull ? LostInRings : LostSamples) += Lo_32(Lost->Count);
  const auto *Name = std::get_if<NameRecord>(&Other);
  const bool IsExec = Name && Name->IsExec;
  if (IsExec && FirstProgram.empty()) {
    FirstProgram = Name->Name;
    FirstProcess = Name->Process;
  }
  if (IsExec || std::holds_alternative<ExitRecord>(Other))
    noteTime(Time);
  Throttles += std::holds_alternative<ThrottleRecord>(Other);
  Damaged += std::holds_alternative<DamagedRecord>(Other);
}

void RunTally::setTimes(Run &R) const {
  R.WallSeconds =
      static_cast<double>(Last - std::min(First, Last)) / NanosecondsPerSecond;
  // Each kind of core has its own part of the time. Events on one kind each
  // measure all of it, or all of one mode.
  std::map<uint32_t, std::pair<double, double>> ByCore;
  for (const Clock &C : Clocks) {
    const perf_event_attr &A = C.Sampled.Attributes;
    auto &[User, Kernel] =
        ByCore[A.type == PERF_TYPE_HARDWARE ? Hi_32(A.config) : 0];
    User = std::max(User, C.UserSeconds);
    Kernel = std::max(Kernel, C.KernelSeconds);
  }
  for (const auto &[Core, Seconds] : ByCore) {
    R.UserSeconds += Seconds.first;
    R.SystemSeconds += Seconds.second;
  }
}

bool RunTally::followsLaunch() const {
  return SamplesOfFirst > Samples / 2 || any_of(Clocks, [](const Clock &C) {
           return C.Sampled.Attributes.enable_on_exec;
         });
}

Expected<Run> RunTally::finish(const PerfFile &File, StringRef Path) const {
  const std::string Damage = File.damage();
  if (File.header().HasCounts)
    return createStringError("it is from `perf stat record`; import what `perf "
                             "stat report` prints for it");
  if (Samples == 0 && (!Damage.empty() || Clocks.empty()))
    return createStringError(
        formatv("{0}, and has no samples; copy it or record it again",
                Damage.empty() ? "it names no event" : Damage));

  // Newer versions of perf repeat at the end what was lost in the rings.
  Run R{.LostSamples = std::max(LostInRings, LostSamples)};
  // In `perf record -a sleep 5`, the command only says for how long.
  if (followsLaunch())
    R.Command = commandIn(File.header().CommandLine, FirstProgram);
  const auto Note = [&](const char *Sentence, const auto &Detail) {
    R.Limitations.push_back(
        formatv(Sentence, Path == "-" ? "standard input" : Path, Detail));
  };
  if (!Damage.empty())
    Note("Only part of {0} was read, because {1}; copy it or record it again.",
         Damage);
  if (const uint64_t Skipped = Damaged + File.strayRecords())
    Note("Damaged records in {0} were skipped ({1}); copy it or record it "
         "again.",
         Skipped);
  if (R.LostSamples * NotableOneIn > Samples)
    Note("perf lost samples while it wrote {0} ({1}); record with a lower -F, "
         "or a larger -m.",
         R.LostSamples);
  if (Throttles * NotableOneIn > Samples)
    Note("Shares in {0} may be skewed, because the kernel paused sampling "
         "({1} times); record with a lower -F, or a larger -c.",
         Throttles);
  setTimes(R);
  const double CpuSeconds = R.UserSeconds + R.SystemSeconds;
  const bool WatchesCpus =
      !followsLaunch() &&
      (Clocks.front().Sampled.Attributes.sample_type & PERF_SAMPLE_CPU);
  // Idle CPUs, or time that was not sampled, would pass for waiting.
  if (CpuSeconds > 0 && (WatchesCpus || !R.Limitations.empty()))
    R.WallSeconds = std::min(R.WallSeconds, CpuSeconds);
  if (R.SystemSeconds == 0 && regimeOf(R) == Regime::Waiting)
    Note("{0} has no samples in the {1}, so time there looks like waiting; "
         "import `perf stat` output too.",
         "kernel");
  return R;
}

} // namespace tma::perf
