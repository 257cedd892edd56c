#include "profiler/profile/RunShares.h"

#include <algorithm>

namespace tma {

std::optional<RunShares> sharesOf(const Run &R) {
  const double Cpu = R.UserSeconds + R.SystemSeconds;
  if (R.WallSeconds <= 0 || (Cpu <= 0 && !R.Waits.BlockedSeconds))
    return std::nullopt;
  const double Runnable = Cpu + R.Waits.RunQueueSeconds;
  if (Runnable <= 0)
    return RunShares{.Waiting = 1};
  const double Blocked =
      std::clamp(R.Waits.BlockedSeconds.value_or(R.WallSeconds - Runnable), 0.0,
                 R.WallSeconds);
  const double Active = R.WallSeconds - Blocked;
  const double PerSecond = Active / R.WallSeconds / Runnable;
  return RunShares{.User = R.UserSeconds * PerSecond,
                   .Kernel = R.SystemSeconds * PerSecond,
                   .Queued = R.Waits.RunQueueSeconds * PerSecond,
                   .Waiting = Blocked / R.WallSeconds,
                   .Cpus = Active > 0 ? std::max(Cpu / Active, 1.0) : 1};
}

double ownTime(const Run &R) {
  const std::optional<RunShares> Shares = sharesOf(R);
  if (!Shares)
    return R.WallSeconds > 0 ? R.WallSeconds : R.UserSeconds + R.SystemSeconds;
  const double Least =
      R.WallSeconds * Shares->Waiting +
      (R.UserSeconds + R.SystemSeconds) / (R.Cpus > 0 ? R.Cpus : 1);
  return std::max(R.WallSeconds * (1 - Shares->Queued),
                  std::min(Least, R.WallSeconds));
}

double speedupWithout(const Profile &P, double Share) {
  if (const std::optional<RunShares> Run = sharesOf(P.Recorded)) {
    const bool KernelWasSampled =
        !P.Events.empty() && P.Events.front().KernelCount > 0;
    const double Cpu = Run->User + Run->Kernel;
    // Less work also means less queuing, and unwatched time may have been that.
    if (P.Recorded.Waits.BlockedSeconds ||
        regimeOf(P.Recorded) == Regime::Waiting)
      Share *= 1 - Run->Waiting;
    if (!KernelWasSampled && Cpu > 0)
      Share *= Run->User / Cpu;
  }
  return 1 / std::max(1 - Share, 0.01);
}

} // namespace tma
