// Events on a family of processes, and their records in order of time.
#pragma once

#include "profiler/collect/perf_data/Records.h"
#include "profiler/collect/timer/PerfEvent.h"

#include "llvm/ADT/DenseMap.h"

#include <set>

namespace tma {

class EventRings {
public:
  /// May take 20 ms: after a second in which the machine had no events, the
  /// kernel waits for every CPU to learn of them. Nothing later has to wait.
  static llvm::ErrorOr<EventRings> open();

  /// Of each ring.
  size_t bytes() const { return Bytes; }

  /// Returns the source's number, from 0. Add all before attaching.
  unsigned addSource(perf_event_attr Attributes);
  void removeSource(unsigned Source) { Sources[Source].Events.clear(); }

  /// Whether attach() can be trusted to find all threads, and to have enough
  /// descriptors for them.
  static bool canAttachLate();
  /// Follows the process and all that it makes, from its next exec on.
  std::error_code attachFromExec(pid_t Process);
  /// Follows the threads of a running process and of its descendants, and all
  /// that they make. Returns those that are new since the last call. Threads
  /// that refuse are passed to Refused.
  std::vector<ThreadId>
  attach(pid_t Process,
         llvm::function_ref<void(ThreadId, std::error_code)> Refused);

  struct Arrival {
    unsigned Source;
    const perf_event_attr &Attributes;
    int Cpu;
    uint64_t Time;
    perf::Record Decoded;
  };
  /// Delivers what has happened so far, oldest first.
  void drain(llvm::function_ref<void(const Arrival &)> Deliver);

private:
  struct Ring {
    int Cpu;
    PerfEvent Owner;
    PerfRing Buffer;
  };
  struct EventSource {
    perf_event_attr Attributes;
    std::vector<PerfEvent> Events;
  };

  std::error_code mapRings(int Cpus);
  std::error_code follow(pid_t Thread, bool FromExec);
  void deliver(const Ring &From, perf::Bytes Record,
               llvm::function_ref<void(const Arrival &)> Deliver);

  size_t Bytes = 0;
  std::vector<Ring> Rings;
  std::vector<EventSource> Sources;
  llvm::DenseMap<uint64_t, unsigned> SourceOfId;
  std::set<ThreadId> Attached;
  /// For each thread, source and CPU, the one event whose samples count.
  std::map<pid_t, llvm::SmallDenseMap<std::pair<unsigned, int>, uint64_t>>
      Heeded;
};

} // namespace tma
