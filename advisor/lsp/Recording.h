// A profile with its project, and the analyses that a server makes of it.
//
// The rules see only the very text that was profiled. To try them on a later
// one, the profile's positions are moved to where that code is now, and those
// in code that has changed are forgotten.
#pragma once

#include "advisor/analyze/Analyze.h"

namespace tma::editor {

/// What the command line says.
struct Settings {
  std::string ProfilePath;
  std::string BuildDirectory;
  std::string Rules = "*";
  std::vector<std::string> Assumptions;
};

/// Findings, with what their fixes rest on besides the report's sources.
struct Analysis {
  Report Found;
  FileContents Unsaved;
  /// Recording::stampOfTree() before it began. Absent if the fixes are not to
  /// be offered: they were not checked in full, or not for the files on disk.
  std::optional<uint64_t> Tree;
};

/// Once loaded it never changes, so threads may share it.
class Recording {
public:
  /// \p Earlier are texts that may be those that were profiled.
  static llvm::Expected<Recording>
  load(const std::string &Path, const Settings &Given, SourceTexts Earlier);

  /// Of the sources as they were profiled.
  Analysis analyzeAsRecorded(AnalysisOptions Opts) const;
  /// Of the sources as they are now, with the unsaved buffers.
  Analysis analyzeAsItIs(AnalysisOptions Opts, FileContents Unsaved) const;

  /// Changes with any source, header or build file of the project. A fix may
  /// rest on what a file does not include or mention, and on there being no
  /// other file.
  uint64_t stampOfTree() const;

  Settings Given;
  Profile Recorded;
  Project Proj;
  /// A report without findings or warnings.
  Report Overview;
  /// The user's files that the profile has positions in, as they were then.
  SourceTexts Profiled;
  /// The hashes of those whose text of that time is not to be had.
  std::map<std::string, uint64_t> Lost;
  /// The files that could have a finding.
  std::set<std::string> Hot;
  uint64_t TreeAtFirst = 0;
};

} // namespace tma::editor
