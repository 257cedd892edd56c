// Evidence that a test asks for, by comments on the lines that it is about.
#pragma once

#include "tests/rules/MadeUpProfile.h"

namespace tma {

/// A file that gives marks a meaning defines one of these. Its function runs
/// once the hot loops are in the profile.
struct MarkReader {
  using Function = void(llvm::ArrayRef<const clang::ASTContext *> Units,
                        MadeUpWalk Kind, Profile &P);
  explicit MarkReader(Function *Read) { all().push_back(Read); }

  static std::vector<Function *> &all();
};

/// The text of the comment that ends the line, if any.
llvm::StringRef markAfter(clang::SourceLocation Loc,
                          const clang::SourceManager &SM);

/// A new instruction of the first module, in no loop.
CodeAddress addInstructionAt(clang::SourceLocation Loc,
                             const clang::SourceManager &SM, Profile &P);

} // namespace tma
