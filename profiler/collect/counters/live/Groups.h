// A PMU has far fewer counters than the tree needs events, so the kernel lets
// groups of them take turns. The program does not behave alike in each turn,
// and a ratio of counts from different turns is off by as much. So the events
// of one formula stay together where they fit, and each group counts cycles
// too: what it measures is its events per cycle.
#pragma once

#include "profiler/collect/counters/live/CorePmu.h"

namespace tma::pmu {

/// The first leads.
using Group = std::vector<perf::Event>;

/// Events that can be on the counters at once, with cycles last, in an order
/// that the kernel accepts.
Group groupOf(const CorePmu &Pmu, std::vector<const EventKind *> Events);

/// For every bucket that can be counted. The first holds the first level, or
/// what fits of it.
std::vector<Group> countingGroups(const CorePmu &Pmu);
/// For every bucket that can be placed in code, with their periods.
std::vector<Group> placingGroups(const CorePmu &Pmu);

/// The buckets that some groups suffice for, with the events that each needs.
std::map<Bucket, Value> bucketsFrom(const CorePmu &Pmu,
                                    llvm::ArrayRef<Group> Groups);

/// What a group has counted so far. Doubles, as times multiply past 64 bits.
struct Totals {
  double EnabledSeconds = 0;
  double RunningSeconds = 0;
  /// For each member; empty if it has not been read.
  std::vector<double> Values;

  Totals &operator+=(const Totals &Other);
};

class OpenGroup {
public:
  /// It starts disabled.
  static llvm::ErrorOr<OpenGroup> open(Kernel &System, const Group &Events,
                                       pid_t Thread);

  Counter &leader() const { return *Members.front(); }
  Counter &member(size_t Index) const { return *Members[Index]; }
  /// The last good reading, if the kernel refuses another.
  const Totals &read();

private:
  std::vector<std::unique_ptr<Counter>> Members;
  Totals Last;
};

/// Each event's count per cycle, and the time for which it was counted.
struct Rate {
  double PerCycle = 0;
  double Seconds = 0;
};
struct Rates {
  /// Leaves out groups that never ran.
  Rates(llvm::ArrayRef<Group> Groups, llvm::ArrayRef<Totals> Counted);

  std::map<std::string, Rate> ByEvent;
  double CyclesPerSecond = 0;
};

} // namespace tma::pmu
