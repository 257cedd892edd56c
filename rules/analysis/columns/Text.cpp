#include "rules/analysis/columns/Text.h"

#include "clang/Basic/CharInfo.h"
#include "clang/Lex/Lexer.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// A token, and then each use of a macro or of a macro's parameter whose
/// expansion starts with it, or ends with it.
std::vector<SourceLocation> standIns(SourceLocation Token, bool AtEnd,
                                     const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  std::vector<SourceLocation> Found;
  for (;;) {
    if (!SM.isMacroArgExpansion(Token))
      Found.push_back(Token);
    if (Token.isFileID())
      return Found;
    const auto Length = static_cast<int>(Lexer::MeasureTokenLength(
        SM.getSpellingLoc(Token), SM, AST.getLangOpts()));
    if (AtEnd ? !SM.isAtEndOfImmediateMacroExpansion(
                    Token.getLocWithOffset(Length), &Token)
              : !SM.isAtStartOfImmediateMacroExpansion(Token, &Token))
      return Found;
  }
}

bool isInOneArgument(SourceRange Range, const SourceManager &SM) {
  SourceLocation First, Last;
  return SM.isMacroArgExpansion(Range.getBegin(), &First) &&
         SM.isMacroArgExpansion(Range.getEnd(), &Last) && First == Last;
}

} // namespace

std::vector<CharSourceRange> spellingsOf(SourceRange Range,
                                         const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  std::vector<CharSourceRange> Found;
  if (Range.isInvalid())
    return Found;
  if (isInOneArgument(Range, SM))
    Found = spellingsOf({SM.getImmediateSpellingLoc(Range.getBegin()),
                         SM.getImmediateSpellingLoc(Range.getEnd())},
                        AST);
  for (const SourceLocation First : standIns(Range.getBegin(), false, AST))
    for (const SourceLocation Last : standIns(Range.getEnd(), true, AST)) {
      const SourceRange Spelled(SM.getSpellingLoc(First),
                                SM.getSpellingLoc(Last));
      if (SM.getFileID(First) == SM.getFileID(Last) &&
          SM.getFileEntryRefForID(SM.getFileID(Spelled.getBegin())) &&
          !SM.isInSystemHeader(Spelled.getBegin()))
        Found.push_back(Lexer::getAsCharRange(Spelled, SM, AST.getLangOpts()));
    }
  return Found;
}

bool isQuoted(SourceLocation Loc, const SourceManager &SM) {
  for (SourceLocation Parameter; SM.isMacroArgExpansion(Loc, &Parameter);
       Loc = SM.getImmediateSpellingLoc(Loc)) {
    const SourceLocation Spelled = SM.getSpellingLoc(Parameter);
    const StringRef Text = SM.getBufferData(SM.getFileID(Spelled));
    const unsigned At = SM.getFileOffset(Spelled);
    unsigned End = lineEnd(Text, At);
    while (Text.take_front(End).ends_with("\\"))
      End = lineEnd(Text, End + 2);
    const StringRef Body = Text.slice(Text.take_front(At).rfind("define"), End);
    // The text in the message of a failed check is that of the new code.
    const bool IsCheck = Body.contains("stderr") || Body.contains("cerr") ||
                         Body.contains("__LINE__");
    if (!SM.isInSystemHeader(Spelled) && Body.contains('#') && !IsCheck)
      return true;
  }
  return false;
}

StringRef textOf(SourceRange Range, const ASTContext &AST) {
  return Lexer::getSourceText(CharSourceRange::getTokenRange(Range),
                              AST.getSourceManager(), AST.getLangOpts());
}

TypeLoc specifierOf(TypeLoc Type) {
  while (Type.getNextTypeLoc())
    Type = Type.getNextTypeLoc();
  return Type;
}

SourceLocation startOfDeclarator(const DeclaratorDecl &D) {
  SourceLocation Start =
      D.getQualifierLoc() ? D.getQualifierLoc().getBeginLoc() : D.getLocation();
  for (TypeLoc Part = D.getTypeSourceInfo()->getTypeLoc(); Part;
       Part = Part.getNextTypeLoc())
    if (Part.getAs<PointerTypeLoc>() || Part.getAs<ReferenceTypeLoc>() ||
        Part.getAs<ParenTypeLoc>())
      Start = Part.getLocalSourceRange().getBegin();
  return Start;
}

Region withConst(Region Type, StringRef Text) {
  const StringRef Before = Text.take_front(Type.Begin).rtrim(" \t");
  const StringRef After = Text.substr(Type.End).ltrim(" \t");
  const auto IsInWord = [](StringRef Next) {
    return !Next.empty() && isAsciiIdentifierContinue(Next.front());
  };
  constexpr StringRef Const = "const";
  if (Before.ends_with(Const) &&
      !IsInWord(Before.drop_back(Const.size()).take_back()))
    Type.Begin = Before.size() - Const.size();
  else if (After.starts_with(Const) && !IsInWord(After.substr(Const.size())))
    Type.End = Text.size() - After.size() + Const.size();
  return Type;
}

unsigned lineStart(StringRef Text, unsigned Offset) {
  return Text.take_front(Offset).rfind('\n') + 1;
}

unsigned lineEnd(StringRef Text, unsigned Offset) {
  return std::min(Text.size(), Text.find_first_of("\r\n", Offset));
}

StringRef marginAt(StringRef Text, unsigned Offset) {
  return Text.substr(lineStart(Text, Offset))
      .take_while(isHorizontalWhitespace);
}

unsigned startWithComments(StringRef Text, unsigned Offset) {
  unsigned Start = lineStart(Text, Offset);
  while (Start > 0) {
    unsigned Above = lineStart(Text, Start - 1);
    if (Text.slice(Above, Start).rtrim().ends_with("*/") &&
        Text.take_front(Start).contains("/*"))
      Above = lineStart(Text, Text.take_front(Start).rfind("/*"));
    const StringRef Line = Text.substr(Above).ltrim(" \t");
    if (!Line.starts_with("//") && !Line.starts_with("/*"))
      break;
    Start = Above;
  }
  return Start;
}

std::string replaceAll(StringRef Text, StringRef Old, StringRef New) {
  return llvm::join(llvm::split(Text, Old), New);
}

unsigned countWord(StringRef Text, StringRef Word) {
  unsigned Count = 0;
  mapWords(Text, [&](StringRef Each) {
    Count += Each == Word;
    return "";
  });
  return Count;
}

std::string mapWords(StringRef Text,
                     llvm::function_ref<std::string(StringRef)> Map) {
  const auto IsInWord = [](char C) {
    return isAsciiIdentifierContinue(C, /*AllowDollar=*/true) || !isASCII(C);
  };
  std::string Result;
  while (!Text.empty()) {
    const StringRef Gap = Text.take_until(IsInWord);
    const StringRef Word = Text.substr(Gap.size()).take_while(IsInWord);
    Result += Gap.str() + (Word.empty() ? "" : Map(Word));
    Text = Text.substr(Gap.size() + Word.size());
  }
  return Result;
}

} // namespace tma::analysis::columns
