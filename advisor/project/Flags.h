// The compiler flags of a whole build: those that it has, how to try more, and
// how the user would add them.
#pragma once

#include "advisor/project/Project.h"
#include "advisor/project/View.h"
#include "advisor/project/discover/CommandLine.h"

namespace tma {

/// Those that a unit of the binaries was compiled with, though the build may
/// have changed since. Empty if not even the level of optimisation is known.
Words flagsAsBuilt(const Project &P, const CompileCommand &Command);

/// Whether the debug info shows that the unit was compiled with -O0.
bool isUnoptimised(const UnitInfo &Unit);

/// The compiler, by a name that works in any directory.
std::string pathOfCompiler(const CompileCommand &Command);

/// Has every command of these compilers in the view end with \p Flags, and
/// every link with \p LinkerFlags.
llvm::Error addToGcc(View &Files, const std::string &Gcc, const Words &Flags,
                     const Words &LinkerFlags = {});
void addToClang(View &Files, Words Flags, const Words &LinkerFlags = {});

/// What to write where, so that the user's build has more flags.
struct BuildLine {
  std::string Text;
  /// The build file. Empty if the text is for the command line.
  std::string File;
};

BuildLine lineToAdd(const Project &P, const Words &Flags);

} // namespace tma
