// A burst holds the thread from one ptrace stop to the next: the first points
// it at translated code, and the second puts it back. All else happens before
// or after, while the program runs: reading /proc, translating ahead, and
// decoding the log.
#include "profiler/collect/bursts/x86_64/TracedProcess.h"

#include "profiler/collect/process/Hazards.h"
#include "profiler/collect/process/MappedFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <sys/resource.h>

using namespace llvm;
using namespace tma::x86;

namespace tma {
namespace {

// Instructions to translate while the thread waits, and once it runs again.
constexpr int BudgetWhileHeld = 24;
constexpr int BudgetAfterFullBurst = 200;
constexpr int BudgetOfRound = 2000;
constexpr unsigned RoundsAfterShortBurst = 4;

// A pause costs about as much as a burst. The first bursts get many, so that
// they are whole; a program that never warms up gets a few each.
constexpr unsigned FirstPauses = 32;
constexpr unsigned PausesPerBurst = 3;

/// Times a hold. On a busy machine, or in a transfer that blocks, most of it
/// may be waiting that the thread would have done anyway, so waits are capped.
class Stopwatch {
public:
  std::chrono::nanoseconds cost(unsigned Stops) const {
    constexpr std::chrono::microseconds LongestWait(60);
    return std::min(now(CLOCK_MONOTONIC) - Wall,
                    now(CLOCK_THREAD_CPUTIME_ID) - Cpu + Stops * LongestWait);
  }

private:
  static std::chrono::nanoseconds now(clockid_t Clock) {
    timespec Time = {};
    clock_gettime(Clock, &Time);
    return std::chrono::seconds(Time.tv_sec) +
           std::chrono::nanoseconds(Time.tv_nsec);
  }

