// Builds and runs versions of one program, and holds every run of them to the
// behaviour of the original.
#pragma once

#include "advisor/project/Rebuild.h"
#include "advisor/verify/Verify.h"
#include "advisor/verify/behaviour/Behaviour.h"

namespace tma {

/// A version is out. Any other error means that verifying cannot go on.
class Rejection : public llvm::ErrorInfo<Rejection, llvm::StringError> {
public:
  Rejection(Verdict::Kind Result, const llvm::Twine &Detail)
      : ErrorInfo(Detail, llvm::inconvertibleErrorCode()), Result(Result) {}

  static inline char ID;
  Verdict::Kind Result;
};

struct Version {
  Variant Build;
  Rerunner Program;
  /// By how much its decimals may differ from the original's.
  double Tolerance = 0;
};

/// "decimals may differ by 0.1%"
std::string describeTolerance(double Tolerance);

/// Finds out whether this machine allows reruns.
llvm::Error tryRerunning();
/// Finds what rules out running the command of \p First again.
llvm::Error checkRepeatable(const Run &First);

class Trials {
public:
  /// Builds the baseline for edits of \p Files. Nothing is run until it has to
  /// be. The other arguments must outlive the result.
  static llvm::Expected<std::unique_ptr<Trials>>
  create(llvm::ArrayRef<std::string> Files, const Project &P, const Run &First,
         const StartingState &Start, const VerifyOptions &Options);

  /// For versions that are made elsewhere. The baseline is the program as it is
  /// on disk, and build() must not be called.
  static llvm::Expected<std::unique_ptr<Trials>>
  create(const Run &First, const StartingState &Start,
         const VerifyOptions &Options);

  llvm::Expected<std::shared_ptr<Version>> versionOf(Variant Build) const;

  /// The original, rebuilt.
  const std::shared_ptr<Version> &baseline() const { return Baseline; }

  /// Rejects what does not build, or builds to the code of \p Rival.
  llvm::Expected<std::shared_ptr<Version>>
  build(const FileContents &Sources, const std::vector<std::string> &Flags,
        const Version &Rival);

  /// Runs the baseline and the check on it, unless that has been done.
  llvm::Error meetOriginal();

  /// Runs it once, and rejects it unless it behaves as the original does.
  llvm::Expected<double> cost(const Version &V);

  /// Rejects it unless it passes the user's check, if there is one.
  llvm::Error check(const Version &V);

  /// Whether the baseline behaves as the user's binary does.
  llvm::Expected<bool> baselineIsFaithful();
  /// Whether there is no check, and the program shows no results either.
  llvm::Expected<bool> checkIsEmpty();

  /// When a version counts as hanging.
  Seconds timeout() const;
  std::vector<std::string> takeNotes() { return std::move(Notes); }

private:
  Trials(std::optional<Rebuilder> Builder, const Run &First,
         const StartingState &Start, const VerifyOptions &Options)
      : Builder(std::move(Builder)), First(First), Start(Start),
        Options(Options) {}

  bool baselineIsUsersCode() const {
    return !Builder || Builder->reproducesBinaries();
  }
  llvm::Error compareWithUsersBinary();
  llvm::Error checkBaseline();
  llvm::Expected<CheckResult> runCheck(const Version &V,
                                       std::optional<Seconds> Timeout);
  llvm::Expected<Observation> runOriginal(const Rerunner &Program) const;
  llvm::Expected<double> runBaseline();
  llvm::Expected<std::optional<std::string>> difference(const Observation &Seen,
                                                        double Tolerance = 0);
  std::optional<double> costOf(const Observation &Seen) const;

  std::optional<Rebuilder> Builder;
  const Run &First;
  const StartingState &Start;
  const VerifyOptions &Options;

  std::shared_ptr<Version> Baseline;
  std::unique_ptr<Metric> Score;
  std::optional<Behaviour> Original;
  bool BaselineIsFaithful = true;
  Seconds CheckTook{0};
  std::vector<std::string> Notes;
};

} // namespace tma
