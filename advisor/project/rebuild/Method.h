// The ways of bringing a project's binaries up to date within a view.
#pragma once

#include "advisor/project/Project.h"
#include "advisor/project/View.h"
#include "advisor/project/discover/CommandLine.h"

#include <functional>
#include <set>

namespace tma {

/// \p Affected holds the main files of the units that must be compiled again.
using Method = std::function<llvm::Error(
    View &Files, const std::set<std::string> &Affected)>;

/// The user's own shell command.
Method byCommand(const std::string &Command, const std::string &Directory);

/// Ninja, or CMake's makefiles; null unless the tree makes one of the files.
Method byTargets(const BuildTree &Tree, llvm::ArrayRef<std::string> Wanted);

/// Make; null unless a makefile seems to build the project. With \p Flags, it
/// uses the compilers that the debug info names, and has them end each command
/// with the recorded flags and these: make may have been given variables.
Method byMakefile(const Project &P, const std::optional<Words> &Flags);

/// Compiles and links by itself, adding \p Flags to commands that are guessed.
Method byCompiler(const Project &P, const Words &Flags);

/// The nearest with a makefile that is above all the places where units were
/// compiled; empty if there is none.
std::string directoryToMakeIn(const Project &P);

std::vector<std::string> pathsOfBinaries(const Project &P);

/// Whether one of \p Paths is not the real file in the view.
bool anyRemade(const View &Files, llvm::ArrayRef<std::string> Paths);

} // namespace tma
