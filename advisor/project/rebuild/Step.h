// One command of a build, run in a view.
#pragma once

#include "advisor/project/View.h"
#include "advisor/project/discover/CommandLine.h"

namespace tma {

struct Transcript {
  Outcome Ended;
  /// Stdout and stderr together.
  std::string Output;
};

/// Runs a command that may build something, such that it does so in the view.
llvm::Expected<Transcript> runCaptured(View &Files, Invocation Command);

/// The error names the command and repeats its first complaint.
llvm::Error runStep(View &Files, Words Arguments, std::string Directory);

} // namespace tma
