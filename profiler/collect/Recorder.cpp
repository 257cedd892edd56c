// The kernel may take 20 ms over the first event that it opens, which is 2% of
// a short run. So that is done on a thread of its own, and unless it is quick,
// the program starts meanwhile and is joined when it is already running.
#include "profiler/collect/Recorder.h"

#include "profiler/collect/BurstTaker.h"
#include "profiler/collect/Child.h"
#include "profiler/collect/Descriptors.h"
#include "profiler/collect/Elbowroom.h"
#include "profiler/collect/QuickExit.h"
#include "profiler/collect/Service.h"
#include "profiler/collect/Shortfalls.h"
#include "profiler/collect/bursts/Janitor.h"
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
/// How long a service may keep us waiting to take our memory out of it.
constexpr auto LongestCleaning = 2s;
/// A shorter run is not worth measuring the machine for.
constexpr uint64_t SamplesWorthModelling = 50;

std::string directoryOf(const RecordOptions &Options) {
  const std::string &Given = Options.Program.Directory;
  SmallString<256> Real;
  if (sys::fs::real_path(Options.Pid
                             ? procPath(liveThreadOf(Options.Pid), "cwd")
                         : Given.empty() ? "."
                                         : Given,
                         Real))
    return Given;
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
      : Options(Options), Builder(directoryOf(Options)) {}

  Error attach(std::unique_ptr<Service> Running) {
    Program = std::move(Running);
    Descriptors.emplace();
    setHost(measuredHost(Measuring::Never));
    Files.nameProgram(liveThreadOf(Program->id()), Program->file());
    if (Error Failure = join(prepare(), Joining::Now))
      return Failure;
    cantFail(Program->start());
    noteStart();
    return Error::success();
  }

  Error launch() {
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
    while (!endsDuringPause()) {
      collectSamples();
      Room->leave(BusyCpu);
      forgetExited();
      if (!Bursts)
        continue;
      Waits->probeKernel();
      // On a busy machine, several take long enough for the rings to fill.
      Bursts->takeDue([this] { collectSamples(); });
    }
  }

  /// Tidier is null unless the program may outlive the recording.
  Profile finish(const Janitor *Tidier) {
    Totals.Waits = Waits->stop();
    collectSamples();
    Program->finish(Totals);
    Totals.LostSamples = Timer->LostSamples;
    std::vector<std::string> Refusals = refusals();
    const std::vector<pid_t> Survivors = Spaces.alive();
    const bool IsModelled =
        Bursts && Totals.TimerInterrupts >= SamplesWorthModelling;
    const std::jthread Helper = releaseBuffers();
    if (Tidier && !Tidier->clean(Survivors, LongestCleaning))
      Refusals.emplace_back(
          "The tracer's memory was still mapped when the recording ended, as "
          "every thread was asleep in a call that a stop would have prolonged; "
          "a background process, tma-janitor, removes it when one wakes.");
    // To measure the machine would take its CPUs from a service.
    if (IsModelled && Options.Pid && !Host.Limits)
      Refusals.emplace_back(
          "The model assumes a typical machine, as this one was not measured "
          "beside a running service; run `tma-advise machine` when it is "
          "quiet.");
    else if (IsModelled && !Options.Pid)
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
    Room.emplace();
    Totals.Cpus = Options.Pid ? 0 : Room->cpus();
    Room->leave(stateOf({Root, Root}).Cpu);
    if (Options.Source != EvidenceSource::Timer)
      Bursts.emplace(Builder, Spaces, *Room, Totals, Options.ForTraining);
    Waits.emplace(Root, Options.Pid != 0, Builder, [this](const Sample &S) {
      Timer->refresh({S.Process, S.Thread});
      const auto Stack = Stacks.unwind(S, Spaces.of(S.Process, S.Thread));
      return std::vector<CodeAddress>(Stack.begin(), Stack.end());
    });
    if (!Timer || PerfRefusal)
      Files.nameProgram(Root, Program->file());
  }

  bool endsDuringPause() {
    if (!Bursts)
      return Program->endsWithin(Timer->patience());
    const auto End = steady_clock::now() +
                     std::min<nanoseconds>(Bursts->pause(), Timer->patience());
    // After a rest we get a whole time slice, and so are not preempted while a
    // thread waits for us.
    constexpr auto Rest = 300us;
    while (steady_clock::now() + Rest < End && Bursts->workAhead())
      if (Program->endsWithin(0ns))
        return true;
    return Program->endsWithin(std::max(End - steady_clock::now(), 0ns));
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
      if (Bursts)
        Bursts->forget(Process);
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
    Room->noteUse(S.Weight);
    if (!Bursts)
      return;
    model::RegisterValues Values;
    std::copy_n(S.Registers.Values.begin(), Values.size(), Values.begin());
    Builder.addRegisters(S.Thread, Stack.front(), Values, S.Weight);
    Bursts->noteSample(S, Stack.front());
  }

  /// The kernel takes milliseconds over that, and the program's CPU is free
  /// now.
  std::jthread releaseBuffers() {
    std::promise<void> Placed;
    std::jthread Helper([this, Go = Placed.get_future()] {
      Go.wait();
      if (Bursts)
        Bursts->tracer().storeKnownCode();
      Timer.reset();
      if (!Options.LeaveMemory)
        Bursts.reset();
    });
    Room->sendBack(Helper.native_handle());
    Placed.set_value();
    Room.reset();
    return Helper;
  }

  std::vector<std::string> refusals() {
    std::vector<std::string> Notes = Timer->Limitations;
    if (Bursts)
      append_range(Notes, Bursts->tracer().limitations());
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
    if (!Options.Pid && any_of(Spaces.alive(), [&](pid_t Process) {
          return Process != Program->id() && !readMappings(Process).empty();
        }))
      Notes.emplace_back(
          "Processes that the program left running were recorded only until it "
          "ended; to see all their work, have it wait for them.");
  }

  const RecordOptions &Options;
  std::unique_ptr<RecordedProcess> Program;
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
  int BusyCpu = -1;
  std::optional<Elbowroom> Room;
  std::optional<BurstTaker> Bursts;
};

} // namespace

Expected<Profile> record(const RecordOptions &Options) {
  reserveDescriptors();
  const bool WantsBursts = Options.Source != EvidenceSource::Timer;
  std::unique_ptr<Service> Running;
  std::unique_ptr<Janitor> Tidier;
  if (Options.Pid && WantsBursts)
    Tidier = std::make_unique<Janitor>(Options.Pid);
  if (Options.Pid)
    if (Error Failure =
            Service::join(Options.Pid, Options.Duration, WantsBursts)
                .moveInto(Running))
      return Failure;
  auto R = std::make_unique<Recording>(Options);
  if (Error Failure = Running ? R->attach(std::move(Running)) : R->launch())
    return Failure;
  R->follow();
  Profile P = R->finish(Tidier.get());
  if (Options.LeaveMemory) {
    BuryPointer(std::move(R));
    leaveMemoryToAnHeir();
  }
  return P;
}

} // namespace tma
