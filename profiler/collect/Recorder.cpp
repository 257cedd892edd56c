// The kernel may take 20 ms over the first event that it opens, which is 2% of
// a short run. So that is done on a thread of its own, and unless it is quick,
// the program starts meanwhile and is joined when it is already running.
#include "profiler/collect/Recorder.h"

#include "profiler/collect/BurstPacer.h"
#include "profiler/collect/Child.h"
#include "profiler/collect/Descriptors.h"
#include "profiler/collect/Elbowroom.h"
#include "profiler/collect/QuickExit.h"
#include "profiler/collect/Shortfalls.h"
#include "profiler/collect/ThreadPicker.h"
#include "profiler/collect/bursts/BurstTracer.h"
#include "profiler/collect/counters/Counters.h"
#include "profiler/collect/machine/MeasuredHost.h"
#include "profiler/collect/process/MappedFile.h"
#include "profiler/collect/timer/PerfSampler.h"
#include "profiler/collect/timer/StopSampler.h"
#include "profiler/collect/timer/Unwinder.h"
#include "profiler/collect/waiting/WaitRecorder.h"

#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FileSystem.h"

#include <future>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

/// How long the program's start is put off for the sake of its first moments.
constexpr auto LongestDelay = 1ms;
/// A shorter run is not worth measuring the machine for.
constexpr uint64_t SamplesWorthModelling = 50;

std::string directoryOf(const Launch &Program) {
  SmallString<256> Real;
  if (sys::fs::real_path(Program.Directory.empty() ? "." : Program.Directory,
                         Real))
    return Program.Directory;
  return std::string(Real);
}

CounterUse useOfCounters(EvidenceSource Source) {
  if (Source == EvidenceSource::Hardware)
    return CounterUse::Full;
  return Source == EvidenceSource::Auto ? CounterUse::Affordable
                                        : CounterUse::None;
}

/// Then they must count the whole run, or it must not begin.
bool demandsCounters(const RecordOptions &Options) {
  return Options.Source == EvidenceSource::Hardware || !Options.Events.empty();
}

/// One that was orphaned before we joined could not be found.
bool mayDetachChildren(const std::string &Path) {
  const auto File = MappedFile::open(getpid(), {.Path = Path});
  return !File || File->uses({"fork", "vfork", "daemon"});
}

class Recording {
public:
  explicit Recording(const RecordOptions &Options)
      : Options(Options), Builder(directoryOf(Options.Program)) {
    if (Options.Source != EvidenceSource::Timer)
      Tracer.emplace();
  }

  Error start() {
    const auto Deadline = steady_clock::now() + LongestDelay;
    std::promise<void> Signal;
    const std::future<void> KernelIsAwake = Signal.get_future();
    auto Ready = std::async(std::launch::async, [&] {
      probePerfEvents();
      Signal.set_value();
      return prepare();
    });
    if (Error Failure = Child::fork(Options.Program).moveInto(Program))
      return Failure;
    Descriptors.emplace();
    Room.emplace();
    setHost(measuredHost(Measuring::Never));

    if (demandsCounters(Options) || !EventRings::canAttachLate() ||
        mayDetachChildren(Program->file()) ||
        KernelIsAwake.wait_until(Deadline) == std::future_status::ready)
      if (Error Failure = join(Ready.get(), Joining::AtNextExec))
        return Failure;
    if (Error Failure = Program->start())
      return Failure;
    noteStart();
    if (Timer)
      return Error::success();
    // To know when a short program ended.
    while (Ready.wait_for(1ms) != std::future_status::ready)
      Program->endsWithin(0ms);
    return join(Ready.get(), Joining::Now);
  }

  void follow() {
    while (!Program->endsWithin(pause())) {
      collectSamples();
      Room->leave(BusyCpu);
      forgetExited();
      if (!Tracer)
        continue;
      Waits->probeKernel();
      if (Busy.hasCandidate() && elapsed() >= burstDue() && !Builder.isBehind())
        takeBursts();
    }
  }

