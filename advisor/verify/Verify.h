// Rebuilds, checks and times fixes, and stacks those that pay.
#pragma once

#include "advisor/project/Project.h"
#include "advisor/verify/Verdict.h"
#include "advisor/verify/rerun/StartingState.h"

#include <chrono>
#include <functional>

namespace tma {

struct VerifyOptions {
  std::string BuildCommand;
  std::string CheckCommand;
  /// A regular expression for a score in the program's output.
  std::string Metric;
  /// The names of the assumptions that the user admits.
  std::vector<std::string> Assumptions;
  /// The relative error allowed in decimals, after a fix that rounds otherwise.
  double Tolerance = 1e-3;
  /// By default it follows from how long the program runs.
  std::optional<std::chrono::duration<double>> Budget;

  /// Told what is being done now, in a few words. May be empty.
  std::function<void(llvm::StringRef)> Progress;
  /// The findings for the profile of a variant whose sources are those on disk
  /// but for \p Sources. If empty, only the first findings are stacked.
  std::function<llvm::Expected<std::vector<Finding>>(
      const Profile &Recorded, const FileContents &Sources)>
      Advise;
};

/// Finds mistakes in the options, so that they need not wait for the first run.
llvm::Error validate(const VerifyOptions &Options);

/// \p First is the run that the findings came from, and \p Start what it
/// started from. No file of the user's is changed. An error means that nothing
/// could be verified, and says why.
llvm::Expected<Verification> verify(llvm::ArrayRef<Finding> Findings,
                                    const Project &P, const Run &First,
                                    const StartingState &Start,
                                    const VerifyOptions &Options);

} // namespace tma
