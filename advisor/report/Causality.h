// What faster code would do to the whole run of a threaded program.
#pragma once

#include "advisor/report/Breakdown.h"

namespace tma {

struct Finding;
struct Report;

/// If some code were Factor times as fast, the run would be shorter by this
/// fraction, with a 95% interval.
struct Gain {
  double Factor = 1;
  double Estimate = 0, Low = 0, High = 0;
};

struct Leverage {
  Whereabouts Where;
  /// The last line of a finding's code; 0 for a whole function.
  unsigned EndLine = 0;
  /// Of the samples.
  double Share = 0;
  /// By rising factor. Not empty.
  std::vector<Gain> Gains;

  bool isOf(const Finding &F) const;
  /// What the ranking goes by.
  double worth() const;
};

struct Causality {
  /// Most worth first.
  std::vector<Leverage> Ranked;
  unsigned Reruns = 0;
  /// How long the reruns of the program as it is took.
  double BaselineSeconds = 0;

  /// Null if the finding's code was not tried.
  const Leverage *find(const Finding &F) const;
};

/// "if this code were 2x as fast, the run would be 24% shorter (22 to 26)...";
/// empty if there is no estimate.
std::string describeCausal(const Report &R, const Finding &F);

} // namespace tma
