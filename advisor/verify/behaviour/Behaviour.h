// How the original program behaves, learnt from runs of it.
#pragma once

#include "advisor/verify/rerun/Rerun.h"
#include "advisor/verify/speed/Metric.h"

namespace tma {

class Behaviour {
public:
  /// With fewer, what is random may pass for steady.
  static constexpr size_t MinSamples = 3;

  /// \p Score may be null, and must outlive this.
  Behaviour(Observation First, const Metric *Score);

  /// Another run of the original. Past a few, only surprises are kept.
  void learn(Observation Sample);
  size_t runs() const { return Runs; }

  /// How a run departs from all that the samples agree on, as a clause.
  /// Decimals may be off by \p Tolerance, as a fraction of their size.
  std::optional<std::string> difference(const Observation &Seen,
                                        double Tolerance = 0) const;

  /// Whether the samples agree on anything that looks like a result.
  bool showsResults() const;

  /// The time that the slowest sample took.
  Seconds slowest() const { return Slowest; }

private:
  std::vector<Observation> Samples;
  size_t Runs = 0;
  const Metric *Score;
  Seconds Slowest{0};
  /// With threads, the CPU time that a program prints may exceed its run.
  double LongestTiming = 0;
};

} // namespace tma
