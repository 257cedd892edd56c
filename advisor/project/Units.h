// Every way in which the sources of a project are compiled, or could be. An
// edit of a header has to suit them all.
#pragma once

#include "advisor/project/Project.h"
#include "advisor/project/discover/Includes.h"

namespace tma {

struct Compilation {
  CompileCommand Command;
  enum class Reason {
    /// It is what Project::commandFor() gives for the file.
    Primary,
    OtherTarget,
    /// The build has them off.
    WithAssertions,
    /// No build names the file, so it has the flags of a neighbour.
    Stray,
  };
  Reason Why = Reason::Primary;
  bool IsInSharedLibrary = false;
  /// The main file, and all that it may include but for the system's headers.
  std::set<std::string> Files;
};

std::vector<Compilation> compilationsOf(const Project &P,
                                        const FileContents &Overrides = {});

/// Whether a CMake, Meson or Make build installs this header.
bool isInstalled(const Project &P, llvm::StringRef Header);

/// Whether \p Word is in \p Text, and not as a part of a longer identifier.
bool holdsWord(llvm::StringRef Text, llvm::StringRef Word);

} // namespace tma
