// Why some code takes its time: its top-down tree and its place on the
// roofline.
#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

/// A function, a loop, a line or the whole program: of each instruction, the
/// fraction of its time that belongs there. Library code has many callers.
using Portion = std::map<CodeAddress, double>;

/// The rates of all threads together, beside the most that so many could do.
/// The rates are modelled and the peaks measured.
struct Roofline {
  double BytesPerSecond = 0;
  double PeakBytesPerSecond = 0;
  double FlopsPerSecond = 0;
  double PeakFlopsPerSecond = 0;
  double InstructionsPerCycle = 0;

  enum class Roof { Bandwidth, Compute };

  double fractionOf(Roof Kind) const;
  /// The one that this mix of flops and bytes would meet first.
  Roof nearest() const;
  /// That roof, if it is near enough to be what limits the code.
  std::optional<Roof> limit() const;
};

struct Diagnosis {
  TopDown Tree;
  /// Absent without traces, or without the machine's limits.
  std::optional<Roofline> Position;
};

/// \p Counted is what hardware counters say of this code; it may be empty. The
/// model is silent about code with too few samples.
Diagnosis diagnose(const Profile &P, const Portion &Code,
                   const TopDown &Counted);

/// If both were counted.
std::optional<double> instructionsPerCycle(const CoreCounts &Core);

} // namespace tma