  Profile finish() {
    Totals.Waits = Waits->stop();
    collectSamples();
    Program->reap(Totals);
    Totals.Command = Options.Program.Command;
    Totals.LostSamples = Timer->LostSamples;
    const std::vector<std::string> Refusals = refusals();
    const bool IsModelled =
        Tracer && Totals.TimerInterrupts >= SamplesWorthModelling;
    const std::jthread Helper = releaseBuffers();
    if (IsModelled)
      setHost(measuredHost(Measuring::IfDue));

    Profile P = Builder.finish();
    P.Host = Host;
    Totals.Directory = P.Recorded.Directory;
    Totals.Limitations = P.Recorded.Limitations;
    append_range(Totals.Limitations, Refusals);
    P.Recorded = Totals;
    listTimer(P);
    Waits->finish(P);
    noteLimitations(P);
    Pmu->finish(P);
    // Our signals and limits are as before, even if the rest is never freed.
    Program.reset();
    Descriptors.reset();
    return P;
  }

private:
  /// The model keeps the first limits that it is given.
  void setHost(Machine Described) {
    if (Host.Limits)
      return;
    Host = std::move(Described);
    if (Host.Limits)
      Builder.setLimits(*Host.Limits);
  }

  struct Instruments {
    ErrorOr<EventRings> Rings;
    std::unique_ptr<Counters> Pmu;
    /// If there is no Pmu.
    std::string WhyNot;
  };

  /// The slow part, which needs no program.
  Instruments prepare() {
    Instruments Made{EventRings::open()};
    if (Error Failure =
            Counters::prepare({useOfCounters(Options.Source), Options.Events},
                              Feed, Spaces)
                .moveInto(Made.Pmu))
      Made.WhyNot = toString(std::move(Failure));
    return Made;
  }

  Error join(Instruments Made, Joining When) {
    Pmu = std::move(Made.Pmu);
    if (!Pmu)
      return make_error<LaunchError>(LaunchError::OurFault, Made.WhyNot);
    const pid_t Root = Program->id();
    // No thread in this list can have inherited the counters.
    for (const ThreadId Id : familyOf(Root))
      Pmu->attach(Id.Thread, When == Joining::AtNextExec);

    auto Perf = Made.Rings
                    ? sampleWithPerf(std::move(*Made.Rings), Root, When, Spaces)
                    : Made.Rings.getError();
    if (!Perf)
      PerfRefusal = explainPerfFailure(Perf.getError());
    Timer = Perf ? std::move(*Perf) : sampleWithStops(Root, Spaces);
    Timer->BeforeChange = [this](uint64_t Time) { catchUp(Time); };
    return Error::success();
  }

  void noteStart() {
    const pid_t Root = Program->id();
    Began = steady_clock::now();
    Room->leave(stateOf({Root, Root}).Cpu);
    if (Options.LeaveMemory)
      growHeapInHugePages();
    Waits.emplace(Root, Builder, [this](const Sample &S) {
      Timer->refresh({S.Process, S.Thread});
      const auto Stack = Stacks.unwind(S, Spaces.of(S.Process, S.Thread));
      return std::vector<CodeAddress>(Stack.begin(), Stack.end());
    });
    if (!Timer || PerfRefusal)
      Files.nameProgram(Root, Program->file());
  }

  nanoseconds elapsed() const { return steady_clock::now() - Began; }
  nanoseconds burstDue() const { return Pacer.due(TracedSeveral); }

  nanoseconds pause() const {
    const nanoseconds UntilBurst = burstDue() - elapsed();
    return Tracer && UntilBurst > 0ns
               ? std::min<nanoseconds>(UntilBurst, Timer->patience())
               : Timer->patience();
  }

  /// Takes in all else that needs the address spaces as they are until then.
  void catchUp(uint64_t Time) {
    Waits->collect(Time);
    Pmu->collect(Time);
  }

  void collectSamples() {
    const uint64_t Now = monotonicNow();
    Timer->collect([this](const Sample &S) { add(S); });
    catchUp(Now);
    Builder.flush();
  }

  void forgetExited() {
    for (const pid_t Process : Spaces.takeExited()) {
      if (Tracer)
        Tracer->forget(Process);
      Busy.forget(Process);
      Waits->forget(Process);
    }
  }

  void add(const Sample &S) {
    const AddressSpace &Space = Spaces.of(S.Process, S.Thread);
    const uint64_t Pc = S.Registers.Values[RegisterFile::Pc];
    const auto *Region = Space.regionAt(Pc);
    const bool InBurst = Region && Region->IsOurs;
    BusyCpu = S.Cpu;
    if (S.By != Sample::Trigger::Timer)
      return Waits->addFault(S, InBurst);
    // Time in a burst is time that the program alone would not have taken.
    if (InBurst)
      return;
    const auto Stack = Stacks.unwind(S, Space);
    Builder.addSample(Stack, S.Weight);
    ++Totals.TimerInterrupts;
    Pmu->noteRunning(S.Thread, S.Weight);
    if (!Tracer)
      return;
    model::RegisterValues Values;
    std::copy_n(S.Registers.Values.begin(), Values.size(), Values.begin());
    Builder.addRegisters(S.Thread, Stack.front(), Values, S.Weight);
    Tracer->expect(S.Process, Pc);
    Pacer.noteSample(Stack.front(), S.Weight);
    Busy.noteSample({S.Process, S.Thread});
  }

