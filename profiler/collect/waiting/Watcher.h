// Takes a census of the program now and then. It has a thread of its own, since
// the recorder's may be held up by a thread that it is trying to stop, and that
// is just when the program waits.
#pragma once

#include "profiler/collect/waiting/Census.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace tma {

class Watcher {
public:
  /// Watches the process, and its descendants. Unless WasRunning, it has just
  /// started.
  Watcher(pid_t Root, bool WasRunning);

  struct Sighting {
    uint64_t Time;
    /// The stretch of wall time for which it stands.
    double Seconds;
    Census::Result Found;
  };
  /// Those that have a wait, from before a time of monotonicNow().
  std::vector<Sighting> takeSightings(uint64_t Until);
  std::vector<ThreadId> threadsInKernel();

  /// Ends the watch; call it before the process is reaped. Returns the totals
  /// that only watching can give, without the lists.
  Waiting stop();

private:
  void run(const std::stop_token &Stop, pid_t Root, bool WasRunning);

  std::mutex Lock;
  std::condition_variable_any Alarm;
  std::deque<Sighting> Sightings;
  std::vector<ThreadId> InKernel;
  /// Belongs to the thread until it ends.
  Waiting Totals;
  /// Last, so that it stops first.
  std::jthread Thread;
};

} // namespace tma
