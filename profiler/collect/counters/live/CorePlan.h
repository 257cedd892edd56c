// The top-down measurement of one kind of core, from the choice of its events
// to its entry in the profile.
#pragma once

#include "profiler/collect/counters/live/Groups.h"

namespace tma::pmu {

/// What is opened on one kind of core.
struct CorePlan {
  /// With \p Frugal, no more than stays on the counters all the time.
  CorePlan(Kernel &System, const CorePmu &Pmu, bool Frugal);

  /// The counts of a program that spent \p Seconds on this kind of core, of
  /// which \p UserSeconds in its own code. Nothing if no group ever ran.
  std::optional<CoreCounts> count(llvm::ArrayRef<Totals> Counted,
                                  double Seconds, double UserSeconds) const;

  /// Gives \p Core the samples of the Placing groups, which are in \p Events.
  void place(llvm::ArrayRef<Totals> Counted,
             llvm::ArrayRef<SampledEvent> Events, CoreCounts &Core) const;
  void forgetPlacing(std::vector<SampledEvent> &Events) const;
  /// A group of Placing, under the names that place() looks for.
  Group forSampling(Group Placed) const;

  std::vector<std::string> limitations() const;

  const CorePmu &Pmu;
  bool IsFrugal;
  std::vector<Group> Counting, Placing, Precise;
};

/// On a hybrid CPU, a group that runs whenever the program is on this kind of
/// core. Others run only for their turns, which does not tell for how long.
Group presenceGroup(const CorePmu &Pmu);

} // namespace tma::pmu
