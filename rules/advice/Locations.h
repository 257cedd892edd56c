// From Clang's source locations to the positions that findings carry.
#pragma once

#include "rules/advice/Finding.h"

#include "clang/AST/ASTContext.h"

namespace tma {

/// Absolute, and without symbolic links, like the paths in a profile.
std::string pathOf(clang::FileID File, const clang::SourceManager &SM);

/// Inside a macro, the position of its use.
SourcePosition positionOf(clang::SourceLocation Loc,
                          const clang::SourceManager &SM);

/// Inside a macro, the position of the last token of its use.
SourcePosition endOf(clang::SourceLocation Loc, const clang::SourceManager &SM);

Note noteAt(clang::SourceRange Range, std::string Message,
            const clang::ASTContext &AST);

} // namespace tma
