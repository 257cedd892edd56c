// A program waits only while none of its threads can run: idle workers, or a
// main thread in join(), beside a busy thread cost nothing. A thread that has
// no CPU can run.
//
// Even then, most threads merely wait for another. The wait that gets the blame
// is that of the user's own program rather than of a shell or a tool; then the
// one that depends most on the outside world; and then that of the thread that
// has worked most, which is not a watchdog or an idle listener.
#include "profiler/collect/waiting/Census.h"

#include "profiler/collect/process/Restarts.h"
#include "profiler/profile/UserCode.h"

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

/// The kernel's share is known only in steps, so it takes this much to judge.
constexpr auto KernelStretch = 50ms;
constexpr double NotableKernelShare = 0.2;

} // namespace

// One that was stopped, by us or by Ctrl-Z, does not wait of its own accord.
bool Census::Watched::isBlocked() const {
  return is_contained({'S', 'D', 'I'}, State.Letter);
}

// Once known, a process is followed even if it becomes an orphan.
void Census::list() {
  const std::vector<ThreadId> Family = familyOf(Processes);
  std::erase_if(Threads, [&](const auto &Entry) {
    return !binary_search(Family, Entry.first);
  });
  Processes.clear();
  for (const ThreadId Id : Family) {
    Threads[Id];
    if (Processes.empty() || Processes.back() != Id.Process)
      Processes.push_back(Id.Process);
  }
}

void Census::update(ThreadId Id, Watched &W) {
  W.State = stateOf(Id);
  const std::optional<SchedulerAccount> Now = accountOf(Id);
  W.HasRun = !Now || Now != W.Account;
  W.IsCurrent &= !W.HasRun && W.isBlocked();
  // An exec by another thread brings that thread's account to this id.
  if (const SchedulerAccount Before = W.Account.value_or(SchedulerAccount{});
      Now && Now->Running >= Before.Running && Now->Queued >= Before.Queued) {
    Queued += Now->Queued - Before.Queued;
    W.Active += Now->Running + Now->Queued - Before.Running - Before.Queued;
    Busiest = std::max(Busiest, W.Active);
  }
  W.Account = Now;

  const auto Kernel = W.State.Kernel - W.Earlier.Kernel;
  if (const auto Used = Kernel + W.State.User - W.Earlier.User;
      Used >= KernelStretch) {
    W.IsInKernel = Kernel > NotableKernelShare * Used;
    W.Earlier = W.State;
  }
}

// Threads are read one by one, so two that wake each other could both be caught
// asleep. They were blocked at one moment if none has moved since.
bool Census::isStillBlocked() const {
  if (!equal(familyOf(Processes), make_first_range(Threads)))
    return false;
  SmallVector<ThreadId> Restless;
  for (const auto &[Id, W] : Threads)
    if (W.HasRun)
      Restless.push_back(Id);
  return Restless.empty() || all_of(drop_end(Restless), [&](ThreadId Id) {
           const Watched &W = Threads.at(Id);
           return stateOf(Id).Letter == W.State.Letter &&
                  accountOf(Id) == W.Account;
         });
}

void Census::readWait(ThreadId Id, Watched &W, bool OnlyLock) {
  if (W.IsCurrent || !W.isBlocked())
    return;
  const std::string Path = procPath(Id, "syscall");
  const std::string Line = readProcFile(Path);
  const std::optional<BlockedCall> Blocked = parseSyscallFile(Line);
  if (!Blocked)
    return;
  Activity Doing =
      Blocked->Call ? Calls.interpret(Id, *Blocked->Call)
                    : Activity{{KernelEntry::Cause::MajorFault}, Blame::Disk};
  if (OnlyLock && Doing.Rank != Blame::Lock)
    return;
  Wait Seen{std::move(Doing), Snapshot(Id, Blocked->At)};
  // If it woke meanwhile, the copy of its stack may be of another moment.
  if (readProcFile(Path) != Line)
    return;
  W.Last = std::make_shared<const Wait>(std::move(Seen));
  W.IsCurrent = true;
  W.IsUsers = !isSystemPath(programOf(Id.Thread));
}

// A wait too short to be read was likely the same as the thread's last.
Census::Result Census::blameOne() {
  const auto Standing = [](const Watched &W) {
    return std::tuple(W.IsUsers, W.Last->Doing.Rank,
                      W.Account.value_or(SchedulerAccount{}).Running);
  };
  const Watched *Blamed = nullptr;
  for (Watched &W : make_second_range(Threads)) {
    W.Active = {};
    if (W.Last && W.isBlocked() && (!Blamed || Standing(W) > Standing(*Blamed)))
      Blamed = &W;
  }
  Settled += std::exchange(Busiest, {});
  return {true, Blamed ? Blamed->Last : nullptr, 1};
}

Census::Result Census::countLockWaiters() {
  SmallVector<std::shared_ptr<const Wait>> Waits;
  for (const Watched &W : make_second_range(Threads))
    if (W.IsCurrent && W.Last->Doing.Rank == Blame::Lock)
      Waits.push_back(W.Last);
  if (Waits.empty())
    return {};
  return {false, Waits[Turn++ % Waits.size()], unsigned(Waits.size())};
}

Census::Result Census::take() {
  list();
  bool AnyBlocked = false, AnyRunnable = false;
  for (auto &[Id, W] : Threads) {
    update(Id, W);
    AnyBlocked |= W.isBlocked();
    AnyRunnable |= !W.isBlocked() && !W.State.hasEnded();
  }
  for (auto &[Id, W] : Threads)
    readWait(Id, W, /*OnlyLock=*/AnyRunnable);
  return AnyBlocked && !AnyRunnable && isStillBlocked() ? blameOne()
                                                        : countLockWaiters();
}

void Census::ignorePast() {
  list();
  for (auto &[Id, W] : Threads)
    W.Account = accountOf(Id);
}

std::vector<ThreadId> Census::threadsInKernel() const {
  std::vector<ThreadId> Found;
  for (const auto &[Id, W] : Threads)
    if (W.IsInKernel && W.HasRun)
      Found.push_back(Id);
  return Found;
}

} // namespace tma
