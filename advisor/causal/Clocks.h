// Code cannot be made faster on demand, but time can be counted as if it were.
// Each thread has a clock that shows where it would be in the faster program.
//
//   The thread                         Its clock
//   runs                               goes, but slowly in the faster code
//   is queued for a CPU, or held       stands still
//   is woken by another                is set forward to the waker's
//   sleeps, or waits for a disk        goes
//
// Whoever gets ahead of the others is held until they have caught up. That is
// the delay of Coz (Curtsinger and Berger, SOSP 2015), and it makes threads
// meet in the order in which they would: another is last at the barrier, the
// queue is full instead of empty. The third row is Coz's credit across a
// wake-up. A thread that waited for the faster code has been delayed by that
// already.
//
// The kernel tells when each thread leaves a CPU and gets one, but tells only
// root who woke it. It is one of those that ran just then, and all their clocks
// agree within a step. That matters where hand-overs come faster than steps,
// and there the waker is most likely the one that was itself woken last.
#pragma once

#include <map>
#include <set>
#include <sys/types.h>
#include <vector>

namespace tma {

/// All times are in seconds.
class Clocks {
public:
  /// A thread may lead the last one by \p Lead without being held.
  Clocks(double Cpus, double Lead) : Cpus(Cpus), Lead(Lead) {}

  /// Lets real time pass until \p Time, which is when what follows happens.
  void advanceTo(double Time);

  void switchIn(pid_t Id);
  /// It is no longer blocked, but has no CPU yet.
  void queue(pid_t Id);
  void preempt(pid_t Id);
  void block(pid_t Id);
  void end(pid_t Id);
  /// What looked like blocking was a stop of ours.
  void hold(pid_t Id);
  void release(pid_t Id);
  /// From now on, a second of its work counts as \p Pace seconds.
  void setPace(pid_t Id, double Pace);
  /// What it is blocked on does not get faster with the program.
  void waitsOutside(pid_t Id);
  /// Its next wait may turn out to be such a one.
  void mayTimeOut(pid_t Id);
  /// The wait that it has just left was one.
  void timedOut(pid_t Id);
  /// Another has just ended that wait, which may be before its time was up.
  void wakeInTime(pid_t Id);
  /// If all threads are blocked, that is not for lack of a CPU.
  void confirmIdle();

  double timeOf(pid_t Id) { return Threads[Id].Time; }
  /// A thread whose clock is beyond this must be held.
  double horizon() const;
  /// The few that blocked last, and so are likely to be woken next.
  std::vector<pid_t> latelyBlocked() const;

  struct Totals {
    double CpuSeconds = 0;
    /// Wake-ups and starts of threads.
    size_t Handovers = 0;
    /// The time in which several threads had work to do, or one had while
    /// another waited outside.
    double OverlapSeconds = 0;
  };
  const Totals &totals() const { return Sum; }

private:
  enum class State { Blocked, Ready, Running };
  struct Thread {
    State Is = State::Blocked;
    double Time = 0;
    double Pace = 1;
    /// Its work before the first pace was known, or else negative.
    double Unpaced = 0;
    double BlockedAt = 0, WokenAt = 0;
    /// The clock as it would be if no thread had ended the last wait.
    double Uncredited = 0;
    /// The CPU time of all threads when that wait began, and during it.
    double WorkBefore = 0, WorkMeanwhile = 0;
    bool IsOutside = false, IsTimed = false;
    /// In the faster program it would still be asleep, and need no CPU.
    bool IsEarly = false;
  };

  Thread &setState(pid_t Id, State New);
  void wake(Thread &T);
  void withholdCredit(Thread &T);
  double wakersTime() const;

  double Cpus, Lead;
  double Now = 0;
  std::map<pid_t, Thread> Threads;
  std::set<Thread *> Runnable;
  /// In the order in which they did.
  std::vector<pid_t> Blocked;
  /// The last one to leave a CPU, as it was then.
  Thread Left;
  Totals Sum;
};

} // namespace tma
