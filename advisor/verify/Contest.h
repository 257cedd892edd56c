// Finds the best of one finding's fixes, and whether it pays.
#pragma once

#include "advisor/verify/Trials.h"
#include "advisor/verify/speed/Race.h"

namespace tma {

struct CandidateFix {
  /// Into Finding::Fixes, or else Finding::Builds.
  size_t Fix = 0;
  /// Every file that differs from the one on disk.
  FileContents Sources;
  double Tolerance = 0;
  /// If there are any, it is the original with these for every unit.
  std::vector<std::string> Flags;
};

struct Contest {
  Verdict Outcome;
  /// Null unless it is faster.
  std::shared_ptr<Version> Winner;
  /// The one that the verdict is about, if it was timed.
  std::shared_ptr<Version> Timed;
};

Verdict verdictOn(size_t Fix, const PairedRuns &Timed);

/// \p Candidates come most promising first, and are measured against \p Rival.
llvm::Expected<Contest> holdContest(llvm::ArrayRef<CandidateFix> Candidates,
                                    const Version &Rival, Trials &Runs,
                                    Deadlines Until, std::mt19937 &Random);

} // namespace tma
