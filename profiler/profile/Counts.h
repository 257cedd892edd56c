// What hardware counters counted.
#pragma once

#include "profiler/profile/CodeAddress.h"
#include "profiler/profile/TopDown.h"

#include <string>
#include <vector>

namespace tma {

/// The counts on one kind of core. A hybrid CPU has two.
struct CoreCounts {
  /// "Sapphire Rapids"
  std::string Core;
  /// Of the program's CPU time.
  double TimeShare = 1;
  /// The least part of that time for which a counter behind Tree was running.
  double Coverage = 1;
  TopDown Tree;
  /// By name, scaled up for multiplexing.
  std::map<std::string, double> Events;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Core);
    Field(2, Self.TimeShare);
    Field(3, Self.Coverage);
    Field(4, Self.Tree);
    Field(5, Self.Events);
  }
};

struct Counts {
  std::vector<CoreCounts> Cores;

  static void fields(auto &Self, auto Field) { Field(1, Self.Cores); }
};

} // namespace tma
