// What hardware counters counted.
#pragma once

#include "profiler/profile/CodeAddress.h"
#include "profiler/profile/TopDown.h"

#include <string>
#include <vector>

namespace tma {

/// The part of an event's count that samples place at one instruction.
struct PlacedCount {
  double Count = 0;
  uint64_t Samples = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Count);
    Field(2, Self.Samples);
  }
};

using CountsByCode = std::map<CodeAddress, PlacedCount>;

/// The counts on one kind of core. A hybrid CPU has two.
struct CoreCounts {
  /// "Sapphire Rapids": the name of its entry in the table of CPUs, if any.
  std::string Core;
  /// Of the program's CPU time.
  double TimeShare = 1;
  /// The least part of that time for which a counter behind Tree was running.
  double Coverage = 1;
  TopDown Tree;
  /// By name, scaled up for multiplexing.
  std::map<std::string, double> Events;
  /// By event. Ratios do not add up but counts do, so the tree of a loop or a
  /// function is made from these when it is asked for: see countedTopDown().
  /// That takes the entry named by Core, so its names are stored ones.
  std::map<std::string, CountsByCode> Placed;
  /// What the formulas need besides counts, such as "smt".
  std::map<std::string, double> Constants;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Core);
    Field(2, Self.TimeShare);
    Field(3, Self.Coverage);
    Field(4, Self.Tree);
    Field(5, Self.Events);
    Field(6, Self.Placed);
    Field(7, Self.Constants);
  }
};

struct Counts {
  std::vector<CoreCounts> Cores;
  /// The events that the user named, as spelled, over all cores.
  std::map<std::string, double> Requested;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Cores);
    Field(2, Self.Requested);
  }
};

} // namespace tma
