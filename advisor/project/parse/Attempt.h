// One run of Clang's parser.
#pragma once

#include "advisor/project/Project.h"

#include "clang/Frontend/ASTUnit.h"

namespace tma {

/// What the conditional directives of the user's files did.
struct Conditionals {
  struct Skipped {
    std::string File;
    unsigned FirstLine = 0;
    unsigned LastLine = 0;
    /// The first that its #if asks about.
    std::string Macro;
  };
  /// Only in files that were read once.
  std::vector<Skipped> SkippedRanges;
  /// The macros that are numbers and may be set by a flag: those that were, and
  /// those with a default under #ifndef.
  std::map<std::string, uint64_t> Tunables;
};

struct Attempt {
  /// Null if there was an error.
  std::unique_ptr<clang::ASTUnit> Ast;
  std::string FirstError;
  Conditionals Seen;
};

Attempt attemptParse(const Project &P, const CompileCommand &Command,
                     const FileContents &Overrides);

} // namespace tma
