// What the commands that write a report have in common.
#pragma once

#include "advisor/cli/Arguments.h"

#include "llvm/Support/raw_ostream.h"

namespace tma {

/// A run of the program, made just now or earlier.
struct Session {
  Profile Recorded;
  bool Fresh = false;
  /// What reruns start from, or else why there can be none.
  StartingState Start;
  std::string NoReruns;
  /// For the report.
  std::vector<std::string> Warnings;
};

/// Analyses, verifies and fixes as the arguments ask, and writes the report to
/// their output or else to \p Default. Returns false if the report says that
/// something that they ask for could not be done.
llvm::Expected<bool> adviseOn(const Session &S, const Project &Proj,
                              const Arguments &Args,
                              llvm::raw_fd_ostream &Default);

} // namespace tma
