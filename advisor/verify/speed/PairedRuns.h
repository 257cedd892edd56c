// Decides from pairs of runs whether one program is faster than another.
#pragma once

#include "advisor/verify/Verdict.h"

namespace tma {

class PairedRuns {
public:
  /// Fewer pairs give no interval, however clear the difference.
  static constexpr size_t MinPairs = 6;

  /// The costs of two runs made one after the other, in random order.
  void add(double OriginalCost, double VariantCost);
  size_t pairs() const { return LogRatios.size(); }

  /// The interval holds at every look, so it is fair to stop on seeing it.
  std::optional<Speedup> speedup() const;

  /// Whether more pairs are unlikely to change result().
  bool settled() const;
  /// Faster, Slower, NoGain or Unstable; NotTried with too few pairs.
  Verdict::Kind result() const;

  /// How many times as costly a slow run is as a fast run of the same program.
  double spread() const;

private:
  std::vector<double> OriginalCosts, VariantCosts, LogRatios;
};

/// The value that \p Fraction of \p Values lie below.
double quantile(std::vector<double> Values, double Fraction);

} // namespace tma
