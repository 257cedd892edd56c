// A burst holds the thread from one ptrace stop to the next: the first points
// it at translated code, and the second puts it back. All else happens before
// or after, while the program runs: reading /proc, translating ahead, and
// decoding the log. Only code that the thread meets untranslated is translated
// in between.
#include "profiler/collect/bursts/x86_64/TracedProcess.h"

#include "profiler/collect/process/Hazards.h"
#include "profiler/collect/process/MappedFile.h"
#include "profiler/profile/Machine.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <sys/resource.h>

using namespace llvm;
using namespace std::chrono;
using namespace tma::x86;

namespace tma {
namespace {

// Instructions to translate while the thread is stopped, and once it runs
// again.
constexpr int BudgetWhileStopped = 64;
constexpr int BudgetAfterFullBurst = 200;
constexpr int BudgetOfRound = 2000;
constexpr unsigned RoundsAfterShortBurst = 4;
// In spare time it is done in slices, and only while bursts meet new code.
constexpr int BudgetOfSlice = 200;
constexpr int FirstAppetite = 20'000;
constexpr int AppetitePerMiss = 100;
constexpr int AppetitePerCutBurst = 10'000;
constexpr int AppetitePerKnownBlock = 6;
constexpr int MostAppetite = 1 << 20;

// What it costs to meet untranslated code, in about microseconds. The first
// burst may do so often, so that it is whole. So may a later one, if those
// before it had no need; a program that never warms up gets a little for each.
constexpr int PriceOfWait = 4;
constexpr int PriceOfStop = 40;
constexpr int FirstPatience = 5000;
constexpr int MostPatience = 1000;
constexpr int PatiencePerBurst = 120;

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

/// Tells whether the size of all but the private, writable memory is still that
/// of the mappings. A growing heap leaves it alone, and all but the rarest
/// changes to code, or to our memory, do not. Far quicker than reading them
/// again.
class SizeCheck {
public:
  SizeCheck(ArrayRef<Mapping> Mappings, pid_t Thread) : Sizes(Thread, "statm") {
    for (const Mapping &M : Mappings)
      if ((!M.Writable || M.Shared) && M.Path != "[vsyscall]")
        Pages += (M.End - M.Start) / PageBytes;
  }

