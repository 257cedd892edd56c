// How far a program's run time strays from one run to the next.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <cmath>

namespace tma {

/// A few runs say little about their own noise: two may agree by luck. So the
/// estimate starts from an assumption, which weighs as much as five runs.
class RunSpread {
public:
  /// The standard deviation of a run's time, as a fraction of it.
  explicit RunSpread(double Assumed) : Squares(Freedom * Assumed * Assumed) {}

  /// The times of runs that should all have taken equally long.
  void add(llvm::ArrayRef<double> Seconds);

  double deviation() const { return std::sqrt(Squares / Freedom); }
  /// Half the 95% interval of the logarithm of a ratio of two means, which are
  /// of so many runs.
  double margin(double Runs, double OtherRuns) const;

private:
  double Freedom = 4;
  double Squares;
};

double meanOf(llvm::ArrayRef<double> Values);

} // namespace tma
