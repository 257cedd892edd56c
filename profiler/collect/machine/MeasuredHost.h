// This machine's limits, measured once and kept in the user's cache.
#pragma once

#include "profiler/profile/Machine.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Chrono.h"

namespace tma {

enum class Measuring {
  /// Limits are absent unless they are in the cache.
  Never,
  /// If they are not in the cache, or those there are due for another look.
  IfDue,
  /// Also if those in the cache are rough.
  UnlessGood,
  /// And forget those in the cache.
  Afresh,
};

/// describeHost() with its Limits, and with the measured cache sizes where the
/// advertised ones are far off. Measuring takes about half a second and uses
/// every CPU for a moment, so it must not overlap the recorded program.
Machine measuredHost(Measuring When = Measuring::IfDue);

/// The limits kept in \p File, or those that \p Measure gives, which then go
/// there. A file that is damaged or cannot be written is no error.
std::optional<MachineLimits>
cachedLimits(const std::string &File, Measuring When,
             llvm::sys::TimePoint<> Now,
             llvm::function_ref<MachineLimits()> Measure);

} // namespace tma
