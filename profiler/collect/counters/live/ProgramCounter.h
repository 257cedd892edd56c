// Counts groups of events over a whole program: its threads and children
// inherit them, and the kernel adds their counts up.
#pragma once

#include "profiler/collect/counters/live/Groups.h"

namespace tma::pmu {

class ProgramCounter {
public:
  explicit ProgramCounter(Kernel &System) : System(System) {}

  /// Returns the group's number. All are added before any thread is attached.
  size_t add(Group Events);
  size_t size() const { return Groups.size(); }
  void attach(pid_t Thread, bool FromExec);
  /// For each group, over all threads.
  std::vector<Totals> read();
  std::vector<std::string> limitations() const;

private:
  Kernel &System;
  std::vector<Group> Groups;
  std::vector<std::pair<size_t, OpenGroup>> Open;
  size_t Descriptors = 0;
  unsigned MissedThreads = 0;
  std::error_code Failure;
};

} // namespace tma::pmu
