// Pieces of source text, and small questions about what surrounds them.
#pragma once

#include "clang/AST/ASTContext.h"
#include "clang/AST/TypeLoc.h"

namespace tma::analysis::columns {

struct Region {
  std::string File;
  unsigned Begin = 0, End = 0;

  bool contains(const Region &Inner) const {
    return File == Inner.File && Begin <= Inner.Begin && Inner.End <= End;
  }
};

/// The pieces of the user's text that stand for \p Range, innermost first: in
/// the body of a macro, and then that macro's use if it expands to no more.
std::vector<clang::CharSourceRange> spellingsOf(clang::SourceRange Range,
                                                const clang::ASTContext &AST);

/// Whether a macro of the user's prints the text of the argument at \p Loc.
bool isQuoted(clang::SourceLocation Loc, const clang::SourceManager &SM);

/// Empty unless it is written out in one file.
llvm::StringRef textOf(clang::SourceRange Range, const clang::ASTContext &AST);

/// The type specifier of a declaration: `T` for `T *Ps[4]`.
clang::TypeLoc specifierOf(clang::TypeLoc Type);

/// Where `*Ps[4]` starts in that declaration.
clang::SourceLocation startOfDeclarator(const clang::DeclaratorDecl &D);

/// `const T` or `T const`, given the `T` and the text of its file.
Region withConst(Region Type, llvm::StringRef Text);

unsigned lineStart(llvm::StringRef Text, unsigned Offset);
/// Before its CR or LF.
unsigned lineEnd(llvm::StringRef Text, unsigned Offset);
llvm::StringRef marginAt(llvm::StringRef Text, unsigned Offset);
/// The start of the line, or of the comment lines directly above it.
unsigned startWithComments(llvm::StringRef Text, unsigned Offset);

std::string replaceAll(llvm::StringRef Text, llvm::StringRef Old,
                       llvm::StringRef New);
unsigned countWord(llvm::StringRef Text, llvm::StringRef Word);
/// Passes each identifier through \p Map.
std::string mapWords(llvm::StringRef Text,
                     llvm::function_ref<std::string(llvm::StringRef)> Map);

} // namespace tma::analysis::columns
