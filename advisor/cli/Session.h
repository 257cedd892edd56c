// A run of the program, made just now or earlier, and the project behind it.
#pragma once

#include "advisor/cli/Arguments.h"

namespace tma {

struct Session {
  Profile Recorded;
  Project Proj;
  /// What the user should hear of, beyond what the profile shows.
  std::vector<std::string> Warnings;

  /// The run was made by this command.
  bool Fresh = false;
  /// What reruns start from, or else why there can be none.
  StartingState Start;
  std::string NoReruns;

  /// Runs the program on the command line.
  static llvm::Expected<Session> record(const Arguments &Args);
  /// Finds the project, and settles a `--fix` that was cut short in it.
  static llvm::Expected<Session> open(Profile Recorded, const Arguments &Args);

  /// Puts the profile into the project's `.tma`, or failing that into one in
  /// the working directory. Returns its path.
  llvm::Expected<std::string> keepProfile() const;
};

/// Puts a profile into the `.tma` at \p Root, and returns its path.
llvm::Expected<std::string> keepAt(llvm::StringRef Root, const Profile &P);

/// Runs the program on the command line.
llvm::Expected<Profile> recordProgram(const Arguments &Args);

} // namespace tma
