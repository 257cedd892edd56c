#pragma once

#include "advisor/project/CompileCommand.h"
#include "advisor/project/discover/BinaryInfo.h"
#include "advisor/project/discover/Locator.h"

namespace tma {

/// A directory in which a build system, or a tool that watched one, wrote down
/// how the binaries are built.
struct BuildTree {
  enum class Tool { None, Ninja, CMakeMake };
  Tool Runs = Tool::None;
  /// Empty if there is no such directory.
  std::string Directory;
  std::string NinjaFile = "build.ninja";
  /// The top of the sources, where the build system names it.
  std::string SourceDirectory;
  /// By main file. A file has several if it is built more than once.
  std::multimap<std::string, CompileCommand> Commands;
  /// The name by which to ask for each file that the build makes.
  std::map<std::string, std::string> Targets;
};

/// Looks in \p Given if there is one, else around the binary and its units.
BuildTree findBuildTree(llvm::ArrayRef<BinaryInfo> Binaries,
                        llvm::StringRef Given, const Locator &Paths);

/// Whether a build file exists and may speak for a binary: not if a third
/// person left it in a place like /tmp.
bool isTrusted(llvm::StringRef BuildFile, llvm::StringRef Binary);

} // namespace tma
