// How a run's wall time divides, and so what faster code could gain.
#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

/// They add up to one. While any thread could run, the time is divided as the
/// threads' seconds are.
struct RunShares {
  double User = 0;
  double Kernel = 0;
  /// Ready to run, with no CPU to run on.
  double Queued = 0;
  double Waiting = 0;
  /// How many CPUs were in use at once, while any was. At least one.
  double Cpus = 1;

  bool isParallel() const { return Cpus >= 1.2; }
};

/// Nothing if the times are not known, as for some imported recordings.
std::optional<RunShares> sharesOf(const Run &R);

/// The wall time that the run would have taken with the machine to itself.
/// Threads that queue behind each other would do that there too.
double ownTime(const Run &R);

/// How much faster the whole run would be without a share of its samples.
/// Threads are taken to share all work evenly. No profile is exact enough to
/// promise more than a hundredfold.
double speedupWithout(const Profile &P, double Share);

} // namespace tma