  bool holds() const {
    const std::string Now = Sizes.read();
    SmallVector<StringRef, 7> Fields;
    SplitString(Now, Fields);
    uint64_t Total = 0, Writable = 0;
    return Fields.size() > 5 && to_integer(Fields[0], Total) &&
           to_integer(Fields[5], Writable) && Total - Writable == Pages;
  }

private:
  OpenProcFile Sizes;
  uint64_t Pages = 0;
};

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
  return Program.uses({"mlockall", "prlimit", "prlimit64"}) ||
         Program.mayPass({"setrlimit", "setrlimit64"}, RLIMIT_AS) ||
         Program.mentions({"/maps", "/smaps"});
}

/// It is the program's turn, in user code, and it is not debugging itself.
bool canRedirect(const StoppedThread &Thread) {
  const Registers &R = Thread.registers();
  return Thread.isIdle() && R.is64Bit() && !R.inSystemCall() && !R.isChecked();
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
                             BurstTracer::Common &Shared)
    : Process(Process), Program(std::move(Program)), Shared(Shared) {}

std::optional<Burst> TracedProcess::trace(pid_t Thread, unsigned Length,
                                          Burst::Detail Kept) {
  // The first visit only finds out what to translate.
  if (!IsWarm) {
    visit(Thread, Length, Kept);
    if (!IsWarm || Kept == Burst::Detail::Branches)
      return std::nullopt;
  }
  return visit(Thread, Length, Kept);
}

std::optional<Burst> TracedProcess::visit(pid_t Thread, unsigned Length,
                                          Burst::Detail Kept) {
  if (Refusal || !prepare(Thread))
    return std::nullopt;
  std::optional<Burst> Result;
  if (const std::optional<LogEnding> Ending = hold(Thread, Length))
    Result = Cache->readLog(*Ending, Kept,
                            [&](uint64_t Address) { noteRunning(Address); });
  catchUp(Result);
  if (Result) {
    Result->Process = Process;
    Result->Thread = Thread;
  }
  return Result;
}

/// The translating that is done even if no CPU is to spare.
void TracedProcess::catchUp(const std::optional<Burst> &Latest) {
  if (Latest && Latest->Full) {
    Ahead->explore(BudgetAfterFullBurst);
    return;
  }
  // Once something else wants this CPU, more would be at the program's cost.
  const long Before = preemptions();
  unsigned Rounds = Latest ? RoundsAfterShortBurst : 1;
  do
    Appetite -= Ahead->explore(std::min(BudgetOfRound, Appetite));
  while (--Rounds > 0 && Appetite > 0 && preemptions() == Before);
  Appetite = std::max(Appetite, 0);
}

bool TracedProcess::translateAhead() {
  if (!Ahead || Refusal || IsStale || Appetite <= 0)
    return false;
  const int Done = Ahead->explore(BudgetOfSlice);
  Appetite -= Done;
  return Done > 0;
}

void TracedProcess::expect(uint64_t Address, ArrayRef<uint8_t> Stack) {
  if (!Ahead || Refusal)
    return;
  noteRunning(Address);
  for (const uint64_t Caller : Ahead->newCodeIn(Stack))
    noteRunning(Caller);
}

/// The files take turns, since each has its best blocks first.
void TracedProcess::recall(ArrayRef<Mapping> Mappings) {
  constexpr size_t Turn = 256;
  for (size_t First = 0; First < KnownCode::MostBlocks; First += Turn)
    for (const Mapping &M : Mappings)
      if (const KnownCode::Blocks *Blocks = KnownAt.lookup(M.Start);
          Blocks && First < Blocks->offsets().size())
        for (const uint32_t Offset :
             Blocks->offsets().drop_front(First).take_front(Turn)) {
          Ahead->addLead(M.Start - M.FileOffset + Offset, /*Doubt=*/1);
          Appetite = std::min(Appetite + AppetitePerKnownBlock, MostAppetite);
        }
}

void TracedProcess::noteRunning(uint64_t Address) {
  Ahead->addLead(Address);
  if (const Mapping *M = mappingAt(Code.code(), Address))
    if (KnownCode::Blocks *Blocks = KnownAt.lookup(M->Start))
      Blocks->add(Address - M->Start + M->FileOffset);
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
  if (std::exchange(IsStale, false) || !Cache || !Cache->hasRoom()) {
    Ahead.emplace(Code, Cache.emplace(Memory->local()));
    Appetite = std::max(Appetite, BudgetOfRound);
    recall(Code.code());
  } else {
    recall(Change.Added);
  }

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
  for (const Mapping &M : NewCode) {
    const std::unique_ptr<MappedFile> File = MappedFile::open(Thread, M);
    KnownAt[M.Start] = File ? &Shared.Known.of(File->identity()) : nullptr;
    if (!File || !File->isProgram())
      continue;
    const auto [Verdict, IsNew] =
        Shared.WatchesItsMemory.try_emplace(File->identity());
    if (IsNew)
      Verdict->second = mayWatchItsMemory(*File);
    WatchesItsMemory |= Verdict->second;
  }
}

/// All that happens while the thread is attached.
std::optional<LogEnding> TracedProcess::hold(pid_t Id, unsigned Length) {
  Cache->startLog(Length);
  const SizeCheck SameMappings(Code.mappings(), Id);
  const auto Stopped = StoppedThread::stop(Process, Id);
  if (!Stopped) {
    if (Stopped.getError() != std::errc::no_such_process)
      Refusal = explainRefusal(Id, Stopped.getError());
    return std::nullopt;
  }
  StoppedThread &Thread = **Stopped;
  // To map memory that is locked keeps the thread busy for long.
  const scope_exit Account([&, Began = steady_clock::now()] {
    Shared.Held += WatchesItsMemory ? steady_clock::now() - Began
                                    : Thread.cost(Cache->timeInBlocks());
  });
  if (!canRedirect(Thread) || !Code.isTranslatable(Thread.registers().pc()) ||
      !SameMappings.holds())
    return std::nullopt;
  if (!std::exchange(IsWarm, true)) {
    Ahead->addThread(Thread.registers());
    Appetite = std::max(Appetite, FirstAppetite);
    return std::nullopt;
  }
  if (!mapMemory(Thread))
    return std::nullopt;

  Memory->setInUse(true);
  const LogEnding Ending = runBurst(Thread);
  Memory->setInUse(false);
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
  LogEnding Ending = {Thread.registers().pc()};
  bool GoesOn =
      translateNow(Ending.Pc, Thread.isElsewhere() ? 1 : BudgetWhileStopped);
  while (GoesOn) {
    Ending = runTranslation(Thread);
    IsStale = Cache->isStale();
    if (Thread.reason() != StoppedThread::Reason::SystemCall || IsStale ||
        Cache->isLogFull())
      break;
    GoesOn = translateMiss(Ending.Pc, BudgetWhileStopped, PriceOfStop);
  }
  if (!Cache->isLogFull())
    Ahead->addThread(Thread.registers());
  Shared.Impatience = std::max(Shared.Impatience - PatiencePerBurst,
                               FirstPatience - MostPatience);
  return Ending;
}

bool TracedProcess::translateMiss(uint64_t Address, int Budget, int Price) {
  const bool IsAffordable = Shared.Impatience + Price <= FirstPatience;
  const bool IsDone = IsAffordable && translateNow(Address, Budget);
  if (IsDone)
    Shared.Impatience += Price;
  if (IsDone || !IsAffordable)
    Appetite =
        std::min(Appetite + (IsDone ? AppetitePerMiss : AppetitePerCutBurst),
                 MostAppetite);
  return IsDone;
}

/// Translates the block for which the thread is waiting, if there is one.
bool TracedProcess::serve(bool IsLastCall) {
  const std::optional<uint64_t> Wanted = Cache->request();
  // If we slept, another thread could keep our CPU for milliseconds.
  if (!Wanted && IsLastCall && Cache->hasLogGrown())
    return true;
  if (Wanted || IsLastCall)
    Cache->answer(Wanted && translateMiss(*Wanted, 1, PriceOfWait));
  return Wanted.has_value();
}

/// Leaves the thread stopped, and back in the original code.
LogEnding TracedProcess::runTranslation(StoppedThread &Thread) {
  Registers R = Thread.registers();
  const uint64_t Start =
      Memory->remote() + Cache->admit(R.pc(), Thread.isElsewhere());
  R.jumpTo(Start);
  Thread.setRegisters(R);
  Thread.runUpToSystemCall(
      [this](bool IsLastCall) { return serve(IsLastCall); });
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

bool TracedProcess::translateNow(uint64_t Address, int Budget) {
  if (Code.isTranslatable(Address) && !Cache->entryFor(Address))
    Ahead->exploreFrom(Address, Budget);
  return Cache->entryFor(Address).has_value();
}

} // namespace tma
