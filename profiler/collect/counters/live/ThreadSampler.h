// Samples the busy threads of a program, each with its own events and ring.
//
// Inherited events would follow the program by themselves, but they can be
// mapped only if there is a set for each CPU, and every new thread would then
// copy them all: milliseconds, with a dozen events on a large server.
#pragma once

#include "profiler/collect/counters/live/Groups.h"

#include <set>

namespace tma::pmu {

class ThreadSampler {
public:
  ThreadSampler(Kernel &System, perf::SampleFeed &Feed, AddressSpaces &Spaces)
      : System(System), Feed(Feed), Spaces(Spaces) {}

  /// Members without a period only count. All groups are added before any
  /// thread is seen.
  void add(Group Events);
  size_t size() const { return Groups.size(); }

  void noteRunning(pid_t Thread, uint32_t Milliseconds);
  void collect(uint64_t Until);
  /// Makes room for others.
  void releaseEndedThreads();

  /// For each group, over all threads. Ends the sampling.
  std::vector<Totals> finish();
  std::vector<std::string> limitations() const;

private:
  struct Watched {
    /// By the groups' numbers.
    std::map<size_t, OpenGroup> Open;
    std::map<uint64_t, const perf::Event *> ById;
    /// The events that have one, usually only the first.
    std::vector<Counter *> Rings;
  };

  void watch(pid_t Thread);
  std::error_code connect(Watched &W, const Group &Events, OpenGroup &Open);
  void deliver(const Watched &W, perf::Bytes Bytes);
  void release(Watched &W);
  /// All events keep a record's time and id in the same places.
  const perf_event_attr &commonLayout() const {
    return Groups.front().front().Attributes;
  }

  Kernel &System;
  perf::SampleFeed &Feed;
  AddressSpaces &Spaces;
  std::vector<Group> Groups;
  std::vector<Totals> Counted;
  std::map<const perf::Event *, uint32_t> InFeed;
  size_t EventsPerThread = 0;

  std::map<pid_t, uint64_t> MillisecondsRun;
  std::map<pid_t, Watched> Threads;
  /// For want of room, and because the kernel would not.
  std::set<pid_t> Missed, Refused;
  std::error_code Failure;
  uint64_t Samples = 0, Lost = 0;
  bool Throttled = false;
};

} // namespace tma::pmu
