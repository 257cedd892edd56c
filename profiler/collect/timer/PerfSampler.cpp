// A short run needs dense samples, and a long one must not pay for them. But
// the period of an event cannot be changed in the threads that have inherited
// it. So there are two timers. Together they fire once a millisecond; the
// quicker is closed once there are enough samples, and each of the other's then
// counts for several.
#include "profiler/collect/timer/PerfSampler.h"

#include "profiler/collect/Permissions.h"
#include "profiler/collect/process/Hazards.h"

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

// Not round, lest they keep step with each other or with the program.
constexpr auto LastingPeriod = 4'003'700ns;
constexpr auto OpeningPeriod = 1'332'900ns;
constexpr uint32_t MinorFaultPeriod = 509;
constexpr uint32_t MajorFaultPeriod = 23;

constexpr uint32_t LastingWeight = 4;
constexpr uint64_t OpeningSamples = 250;
/// A thread's last, partial period is never sampled, so the timer stays quick
/// in a program whose threads are short-lived.
constexpr uint64_t SamplesPerExit = 20;

constexpr size_t MinSamplesInRing = 32;
/// Faults can come fast, and only their innermost callers matter.
constexpr uint32_t FaultStackBytes = 4 << 10;

/// A thread that was being made as we attached is there to be found by then.
constexpr auto LongestFork = 5ms;

perf_event_attr everyNth(perf_sw_ids Event, uint64_t Period) {
  return {.type = PERF_TYPE_SOFTWARE, .config = Event, .sample_period = Period};
}

class PerfSampler final : public Sampler {
public:
  PerfSampler(EventRings Opened, pid_t Root, AddressSpaces &Spaces)
      : Rings(std::move(Opened)), Root(Root), Spaces(Spaces) {
    perf_event_attr Lasting = userTimer(LastingPeriod);
    Lasting.mmap = Lasting.mmap2 = Lasting.task = true;
    Lasting.comm = Lasting.comm_exec = true;
    addSource(Lasting, SampledStackBytes);
    Opening = addSource(userTimer(OpeningPeriod), SampledStackBytes);
    Minor = addSource(everyNth(PERF_COUNT_SW_PAGE_FAULTS_MIN, MinorFaultPeriod),
                      FaultStackBytes);
    Major = addSource(everyNth(PERF_COUNT_SW_PAGE_FAULTS_MAJ, MajorFaultPeriod),
                      FaultStackBytes);
  }

  std::error_code join(Joining When) {
    if (When == Joining::AtNextExec)
      return Rings.attachFromExec(Root);
    attach();
    SweepsLeft = 2;
    return {};
  }

  void collect(function_ref<void(const Sample &)> Deliver) override {
    Rings.drain([&](const EventRings::Arrival &A) {
      if (const auto *S = std::get_if<perf::SampleRecord>(&A.Decoded))
        return deliver(A, *S, Deliver);
      BeforeChange(A.Time);
      follow(A.Decoded, Spaces);
      Exits += std::holds_alternative<perf::ExitRecord>(A.Decoded);
      if (const auto *Lost = std::get_if<perf::LostRecord>(&A.Decoded))
        LostSamples += Lost->Count * (isOpening() ? 1 : LastingWeight);
    });
    if (SweepsLeft && std::chrono::steady_clock::now() >= NextSweep)
      SweepsLeft = attach() ? SweepsLeft - 1 : 0;
    if (Taken >= OpeningSamples + SamplesPerExit * Exits && isOpening() &&
        !SweepsLeft) {
      Rings.removeSource(Opening);
      SlowSince = monotonicNow();
    }
  }

  std::chrono::milliseconds patience() const override {
    return isOpening() ? 5ms : 20ms;
  }

private:
  bool isOpening() const { return SlowSince == UINT64_MAX; }

  unsigned addSource(perf_event_attr A, size_t StackBytes) {
    A.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    A.sample_regs_user = perf::unwindingRegisters();
    A.sample_stack_user =
        std::min(StackBytes, Rings.bytes() / MinSamplesInRing);
    return Rings.addSource(A);
  }

  /// Says whether there were new threads. Their mappings are read afterwards,
  /// so that none is missed.
  bool attach() {
    const std::vector<ThreadId> New =
        Rings.attach(Root, [&](ThreadId Id, std::error_code Failure) {
          noteUnsampled(ProcFields::status(Id.Process).text("Name"),
                        Failure == std::errc::permission_denied
                            ? explainRefusal(Id.Thread, Failure)
                            : sentence(explainPerfFailure(Failure)));
        });
    for (pid_t Last = 0; const ThreadId Id : New)
      if (std::exchange(Last, Id.Process) != Id.Process)
        if (const auto Mappings = readMappings(Id.Thread); !Mappings.empty())
          Spaces.reset(Id.Process, Mappings);
    NextSweep = std::chrono::steady_clock::now() + LongestFork;
    return !New.empty();
  }

  void deliver(const EventRings::Arrival &A, const perf::SampleRecord &Record,
               function_ref<void(const Sample &)> Deliver) {
    std::optional<Sample> S = perf::userState(A.Attributes, Record);
    if (!S)
      return;
    S->Cpu = A.Cpu;
    if (A.Source == Minor || A.Source == Major) {
      S->By = A.Source == Minor ? Sample::Trigger::MinorFault
                                : Sample::Trigger::MajorFault;
      S->Weight = A.Attributes.sample_period;
    } else {
      S->Weight = A.Time >= SlowSince ? LastingWeight : 1;
      ++Taken;
    }
    Deliver(*S);
  }

  EventRings Rings;
  pid_t Root;
  AddressSpaces &Spaces;
  unsigned Opening, Minor, Major;
  unsigned SweepsLeft = 0;
  std::chrono::steady_clock::time_point NextSweep;
  uint64_t Taken = 0;
  uint64_t Exits = 0;
  uint64_t SlowSince = UINT64_MAX;
};

} // namespace

void follow(const perf::Record &Change, AddressSpaces &Spaces) {
  std::visit(makeVisitor(
                 [&](const perf::MapRecord &R) {
                   Spaces.of(R.Process, R.Thread).map(R.Process, R.Mapped);
                 },
                 [&](const perf::NameRecord &R) {
                   if (R.IsExec)
                     Spaces.reset(R.Process);
                 },
                 [&](const perf::ForkRecord &R) {
                   if (R.Process != R.Parent)
                     Spaces.fork(R.Parent, R.Process);
                 },
                 [&](const perf::ExitRecord &R) {
                   if (R.Process == R.Thread)
                     Spaces.exit(R.Process);
                 },
                 [&](const perf::LostRecord &) { Spaces.rereadAll(); },
                 [](const auto & /*Other*/) {}),
             Change);
}

ErrorOr<std::unique_ptr<Sampler>> sampleWithPerf(EventRings Rings,
                                                 pid_t Process, Joining When,
                                                 AddressSpaces &Spaces) {
  auto Result =
      std::make_unique<PerfSampler>(std::move(Rings), Process, Spaces);
  if (const std::error_code Failure = Result->join(When))
    return Failure;
  return std::move(Result);
}

} // namespace tma
