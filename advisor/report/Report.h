// All that the user is told about one profile. A report holds the source texts
// that it quotes, so its writers read no files.
#pragma once

#include "advisor/report/Breakdown.h"
#include "advisor/report/Causality.h"
#include "advisor/verify/Verdict.h"
#include "rules/advice/Finding.h"

#include <map>

namespace tma {

/// Texts by absolute path.
using SourceTexts = std::map<std::string, std::string>;

struct Report {
  Run Recorded;
  Breakdown Time;
  /// Best first.
  std::vector<Finding> Findings;
  /// Of the files that the findings name.
  SourceTexts Sources;
  /// What the report lacks, each with the cause and the cure.
  std::vector<std::string> Warnings;

  /// What `--causal` found.
  std::optional<Causality> Causal;
  /// If present, each verdict is about the first fix of its finding.
  std::optional<Verification> Verified;
  /// It was asked for, and a warning says why it was not done.
  bool VerifyFailed = false;
  bool FixFailed = false;
  bool CausalFailed = false;
  /// If the verified changes were written, the patch that undoes them.
  std::string UndoPatch;
  /// The assumptions that the user admits.
  std::vector<std::string> Assumptions;

  /// Paths below the user's working directory are shown relative to it.
  std::string Directory;
  /// The top of the project.
  std::string Root;
  /// The options that the user gave, which a suggested command repeats.
  std::vector<std::string> Options;
  /// The width of the terminal, if the report goes to one.
  std::optional<unsigned> Columns;

  /// Takes the verdicts on Findings, puts the fixes that gained most first, and
  /// withdraws those that turned out wrong.
  void adopt(Verification V);

  /// Null if the finding was not verified.
  const Verdict *verdictOn(const Finding &F) const;
  /// Those of the fix's assumptions that the user has not admitted.
  std::vector<std::string> unadmitted(const Fix &F) const;
  llvm::Expected<std::vector<FileChange>>
  changesOf(llvm::ArrayRef<Edit> Edits) const;
};

/// "hardware", "software" or "timer"
llvm::StringRef evidenceName(const Report &R);
llvm::StringRef safetyName(Safety Level);

} // namespace tma