  std::chrono::nanoseconds Cpu = now(CLOCK_THREAD_CPUTIME_ID);
  std::chrono::nanoseconds Wall = now(CLOCK_MONOTONIC);
};

std::optional<std::string> whyNotToRedirect(const ProcFields &Status) {
  if (hasOwnSeccompFilter(Status))
    return "its seccomp filter might kill it for the tracer's system calls; "
           "profile it with its "
           "sandbox switched off";
  if (Status.text("x86_Thread_features").contains("shstk"))
    return "it runs with a shadow stack; set "
           "GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK";
  return std::nullopt;
}

/// Whether the total and the writable size, which all but the rarest changes
/// alter, are still those of the mappings. Far quicker than reading them again.
bool areCurrent(ArrayRef<Mapping> Mappings, pid_t Thread) {
  constexpr uint64_t PageBytes = 4096;
  uint64_t Total = 0;
  uint64_t Writable = 0;
  for (const Mapping &M : Mappings) {
    const uint64_t Pages =
        M.Path == "[vsyscall]" ? 0 : (M.End - M.Start) / PageBytes;
    Total += Pages;
    Writable += M.Writable && !M.Shared ? Pages : 0;
  }
  const std::string Sizes = readProcFile(procPath(Thread, "statm"));
  SmallVector<StringRef, 7> Fields;
  SplitString(Sizes, Fields);
  return Fields.size() > 5 && Fields[0] == utostr(Total) &&
         Fields[5] == utostr(Writable);
}

long preemptions() {
  rusage Usage = {};
  getrusage(RUSAGE_THREAD, &Usage);
  return Usage.ru_nivcsw;
}

bool hasAddressSpaceLimit(pid_t Thread) {
  rlimit Limit = {};
  return prlimit(Thread, RLIMIT_AS, nullptr, &Limit) == 0 &&
         Limit.rlim_cur != RLIM_INFINITY;
}

bool mayWatchItsMemory(const MappedFile &Program) {
  return Program.uses({"mlockall", "prlimit", "prlimit64", "setrlimit",
                       "setrlimit64"}) ||
         Program.mentions({"/maps", "/smaps"});
}

/// It is the program's turn, in user code, and it is not debugging itself.
bool canRedirect(const StoppedThread &Thread) {
  constexpr uint64_t TrapFlag = 1 << 8, AlignmentCheck = 1 << 18;
  const Registers &R = Thread.registers();
  return Thread.isIdle() && R.is64Bit() && !R.inSystemCall() &&
         !(R.eflags & (TrapFlag | AlignmentCheck));
}

/// Running the instruction again would raise it again.
bool isFault(const siginfo_t &Signal) {
  return is_contained({SIGSEGV, SIGBUS, SIGFPE, SIGILL}, Signal.si_signo) &&
         Signal.si_code > 0 &&
         !(Signal.si_signo == SIGBUS && Signal.si_code == BUS_MCEERR_AO);
}

// A fault in translated code is dropped. The original instruction then faults
// by itself, and the program's handler sees the true context.
void dropFault(StoppedThread &Thread) {
  // Job control is reported ahead of a fault that is already queued.
  const auto IsOvertaken = [&] {
    return is_contained({StoppedThread::Reason::JobControl,
                         StoppedThread::Reason::Interrupt},
                        Thread.reason()) &&
           any_of(Thread.queuedSignals(), isFault);
  };
  while (IsOvertaken())
    Thread.runUpToSystemCall();
  if (Thread.reason() == StoppedThread::Reason::Signal &&
      isFault(Thread.signal()))
    Thread.discardSignal();
}

} // namespace

TracedProcess::TracedProcess(pid_t Process, std::string Program,
                             std::chrono::nanoseconds &Held)
    : Process(Process), Program(std::move(Program)), Held(Held),
      Pauses(FirstPauses) {}

std::optional<Burst> TracedProcess::trace(pid_t Thread, unsigned Length) {
  // The first visit only finds out what to translate.
  if (!IsWarm) {
    visit(Thread, Length);
    if (!IsWarm)
      return std::nullopt;
  }
  return visit(Thread, Length);
}

std::optional<Burst> TracedProcess::visit(pid_t Thread, unsigned Length) {
  if (Refusal || !prepare(Thread))
    return std::nullopt;
  const std::optional<LogEnding> Ending = hold(Thread, Length);
  std::optional<Burst> Result = Ending ? Cache->readLog(*Ending) : std::nullopt;
  translateAhead(Result);
  if (Result) {
    Result->Process = Process;
    Result->Thread = Thread;
  }
  return Result;
}

void TracedProcess::translateAhead(const std::optional<Burst> &Latest) {
  if (Latest && Latest->Full && !std::exchange(HasPaused, false))
    return explore(Ahead, BudgetAfterFullBurst, Code, *Cache);
  // Once something else wants this CPU, more would be at the program's cost.
  const long Before = preemptions();
  unsigned Rounds = Latest ? RoundsAfterShortBurst : 1;
  do
    explore(Ahead, BudgetOfRound, Code, *Cache);
  while (--Rounds > 0 && preemptions() == Before);
}

/// Catches up with the process, and says whether to stop the thread now.
bool TracedProcess::prepare(pid_t Thread) {
  const ProgramCode::Change Change = Code.refresh(Thread);
  IsStale |= Change.Invalidates;
  inspect(Thread, Change.Added);
  if (Refusal)
    return false;
  if (!Memory) {
    if (Error Failure = SharedMemory::create().moveInto(Memory)) {
      Refusal = toString(std::move(Failure));
      return false;
    }
  }
  Memory->findAmong(Code.mappings());
  if (std::exchange(IsStale, false) || !Cache || !Cache->hasRoom())
    Cache.emplace(Memory->local());

  // Last, so that the thread has no time to fall asleep.
  const ProcFields Status = ProcFields::status(Thread);
  if (!Status.text("State").starts_with('R'))
    return false;
  Refusal = whyNotToRedirect(Status);
  return !Refusal;
}

void TracedProcess::inspect(pid_t Thread, ArrayRef<Mapping> NewCode) {
  Refusal = whyNotToStop(Thread, NewCode);
  WatchesItsMemory |= hasAddressSpaceLimit(Thread);
  for (const Mapping &M : NewCode)
    if (const auto File = StringRef(Program).starts_with(M.Path)
                              ? MappedFile::open(Thread, M)
                              : nullptr)
      WatchesItsMemory |= mayWatchItsMemory(*File);
}

/// All that happens while the thread is attached.
std::optional<LogEnding> TracedProcess::hold(pid_t Id, unsigned Length) {
  Cache->startLog(Length);
  const Stopwatch Watch;
  const auto Stopped = StoppedThread::stop(Process, Id);
  if (!Stopped) {
    if (Stopped.getError() != std::errc::no_such_process)
      Refusal = explainRefusal(Id, Stopped.getError());
    return std::nullopt;
  }
  StoppedThread &Thread = **Stopped;
  const scope_exit Account([&] { Held += Watch.cost(Thread.stopsSoFar()); });
  if (!canRedirect(Thread) || !Code.isTranslatable(Thread.registers().pc()) ||
      !areCurrent(Code.mappings(), Id))
    return std::nullopt;
  if (!std::exchange(IsWarm, true)) {
    Ahead.addAll(leadsOfThread(Thread.registers(), Code));
    return std::nullopt;
  }
  if (!mapMemory(Thread))
    return std::nullopt;

  const LogEnding Ending = runBurst(Thread);
  if (Thread.reason() == StoppedThread::Reason::Gone)
    return std::nullopt;
  if (WatchesItsMemory && !whyNotToRedirect(ProcFields::status(Id)))
    Memory->unmapFrom(Thread, Code.mappings());
  return Ending;
}

bool TracedProcess::mapMemory(StoppedThread &Thread) {
  if (!Memory->remote()) {
    // Asked again, now that the thread cannot change the answer.
    const ProcFields Status = ProcFields::status(Thread.id());
    Refusal = whyNotToRedirect(Status);
    if (Refusal)
      return false;
    if (Error Failure = Memory->mapInto(Thread, Code.mappings()))
      Refusal = toString(std::move(Failure));
    // After vfork, the memory would stay behind in the parent.
    WatchesItsMemory |=
        Memory->isVisibleTo(static_cast<pid_t>(Status.number("PPid")));
  }
  return Thread.isIdle() && Memory->isVisibleTo(Thread.id());
}

LogEnding TracedProcess::runBurst(StoppedThread &Thread) {
  Pauses = std::min(Pauses + PausesPerBurst, FirstPauses);
  LogEnding Ending = {Thread.registers().pc()};
  while (const std::optional<Offset> Entry = translateNow(Ending.Pc)) {
    Ending = runTranslation(Thread, *Entry);
    if (Thread.reason() != StoppedThread::Reason::SystemCall ||
        Cache->isLogFull())
      break;
    // The only other reason to leave at the start of a translated block.
    IsStale = Cache->entryFor(Ending.Pc).has_value();
    if (IsStale)
      break;
    HasPaused = true;
    if (Pauses == 0)
      break;
    --Pauses;
  }
  if (!Cache->isLogFull())
    Ahead.addAll(leadsOfThread(Thread.registers(), Code));
  return Ending;
}

/// Leaves the thread stopped, and back in the original code.
LogEnding TracedProcess::runTranslation(StoppedThread &Thread, Offset Entry) {
  Registers R = Thread.registers();
  const uint64_t Start = Memory->remote() + Entry;
  R.jumpTo(Start);
  Thread.setRegisters(R);
  Thread.runUpToSystemCall();
  // A fault at the very start is the program's own from before, unless it is
  // about our memory, which another thread may have unmapped.
  const auto IsAboutOurMemory = [&] {
    const auto Address = reinterpret_cast<uint64_t>(Thread.signal().si_addr);
    return Address - Memory->remote() < layout::Size;
  };
  if (Thread.registers().pc() != Start || IsAboutOurMemory())
    dropFault(Thread);

  R = Thread.registers();
  const LogEnding Ending = Cache->recover(R, Memory->remote());
  Thread.setRegisters(R);
  return Ending;
}

std::optional<Offset> TracedProcess::translateNow(uint64_t Address) {
  if (Code.isTranslatable(Address))
    exploreNext(Address, BudgetWhileHeld, Code, *Cache, Ahead);
  return Cache->entryFor(Address);
}

} // namespace tma
