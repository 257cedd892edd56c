#include "advisor/causal/Clocks.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tma {
namespace {

/// How long a woken thread may take to run, if a CPU is free. The waker may be
/// off its own by then.
constexpr double WakeUpSeconds = 100e-6;

} // namespace

void Clocks::advanceTo(double Time) {
  const double Passed = std::max(Time - Now, 0.0);
  Now += Passed;
  // Held threads leave CPUs free that the faster program would have to share.
  const auto Claims = static_cast<double>(
      std::ranges::count_if(Runnable, [](Thread *T) { return !T->IsEarly; }));
  const double Crowding = std::max(Claims / Cpus, 1.0);
  for (Thread *T : Runnable) {
    if (T->Is != State::Running)
      continue;
    T->Time += Passed * T->Pace * Crowding;
    if (T->Unpaced >= 0)
      T->Unpaced += Passed;
    Sum.CpuSeconds += Passed;
  }
  if (Claims > 1)
    Sum.OverlapSeconds += Passed;
}

Clocks::Thread &Clocks::setState(pid_t Id, State New) {
  Thread &T = Threads[Id];
  if (T.Is == State::Blocked)
    std::erase(Blocked, Id);
  if (T.Is == State::Running && New != State::Running) {
    T.BlockedAt = Now;
    T.WorkBefore = Sum.CpuSeconds;
    Left = T;
  }
  T.Is = New;
  if (New == State::Blocked)
    Runnable.erase(&T);
  else
    Runnable.insert(&T);
  return T;
}

double Clocks::wakersTime() const {
  const Thread *Waker = nullptr;
  for (const Thread *T : Runnable)
    if (T->Is == State::Running && (!Waker || T->WokenAt > Waker->WokenAt))
      Waker = T;
  const double Since = Now - Left.BlockedAt;
  if (!Waker || (Since < WakeUpSeconds && Left.WokenAt > Waker->WokenAt))
    return Left.Time + std::min(Since, WakeUpSeconds);
  return Waker->Time;
}

void Clocks::withholdCredit(Thread &T) {
  T.Time = std::max(T.Time, T.Uncredited);
  Sum.OverlapSeconds += T.WorkMeanwhile;
}

void Clocks::wake(Thread &T) {
  T.Uncredited = T.Time + (Now - T.BlockedAt);
  T.WorkMeanwhile = Sum.CpuSeconds - T.WorkBefore;
  if (std::exchange(T.IsOutside, false))
    withholdCredit(T);
  else
    T.Time = std::max(T.Time, wakersTime());
  T.WokenAt = Now;
  ++Sum.Handovers;
}

void Clocks::queue(pid_t Id) {
  if (Thread &T = Threads[Id]; T.Is == State::Blocked)
    wake(T);
  setState(Id, State::Ready);
}

void Clocks::switchIn(pid_t Id) {
  queue(Id);
  setState(Id, State::Running);
}

void Clocks::preempt(pid_t Id) { setState(Id, State::Ready); }

void Clocks::block(pid_t Id) {
  setState(Id, State::Blocked);
  Blocked.push_back(Id);
}

void Clocks::end(pid_t Id) {
  setState(Id, State::Blocked);
  Threads.erase(Id);
}

void Clocks::hold(pid_t Id) {
  Thread &T = setState(Id, State::Ready);
  T.IsOutside = T.IsTimed = false;
}

void Clocks::release(pid_t Id) {
  Thread &T = Threads[Id];
  T.Uncredited = T.WorkMeanwhile = 0;
  T.IsEarly = false;
}

void Clocks::setPace(pid_t Id, double Pace) {
  Thread &T = Threads[Id];
  // Or a thread that lives for a few steps would gain too little.
  T.Time -= std::max(std::exchange(T.Unpaced, -1), 0.0) * (1 - Pace);
  T.Pace = Pace;
}

void Clocks::waitsOutside(pid_t Id) { Threads[Id].IsOutside = true; }

void Clocks::mayTimeOut(pid_t Id) { Threads[Id].IsTimed = true; }

void Clocks::timedOut(pid_t Id) {
  Thread &T = Threads[Id];
  withholdCredit(T);
  T.IsEarly = true;
}

void Clocks::wakeInTime(pid_t Id) {
  Thread &T = Threads[Id];
  T.Time = std::min(T.Time, wakersTime());
}

void Clocks::confirmIdle() {
  if (Runnable.empty())
    Left.Time += Now - std::exchange(Left.BlockedAt, Now);
}

double Clocks::horizon() const {
  double Last = INFINITY;
  for (const Thread *T : Runnable)
    Last = std::min(Last, T->Time);
  for (const pid_t Id : Blocked)
    if (const Thread &T = Threads.at(Id); T.IsOutside || T.IsTimed)
      Last = std::min(Last, T.Time + (Now - T.BlockedAt));
  return Last + Lead;
}

std::vector<pid_t> Clocks::latelyBlocked() const {
  constexpr ptrdiff_t Few = 4;
  return {Blocked.end() - std::min(std::ssize(Blocked), Few), Blocked.end()};
}

} // namespace tma
