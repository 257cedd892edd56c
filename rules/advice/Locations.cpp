#include "rules/advice/Locations.h"

#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace tma {

std::string pathOf(FileID File, const SourceManager &SM) {
  const OptionalFileEntryRef Entry = SM.getFileEntryRefForID(File);
  return Entry ? SM.getFileManager().getCanonicalName(*Entry).str() : "";
}

SourcePosition positionOf(SourceLocation Loc, const SourceManager &SM) {
  const auto [File, Offset] = SM.getDecomposedExpansionLoc(Loc);
  return {pathOf(File, SM), SM.getLineNumber(File, Offset),
          SM.getColumnNumber(File, Offset)};
}

SourcePosition endOf(SourceLocation Loc, const SourceManager &SM) {
  return positionOf(SM.getExpansionRange(Loc).getEnd(), SM);
}

Note noteAt(SourceRange Range, std::string Message, const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  const llvm::StringRef Text =
      Lexer::getSourceText(SM.getExpansionRange(Range), SM, AST.getLangOpts());
  const size_t FirstLine = std::min(Text.size(), Text.find_first_of("\r\n"));
  return {positionOf(Range.getBegin(), SM), static_cast<unsigned>(FirstLine),
          std::move(Message)};
}

} // namespace tma
