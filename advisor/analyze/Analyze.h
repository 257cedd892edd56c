// From a profile to its findings, across all units of a project.
#pragma once

#include "advisor/project/Project.h"
#include "advisor/report/Report.h"
#include "rules/advice/Advise.h"

#include <functional>

namespace tma {

struct AnalysisOptions {
  Options Advice;
  /// Texts that stand in for files on disk.
  FileContents Overrides;
  /// Warnings name the paths below this directory relative to it.
  std::string Directory;
  /// Told what is being done now, from any thread. May be empty.
  std::function<void(llvm::StringRef)> Progress;

  /// If not empty, only the findings in this file or from its unit are wanted.
  /// They are those of a full analysis, but other units are read only if they
  /// have a say.
  std::string Focus;
  /// The findings in the headers of that unit are not wanted.
  bool WithoutHeaders = false;
  /// That unit, if a compiler has parsed it already.
  clang::ASTContext *FocusAST = nullptr;
  /// Given what one unit says of the focus, before any other is read. The fixes
  /// are not yet checked. May be empty.
  std::function<void(Report)> Preview;
  /// Asked before each parse, from any thread. Once it says yes, the analysis
  /// hurries to its end and its result is worthless. May be empty.
  std::function<bool()> Abandoned;
};

/// Points the profile at where its sources are now, if they have moved.
void locateSources(Profile &P, const Project &Proj);

/// It cannot fail: what could not be done is among the report's warnings.
Report analyze(const Profile &P, const Project &Proj,
               const AnalysisOptions &Opts);

/// The part of analyze() that reads the sources.
void addFindings(Report &R, const Profile &P, const Project &Proj,
                 const AnalysisOptions &Opts);

} // namespace tma
