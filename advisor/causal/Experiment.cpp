// The program runs in a private view, whose tracer lets us decide when a
// stopped thread goes on. Nothing is loaded into it. Each thread has a timer of
// its user-mode time that sends it SIGSTOP: a signal that it cannot block, that
// never reaches it, and that comes between two of its own instructions, so no
// system call is cut short. At that stop its stack says whether it is in the
// faster code, and its clock whether it must be held.
#include "advisor/causal/Experiment.h"

#include "advisor/causal/Timers.h"
#include "advisor/project/Files.h"
#include "advisor/project/view/Escort.h"
#include "profiler/collect/Descriptors.h"
#include "profiler/collect/Permissions.h"
#include "profiler/collect/timer/PerfSampler.h"
#include "profiler/collect/timer/Stopper.h"
#include "profiler/merge/Merger.h"

#include <sys/syscall.h>
#include <sys/wait.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

constexpr Seconds ShortestTick = 500us;

Error cannotObserve(std::error_code Failure) {
  return failure("the threads cannot be observed: {0}",
                 sentence(explainPerfFailure(Failure)));
}

} // namespace

class Laboratory::Delayer final : public Escort {
public:
  Delayer(Laboratory &Lab, const Experiment &E, EventRings Opened)
      : Lab(Lab), E(E), Rings(std::move(Opened)), Spaces(Lab.Files),
        Times(Lab.Cpus, E.Step.count() / 2) {}

  /// A thread that spins seems to have work, so OpenMP's are made to block.
  std::vector<std::string> settings() const override {
    return {"OMP_WAIT_POLICY=passive", "GOMP_SPINCOUNT=0", "KMP_BLOCKTIME=0"};
  }
  std::vector<sock_filter> filter() const override { return timedWaitFilter(); }

  Error begin(pid_t Process) override {
    Leader = Process;
    Descriptors.emplace();
    perf_event_attr Changes = {.type = PERF_TYPE_SOFTWARE,
                               .config = PERF_COUNT_SW_DUMMY};
    Changes.mmap = Changes.mmap2 = Changes.task = true;
    Changes.comm = Changes.comm_exec = Changes.context_switch = true;
    Rings.addSource(Changes);
    if (const std::error_code Failure = Rings.attachFromExec(Leader))
      return cannotObserve(Failure);
    // Nothing else tells us that the thread that others wait for has blocked.
    return Ticks.start(std::max(E.Step, ShortestTick));
  }

  void await() override {
    while (!Ticks.awaitChild()) {
      catchUp();
      releaseDue();
    }
  }

  void stopped(TracedStop Stop) override {
    // This returns once the thread is off its CPU, and the record of that made.
    Registers At;
    const bool IsAlive = ptrace(PTRACE_GETREGS, Stop.Thread, nullptr, &At) == 0;
    if (!Began && Stop.event() == PTRACE_EVENT_EXEC)
      Began = monotonicNow();
    if (!IsAlive || !Began)
      return Stop.resume();

    catchUp();
    // Nobody is to wait for a thread that job control has stopped.
    if (Stop.Request == PTRACE_LISTEN) {
      Times.end(Stop.Thread);
      return Stop.resume();
    }
    Times.hold(Stop.Thread);
    Thread &T = threadAt(Stop);
    if (Stop.event() == PTRACE_EVENT_SECCOMP)
      enterCall(Stop, T, At.systemCall());
    else if (WSTOPSIG(Stop.Status) == (SIGTRAP | 0x80) && hasTimedOut(At))
      leaveWait(Stop, At.systemCall());
    else if (Stop.Signal == SIGSTOP && isStep(Stop.Thread))
      step(Stop, T, At);
    Held[Stop.Thread] = Stop;
    releaseDue();
  }

  void ended(pid_t Id) override {
    catchUp();
    Times.end(Id);
    Threads.erase(Id);
    Held.erase(Id);
    Expired.erase(Id);
    releaseDue();
  }

  Expected<Measurement> result() {
    if (Untimed)
      return cannotObserve(Untimed);
    if (LostRecords)
      return failure("the threads switch faster than could be followed");
    if (!End)
      return failure("the program was ended by a signal, so its run has no "
                     "length of its own");
    return Measurement{*End, Times.totals()};
  }

private:
  struct Thread {
    pid_t Process = 0;
    ErrorOr<PerfEvent> Timer;
  };

  Thread &threadAt(const TracedStop &Stop) {
    // A thread that executes a program may take over another's id.
    if (Stop.event() == PTRACE_EVENT_EXEC)
      Threads.erase(Stop.Thread);
    if (const auto Known = Threads.find(Stop.Thread); Known != Threads.end())
      return Known->second;
    Thread New{
        static_cast<pid_t>(ProcFields::status(Stop.Thread).number("Tgid")),
        stepTimer(Stop.Thread, E.Step)};
    if (!New.Timer && New.Timer.getError() != std::errc::no_such_process)
      Untimed = New.Timer.getError();
    return Threads.emplace(Stop.Thread, std::move(New)).first->second;
  }

  void enterCall(TracedStop &Stop, const Thread &T, const SystemCall &Call) {
    if (isTimedWait(Call.Number)) {
      Stop.Request = PTRACE_SYSCALL;
      Times.mayTimeOut(Stop.Thread);
    }
    if (Call.Number == SYS_exit_group && T.Process == Leader && !End)
      End = Times.timeOf(Stop.Thread);
  }

  void leaveWait(const TracedStop &Stop, const SystemCall &Call) {
    Times.timedOut(Stop.Thread);
    if (Call.Number == SYS_futex)
      Expired[Stop.Thread] = Call;
  }

