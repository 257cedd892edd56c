// Adds up what profiles say of their runs as a whole.
#pragma once

#include "profiler/merge/Adder.h"

namespace tma::merge {

class RunSum {
public:
  /// The part's code must be in \p Sum already.
  void add(Profile &Sum, Profile &Part, const Adder &By);
  void finish(Profile &Sum);

private:
  /// A cause, a call, and the file and line of the user's that made it.
  using Site = std::tuple<KernelEntry::Cause, std::string, uint32_t, uint32_t>;
  using List = std::vector<KernelEntry> Waiting::*;
  static constexpr List Lists[] = {&Waiting::Blocked, &Waiting::Contended,
                                   &Waiting::InKernel, &Waiting::Faults};

  void addWaits(Profile &Sum, Waiting &Part, const Adder &By);
  void addHost(Machine &Sum, const Machine &Part);
  void addLimitation(const std::string &Sentence);

  std::array<std::map<Site, KernelEntry>, std::size(Lists)> Entries;
  /// By their words, since each run has its own figures in them.
  std::map<std::string, std::string> Limitations;
};

} // namespace tma::merge