  void takeBursts() {
    const auto Picked = Busy.pick();
    TracedSeveral = Picked.size() > 1;
    for (const ThreadId Id : Picked) {
      takeBurst(Id);
      // On a busy machine, several take long enough for the rings to fill.
      if (TracedSeveral)
        collectSamples();
    }
  }

  void takeBurst(ThreadId Id) {
    std::optional<Burst> Seen = Tracer->trace(Id.Process, Id.Thread);
    if (!Seen)
      return Pacer.noteAttempt(elapsed(), Tracer->timeHeld(), nullptr);
    ++Totals.Bursts;
    Totals.FullBursts += Seen->Full;
    const AddressSpace &Space = Spaces.of(Id.Process, Id.Thread);
    Trace T(std::move(*Seen),
            [&](uint64_t Address) { return Space.resolve(Address); });
    Pacer.noteAttempt(elapsed(), Tracer->timeHeld(), &T);
    Builder.addTrace(std::move(T));
  }

  /// The kernel takes milliseconds over that, and the program's CPU is free
  /// now.
  std::jthread releaseBuffers() {
    std::promise<void> Placed;
    std::jthread Helper([this, Go = Placed.get_future()] {
      Go.wait();
      Timer.reset();
      Tracer.reset();
    });
    Room->sendBack(Helper.native_handle());
    Placed.set_value();
    Room.reset();
    return Helper;
  }

  std::vector<std::string> refusals() const {
    std::vector<std::string> Notes = Timer->Limitations;
    if (Tracer)
      append_range(Notes, Tracer->limitations());
    return Notes;
  }

  static void listTimer(Profile &P) {
    if (P.Recorded.TimerInterrupts != 0)
      P.Events.insert(P.Events.begin(),
                      {.Name = "cpu-clock",
                       .Samples = P.Recorded.TimerInterrupts,
                       .Role = EventRole::Time,
                       .Count = P.totalSamples() * (1ms / 1ns)});
  }

  void noteLimitations(Profile &P) const {
    std::vector<std::string> &Notes = P.Recorded.Limitations;
    if (PerfRefusal && Totals.TimerInterrupts == 0)
      if (std::optional<std::string> Why = explainNoSamples(*PerfRefusal)) {
        Notes = {std::move(*Why)};
        return;
      }
    if (PerfRefusal)
      Notes.push_back(explainFewSamples(*PerfRefusal));
    else
      append_range(Notes, explainGaps(P));
    append_range(Notes, Files.limitations());
    if (any_of(Spaces.alive(), [&](pid_t Process) {
          return Process != Program->id() && !readMappings(Process).empty();
        }))
      Notes.emplace_back(
          "Processes that the program left running were recorded only until it "
          "ended; to see all their work, have it wait for them.");
  }

  const RecordOptions &Options;
  std::unique_ptr<Child> Program;
  std::optional<ManyDescriptors> Descriptors;
  ProfileBuilder Builder;
  Machine Host;
  Run Totals;
  Binaries Files{Builder};
  AddressSpaces Spaces{Files};
  Unwinder Stacks{Files};
  perf::SampleFeed Feed{Builder, Stacks};
  std::unique_ptr<Counters> Pmu;
  std::unique_ptr<Sampler> Timer;
  std::optional<Refusal> PerfRefusal;
  std::optional<WaitRecorder> Waits;
  std::optional<BurstTracer> Tracer;
  BurstPacer Pacer;
  ThreadPicker Busy;
  bool TracedSeveral = false;
  int BusyCpu = -1;
  std::optional<Elbowroom> Room;
  steady_clock::time_point Began;
};

} // namespace

Expected<Profile> record(const RecordOptions &Options) {
  reserveDescriptors();
  if (Options.LeaveMemory)
    shareOneHeap();
  auto R = std::make_unique<Recording>(Options);
  if (Error Failure = R->start())
    return Failure;
  R->follow();
  Profile P = R->finish();
  if (Options.LeaveMemory)
    BuryPointer(std::move(R));
  return P;
}

} // namespace tma