  void step(TracedStop &Stop, const Thread &T, const Registers &At) {
    Stop.Signal = 0;
    if (!E.Faster)
      return;
    auto Stack =
        Lab.Stacks.unwind(Snapshot({T.Process, Stop.Thread}, At).asSample(),
                          Spaces.of(T.Process, Stop.Thread));
    for (CodeAddress &Code : Stack)
      Code.Module = Lab.recordedModule(Code.Module);
    Times.setPace(Stop.Thread, E.Faster->holds(Stack) ? 1 / E.Factor : 1);
  }

  void advanceTo(uint64_t Time) {
    Times.advanceTo(Time > Began ? static_cast<double>(Time - Began) / 1e9 : 0);
  }

  void catchUp() {
    if (!Began)
      return;
    const uint64_t Now = monotonicNow();
    Rings.drain([&](const EventRings::Arrival &A) {
      advanceTo(A.Time);
      follow(A.Decoded, Spaces);
      LostRecords |= std::holds_alternative<perf::LostRecord>(A.Decoded);
      if (const auto *Exit = std::get_if<perf::ExitRecord>(&A.Decoded))
        Times.end(Exit->Thread);
      if (const auto *Switch = std::get_if<perf::SwitchRecord>(&A.Decoded))
        note(*Switch);
    });
    advanceTo(Now);
  }

  void note(const perf::SwitchRecord &Switch) {
    if (!Switch.IsOut)
      Times.switchIn(Switch.Thread);
    else if (Switch.WasPreempted)
      Times.preempt(Switch.Thread);
    else
      Times.block(Switch.Thread);
  }

  /// No record tells that a thread was woken until it gets a CPU, which on a
  /// busy machine is much later. False if one is in a stop that we have yet to
  /// hear of.
  bool lookAtBlocked() {
    for (const pid_t Id : Times.latelyBlocked()) {
      const char Letter = stateOf({Id, Id}).Letter;
      if (Letter == 'R')
        Times.queue(Id);
      else if (Letter == 'D')
        Times.waitsOutside(Id);
      else if (Letter == 't')
        return false;
    }
    Times.confirmIdle();
    return true;
  }

  /// A thread that is held after a timeout would still be waiting in the faster
  /// program, and could be woken. A futex shows that by a change of its value.
  void lookAtExpired() {
    for (const auto &[Id, Call] : Expired)
      if (readValue<uint32_t>(Id, Call.Arguments[0]) !=
          Lo_32(Call.Arguments[2]))
        Times.wakeInTime(Id);
  }

  void releaseDue() {
    if (!lookAtBlocked())
      return;
    lookAtExpired();
    const double Horizon = End || LostRecords ? INFINITY : Times.horizon();
    for (const auto &[Id, Stop] : make_early_inc_range(Held))
      if (Times.timeOf(Id) <= Horizon) {
        Times.release(Id);
        Stop.resume();
        Expired.erase(Id);
        Held.erase(pid_t{Id});
      }
  }

  Laboratory &Lab;
  const Experiment &E;
  EventRings Rings;
  AddressSpaces Spaces;
  Clocks Times;
  Ticker Ticks;
  std::optional<ManyDescriptors> Descriptors;
  pid_t Leader = 0;
  uint64_t Began = 0;
  std::map<pid_t, Thread> Threads;
  std::map<pid_t, TracedStop> Held;
  /// Those of the held threads whose wait on a futex has timed out.
  std::map<pid_t, SystemCall> Expired;
  /// The clock of the thread that ended the program.
  std::optional<double> End;
  std::error_code Untimed;
  bool LostRecords = false;
};

uint32_t Laboratory::recordedModule(uint32_t Module) {
  const ElfImage *Image = Module == NoIndex ? nullptr : Files.image(Module);
  if (!Image)
    return NoIndex;
  const auto [Known, IsNew] = RecordedModules.try_emplace(Module, NoIndex);
  if (!IsNew)
    return Known->second;
  const std::string BuildId = Image->buildId();
  const std::string Identity =
      identityOf({.Path = Image->path().str(),
                  .BuildId = BuildId,
                  .CodeHash = BuildId.empty() ? Image->codeHash() : 0});
  for (const auto &[Index, M] : enumerate(P.Modules))
    if (identityOf(M) == Identity)
      return Known->second = Index;
  if (any_of(P.Modules, [&](auto &M) { return M.Path == Image->path(); }))
    Rebuilt = Image->path();
  return NoIndex;
}

Expected<Measurement> Laboratory::run(const Experiment &E, Seconds Timeout) {
  ErrorOr<EventRings> Rings = EventRings::open();
  if (!Rings)
    return cannotObserve(Rings.getError());
  Delayer Delays(*this, E, std::move(*Rings));
  Expected<Observation> Seen = Program.run(Timeout, &Delays);
  if (!Seen)
    return Seen.takeError();
  if (!Rebuilt.empty())
    return failure("{0} is not the build that was recorded; run `tma-advise "
                   "--causal` on the program itself",
                   Rebuilt);
  if (Seen->Ended.TimedOut)
    return failure("a rerun was still going after {0:F0} s; see that the "
                   "program ends by itself",
                   Timeout.count());
  if (Seen->Ended.ExitStatus != P.Recorded.ExitStatus)
    return failure("a rerun ended with status {0}, and the recorded run with "
                   "{1}; see that the program can be run twice, and that it "
                   "bears being slowed down",
                   Seen->Ended.ExitStatus, P.Recorded.ExitStatus);
  return Delays.result();
}

} // namespace tma
