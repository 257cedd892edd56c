#include "profiler/collect/Recorder.h"

#include "profiler/collect/BurstPacer.h"
#include "profiler/collect/Child.h"
#include "profiler/collect/Elbowroom.h"
#include "profiler/collect/Host.h"
#include "profiler/collect/Permissions.h"
#include "profiler/collect/bursts/BurstTracer.h"
#include "profiler/collect/timer/PerfSampler.h"
#include "profiler/collect/timer/StopSampler.h"
#include "profiler/collect/timer/Unwinder.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

/// Samples may miss this much of the CPU time before that is worth a mention.
constexpr double TolerableShare = 0.25;
constexpr double TolerableSeconds = 0.25;

std::string directoryOf(const Launch &Program) {
  SmallString<256> Real;
  if (sys::fs::real_path(Program.Directory.empty() ? "." : Program.Directory,
                         Real))
    return Program.Directory;
  return std::string(Real);
}

std::string sentence(const Refusal &R) {
  return R.Cure.empty() ? R.Cause : R.Cause + " (`" + R.Cure + "` allows it)";
}

class Recording {
public:
  Recording(const RecordOptions &Options, Child &Program)
      : Options(Options), Program(Program),
        Builder(directoryOf(Options.Program)) {
    auto Perf = sampleWithPerf(Program.id(), Spaces);
    if (!Perf)
      PerfRefusal = explainPerfFailure(Perf.getError());
    Timer = Perf ? std::move(*Perf) : sampleWithStops(Program.id(), Spaces);
    if (Options.Source != EvidenceSource::Timer)
      Tracer.emplace();
  }

  Profile follow() {
    const Machine Host = describeHost();
    while (!Program.endsWithin(pause())) {
      collectSamples();
      if (Tracer && Busy && elapsed() >= Pacer.due() && !Builder.isBehind())
        takeBurst();
    }
    collectSamples();

    Profile P = Builder.finish();
    P.Host = Host;
    Run &R = P.Recorded;
    Program.reap(R);
    R.Command = Options.Program.Command;
    R.TimerInterrupts = Interrupts;
    R.LostSamples = Timer->LostSamples;
    R.Bursts = Bursts;
    R.FullBursts = FullBursts;
    noteLimitations(P);
    return P;
  }

private:
  nanoseconds elapsed() const { return steady_clock::now() - Began; }

  nanoseconds pause() const {
    const nanoseconds UntilBurst = Pacer.due() - elapsed();
    return Tracer && UntilBurst > 0ns
               ? std::min<nanoseconds>(UntilBurst, Timer->patience())
               : Timer->patience();
  }

  void collectSamples() {
    Timer->collect([this](const Sample &S) { add(S); });
    Room.leave(BusyCpu);
    Builder.flush();
    for (const pid_t Process : Spaces.takeExited()) {
      if (Tracer)
        Tracer->forget(Process);
      if (Busy && Busy->first == Process)
        Busy.reset();
    }
  }

  void add(const Sample &S) {
    const AddressSpace &Space = Spaces.of(S.Process, S.Thread);
    // Time in a burst is time that the program alone would not have taken.
    if (const auto *Region =
            Space.regionAt(S.Registers.Values[RegisterFile::Pc]);
        Region && Region->IsOurs)
      return;
    const auto Stack = Stacks.unwind(S, Space);
    Builder.addSample(Stack, S.Weight);
    Pacer.noteSample(Stack.front(), S.Weight);
    Busy = {S.Process, S.Thread};
    BusyCpu = S.Cpu;
    ++Interrupts;
  }

  void takeBurst() {
    const auto [Process, Thread] = *std::exchange(Busy, std::nullopt);
    std::optional<Burst> Seen = Tracer->trace(Process, Thread);
    if (!Seen)
      return Pacer.noteAttempt(elapsed(), Tracer->timeHeld(), nullptr);
    ++Bursts;
    FullBursts += Seen->Full;
    const AddressSpace &Space = Spaces.of(Process, Thread);
    Trace T(std::move(*Seen),
            [&](uint64_t Address) { return Space.resolve(Address); });
    Pacer.noteAttempt(elapsed(), Tracer->timeHeld(), &T);
    Builder.addTrace(std::move(T));
  }

  void noteLimitations(Profile &P) const {
    std::vector<std::string> &Notes = P.Recorded.Limitations;
    if (PerfRefusal && Interrupts == 0)
      if (const std::optional<Refusal> Ptrace = probePtrace()) {
        Notes = {formatv("Nothing was sampled: perf_event_open is refused, as "
                         "{0}, and so is ptrace, as {1}.",
                         sentence(*PerfRefusal), sentence(*Ptrace))};
        return;
      }
    if (PerfRefusal)
      Notes.push_back("Samples are few, and miss short-lived threads: "
                      "perf_event_open is refused, as " +
                      sentence(*PerfRefusal) + ".");
    append_range(Notes, Timer->Limitations);
    append_range(Notes, Files.limitations());
    if (Tracer)
      append_range(Notes, Tracer->limitations());
    noteGaps(P);
  }

  void noteGaps(Profile &P) const {
    Run &R = P.Recorded;
    const double Sampled = double(P.totalSamples() + R.LostSamples) / 1000;
    if (!PerfRefusal && R.UserSeconds - Sampled >
                            TolerableSeconds + TolerableShare * R.UserSeconds)
      R.Limitations.push_back(formatv(
          "Samples cover {0:f2} s of {1:f2} s of user time, because threads or "
          "processes that live for a few milliseconds, and setuid programs, "
          "get "
          "none; record a run in which they live longer.",
          Sampled, R.UserSeconds));
    if (R.LostSamples * 100 > P.totalSamples())
      R.Limitations.push_back(formatv(
          "{0} samples were lost, because they came faster than they could be "
          "read; leave a CPU free, or raise `ulimit -l`.",
          R.LostSamples));
    if (any_of(Spaces.alive(), [&](pid_t Process) {
          return Process != Program.id() && !readMappings(Process).empty();
        }))
      R.Limitations.emplace_back(
          "Processes that the program left running were recorded only until it "
          "ended; to see all their work, have it wait for them.");
  }

  const RecordOptions &Options;
  Child &Program;
  ProfileBuilder Builder;
  Binaries Files{Builder};
  AddressSpaces Spaces{Files};
  Unwinder Stacks{Files};
  std::unique_ptr<Sampler> Timer;
  std::optional<Refusal> PerfRefusal;
  std::optional<BurstTracer> Tracer;
  BurstPacer Pacer;
  /// The process and thread sampled last: likely running, and in hot code.
  std::optional<std::pair<pid_t, pid_t>> Busy;
  int BusyCpu = -1;
  Elbowroom Room;
  steady_clock::time_point Began = steady_clock::now();
  uint64_t Interrupts = 0;
  uint64_t Bursts = 0;
  uint64_t FullBursts = 0;
};

} // namespace

Expected<Profile> record(const RecordOptions &Options) {
  auto Program = Child::fork(Options.Program);
  if (!Program)
    return Program.takeError();
  Recording R(Options, **Program);
  if (Error Failure = (*Program)->start())
    return Failure;
  return R.follow();
}

} // namespace tma
