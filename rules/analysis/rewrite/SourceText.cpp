#include "rules/analysis/rewrite/SourceText.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/Lex/Lexer.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

bool ownsItsSemicolon(const Stmt *S) {
  if (const auto *If = dyn_cast<IfStmt>(S))
    return ownsItsSemicolon(If->getElse() ? If->getElse() : If->getThen());
  if (const auto *Switch = dyn_cast<SwitchStmt>(S))
    return ownsItsSemicolon(Switch->getBody());
  if (const auto *Attributed = dyn_cast<AttributedStmt>(S))
    return ownsItsSemicolon(Attributed->getSubStmt());
  if (bodyOf(S) && !isa<DoStmt>(S))
    return ownsItsSemicolon(bodyOf(S));
  return isa<CompoundStmt, DeclStmt, NullStmt>(S);
}

size_t widthOf(StringRef Margin) {
  constexpr size_t TabStop = 8;
  size_t Width = 0;
  for (const char C : Margin)
    Width += C == '\t' ? TabStop - Width % TabStop : 1;
  return Width;
}

/// Each line after the first gets \p Add in place of \p Remove.
std::string shifted(StringRef Code, StringRef Remove, StringRef Add,
                    StringRef LineEnd) {
  std::string Result = Code.split('\n').first.rtrim('\r').str();
  for (const StringRef Line : llvm::drop_begin(llvm::split(Code, '\n'))) {
    Result += LineEnd;
    StringRef Margin = Line.take_while(isHorizontalWhitespace);
    const StringRef Rest = Line.drop_front(Margin.size()).rtrim('\r');
    if (Rest.empty())
      continue;
    // Where tabs and spaces are mixed, only the width can be kept.
    const size_t Width =
        widthOf(Margin) - std::min(widthOf(Margin), widthOf(Remove));
    const bool IsRegular = Margin.consume_front(Remove) &&
                           !(Add.ends_with(" ") && Margin.contains('\t'));
    Result += Add.str() + (IsRegular ? Margin.str() : std::string(Width, ' ')) +
              Rest.str();
  }
  return Result;
}

/// The length of the comment at the start of \p Code; zero if there is none.
size_t commentLength(StringRef Code) {
  if (Code.starts_with("//"))
    return std::min(Code.size(), Code.find_first_of("\r\n"));
  return Code.starts_with("/*") ? Code.find("*/", 2) + 2 : 0;
}

} // namespace

SourceText::SourceText(const ASTContext &AST, SourceLocation Near)
    : AST(AST), SM(AST.getSourceManager()),
      File(SM.getFileID(SM.getExpansionLoc(Near))),
      Text(SM.getBufferData(File)) {
  const unsigned Start = SM.getFileOffset(SM.getExpansionLoc(Near));
  if (Text.substr(startOfLine(Start)).detectEOL() == "\r\n")
    LineEnd = "\r\n";
  if (const StringRef Margin = marginAt(Start); !Margin.empty())
    Indent = Margin.take_front(Margin.starts_with("\t") ? 1 : 4);
}

SourceText::SourceText(const ASTContext &AST, const Stmt &Loop)
    : SourceText(AST, Loop.getBeginLoc()) {
  learnStyle(Loop);
  // A macro may name a variable that the text does not show.
  for (const DeclRefExpr *Use : usesIn(&Loop))
    if (Use->getLocation().isMacroID())
      NewNames.insert(Use->getDecl()->getNameAsString());
}

void SourceText::learnStyle(const Stmt &Loop) {
  const auto OffsetOf = [&](const Stmt *S) {
    return SM.getFileOffset(SM.getExpansionLoc(S->getBeginLoc()));
  };
  const unsigned Start = OffsetOf(&Loop);
  const Stmt *First = bodyOf(&Loop) ? bodyOf(&Loop) : &Loop;
  if (isa<CompoundStmt>(First) && !First->children().empty())
    First = *First->child_begin();
  if (StringRef Inner = marginAt(OffsetOf(First));
      Inner.consume_front(marginAt(Start)) && !Inner.empty())
    Indent = Inner;

  const Stmt *Braces = nullptr;
  forEachStmt(&Loop, [&](const Stmt *S) {
    if (!Braces && isa<CompoundStmt>(S) && S->getBeginLoc().isFileID())
      Braces = S;
  });
  BracesOnOwnLine = Braces && startOfLine(OffsetOf(Braces)) +
                                      marginAt(OffsetOf(Braces)).size() ==
                                  OffsetOf(Braces);
}

unsigned SourceText::startOfLine(unsigned Offset) const {
  return Text.take_front(Offset).rfind('\n') + 1;
}

StringRef SourceText::marginAt(unsigned Offset) const {
  return Text.substr(startOfLine(Offset)).take_while(isHorizontalWhitespace);
}

std::optional<Span> SourceText::spanOf(SourceRange Range) const {
  const CharSourceRange InFile = Lexer::makeFileCharRange(
      CharSourceRange::getTokenRange(Range), SM, AST.getLangOpts());
  if (InFile.isInvalid() || SM.getFileID(InFile.getBegin()) != File)
    return std::nullopt;
  return Span{SM.getFileOffset(InFile.getBegin()),
              SM.getFileOffset(InFile.getEnd())};
}

std::optional<Span> SourceText::statement(const Stmt *S) const {
  std::optional<Span> Result = spanOf(S->getSourceRange());
  // A macro may use its argument twice, so a statement in one is not movable.
  if (Result != spanOf(SM.getExpansionRange(S->getSourceRange()).getAsRange()))
    return std::nullopt;
  if (!Result || ownsItsSemicolon(S))
    return Result;
  StringRef Rest = Text.substr(Result->End).ltrim();
  while (const size_t Length = commentLength(Rest))
    Rest = Rest.substr(Length).ltrim();
  if (!Rest.consume_front(";"))
    return std::nullopt;
  Result->End = Text.size() - Rest.size();
  return Result;
}

std::optional<Span> SourceText::header(const Stmt *Loop) const {
  const auto *For = dyn_cast<ForStmt>(Loop);
  const auto *While = dyn_cast<WhileStmt>(Loop);
  const SourceRange Range(Loop->getBeginLoc(),
                          For ? For->getRParenLoc()
                          : While
                              ? While->getRParenLoc()
                              : cast<CXXForRangeStmt>(Loop)->getRParenLoc());
  const std::optional<Span> Result = spanOf(Range);
  return Result == spanOf(SM.getExpansionRange(Range).getAsRange())
             ? Result
             : std::nullopt;
}

Span SourceText::commentAfter(unsigned Offset) const {
  Span Result{Offset, Offset};
  for (;;) {
    const StringRef Rest = Text.substr(Result.End).ltrim(" \t");
    const size_t Length = commentLength(Rest);
    if (Length == 0)
      return Result;
    Result.End = Text.size() - Rest.size() + Length;
  }
}

std::string SourceText::commentsIn(Span Gap) const {
  std::string Comments;
  for (unsigned At = Gap.Begin; At < Gap.End; ++At)
    if (const unsigned Length = commentLength(Text.substr(At))) {
      Comments += code({At, At + Length}) + "\n";
      At += Length - 1;
    }
  return Comments;
}

void SourceText::lex(
    Span Code, llvm::function_ref<void(const Token &, Span)> Visit) const {
  Lexer Raw(SM.getLocForStartOfFile(File), AST.getLangOpts(), Text.begin(),
            Text.begin() + Code.Begin, Text.end());
  for (Token Next; Raw.LexFromRawLexer(Next), Next.isNot(tok::eof);) {
    const unsigned At = SM.getFileOffset(Next.getLocation());
    if (At >= Code.End)
      break;
    Visit(Next, {At, At + Next.getLength()});
  }
}

std::vector<Span> SourceText::identifiersIn(Span Code) const {
  std::vector<Span> Found;
  lex(Code, [&](const Token &Next, Span Where) {
    if (Next.is(tok::raw_identifier))
      Found.push_back(Where);
  });
  return Found;
}

StringRef SourceText::directiveBefore(unsigned Offset) const {
  for (unsigned End = Offset;;) {
    unsigned Begin = startOfLine(End);
    while (Text.take_front(Begin).rtrim("\r\n").ends_with("\\"))
      Begin = startOfLine(Text.take_front(Begin).rtrim("\r\n").size());
    const StringRef Line = Text.slice(Begin, End).trim();
    if (Line.contains("pragma") || Line.contains("_Pragma"))
      return Line;
    // `#ifdef _OPENMP` and comments may stand between a pragma and its loop.
    if (Begin == 0 ||
        !(Line.empty() || Line.starts_with("#") || Line.starts_with("/") ||
          Line.starts_with("*") || Line.ends_with("*/")))
      return "";
    End = Begin - 1;
  }
}

std::string SourceText::touchedUp(Span S, const Touchups &Changes) const {
  std::string Result;
  unsigned Done = S.Begin;
  for (const auto &[Where, New] : Changes)
    if (Done <= Where.Begin && Where.End <= S.End) {
      Result += Text.slice(Done, Where.Begin);
      Result += New;
      Done = Where.End;
    }
  return Result + Text.slice(Done, S.End).str();
}

std::string SourceText::code(Span S, const Touchups &Changes) const {
  return shifted(touchedUp(S, Changes), marginAt(S.Begin), "", "\n");
}

std::string SourceText::indented(StringRef Code) const {
  return Indent.str() + shifted(Code, "", Indent, "\n");
}

std::string SourceText::block(StringRef Head, StringRef Body,
                              StringRef Comment) const {
  const std::string Opening = Head.empty()      ? "{"
                              : BracesOnOwnLine ? (Head + Comment + "\n{").str()
                                                : (Head + " {" + Comment).str();
  return Opening + "\n" + indented(Body) + "\n}";
}

std::string SourceText::ifElse(StringRef Condition, StringRef Then,
                               StringRef Else) const {
  const std::string If =
      block("if (" + shifted(Condition, "", "    ", "\n") + ")", Then);
  return Else.empty()
             ? If
             : If + (BracesOnOwnLine ? "\n" : " ") + block("else", Else);
}

std::string SourceText::comment(StringRef Sentence) const {
  return AST.getLangOpts().CPlusPlus ? ("// " + Sentence).str()
                                     : ("/* " + Sentence + " */").str();
}

std::string SourceText::freshName(StringRef Stem, Span Within) {
  for (unsigned Suffix = 1;; ++Suffix) {
    const std::string Name =
        Stem.str() + (Suffix > 1 ? llvm::utostr(Suffix) : "");
    const auto Known = AST.Idents.find(Name);
    const bool IsMacro =
        Known != AST.Idents.end() && Known->getValue()->hadMacroDefinition();
    if (!IsMacro &&
        llvm::none_of(identifiersIn(Within),
                      [&](Span Used) { return (*this)[Used] == Name; }) &&
        NewNames.insert(Name).second)
      return Name;
  }
}

Edit SourceText::replace(Span Old, std::string Replacement) const {
  return {pathOf(File, SM), Old.Begin, Old.End - Old.Begin,
          std::move(Replacement)};
}

Edit SourceText::replaceWithBlock(Span Old, StringRef Code) const {
  // Code that is a block already has its lines indented.
  const std::string Block = Code.starts_with("{") && Code.ends_with("\n}")
                                ? Code.str()
                                : block("", Code);
  const auto HeadEnd =
      static_cast<unsigned>(Text.take_front(Old.Begin).rtrim().size());
  const StringRef Head = Text.slice(startOfLine(HeadEnd), HeadEnd).ltrim();
  const bool IsHeadPlain = Head.ends_with(")") && !Head.contains("//") &&
                           !Head.starts_with("#") &&
                           Head.count('(') == Head.count(')');
  if (!IsHeadPlain)
    return replace(Old, placed(Block, Old.Begin));
  return replace({HeadEnd, Old.End},
                 placed((BracesOnOwnLine ? "\n" : " ") + Block, HeadEnd));
}

std::vector<Edit>
SourceText::remove(const DeclStmt &Declaration,
                   llvm::function_ref<bool(const Decl *)> IsChosen) const {
  const std::optional<Span> All = statement(&Declaration);
  if (!All || Declaration.getBeginLoc().isMacroID() ||
      llvm::none_of(Declaration.decls(), IsChosen))
    return {};
  if (llvm::all_of(Declaration.decls(), IsChosen)) {
    const unsigned Line = startOfLine(All->Begin);
    const bool FillsLine = Line + marginAt(Line).size() == All->Begin &&
                           Text.substr(All->End).starts_with(LineEnd);
    return {replace(
        FillsLine ? Span{Line, All->End + static_cast<unsigned>(LineEnd.size())}
                  : *All,
        "")};
  }
  // Each goes with the comma before it, or after it while none is kept yet.
  std::vector<Edit> Edits;
  unsigned PreviousEnd = 0;
  bool HasKept = false;
  for (const Decl *D : Declaration.decls()) {
    const std::optional<Span> Own = spanOf({D->getLocation(), D->getEndLoc()});
    if (!Own)
      return {};
    const StringRef After = Text.substr(Own->End).ltrim().drop_front().ltrim();
    if (IsChosen(D))
      Edits.push_back(replace(
          HasKept ? Span{PreviousEnd, Own->End}
                  : Span{Own->Begin,
                         static_cast<unsigned>(Text.size() - After.size())},
          ""));
    HasKept |= !IsChosen(D);
    PreviousEnd = Own->End;
  }
  return Edits;
}

std::string SourceText::placed(StringRef Code, unsigned Offset) const {
  return shifted(Code, "", marginAt(Offset), LineEnd);
}

bool SourceText::include(llvm::ArrayRef<StringRef> AnyOf, unsigned Before,
                         std::vector<Edit> &Edits) const {
  // For each `#if` that is still open: the start of its first #include, and
  // whether it has the header already.
  llvm::SmallVector<std::pair<std::optional<unsigned>, bool>> Open(1);
  lex({0, Before}, [&](const Token &Next, Span Where) {
    const unsigned At = Where.Begin;
    if (!Next.is(tok::hash) || !Next.isAtStartOfLine())
      return;
    StringRef Line = Text.substr(At + 1).split('\n').first.ltrim();
    if (Line.starts_with("if"))
      Open.emplace_back();
    else if (Line.starts_with("el"))
      Open.back() = {};
    else if (Line.starts_with("endif") && Open.size() > 1)
      Open.pop_back();
    if (!Line.consume_front("include") || !Line.ltrim().starts_with("<"))
      return;
    Open.back().first = Open.back().first.value_or(At);
    Open.back().second |= llvm::any_of(AnyOf, [&](StringRef Header) {
      return Line.ltrim().starts_with(Header);
    });
  });
  if (llvm::is_contained(llvm::make_second_range(Open), true))
    return true;
  for (const std::optional<unsigned> &At : llvm::make_first_range(Open))
    if (At) {
      Edits.push_back(
          replace({*At, *At}, ("#include " + AnyOf.front() + LineEnd).str()));
      return true;
    }
  return false;
}

Edit SourceText::insertAfterIncludes(StringRef Lines, unsigned Before) const {
  // For each `#if` that is still open: the end of its last #include.
  llvm::SmallVector<unsigned> Open{Text.starts_with("\xEF\xBB\xBF") ? 3U : 0U};
  const unsigned Top = Open.front();
  lex({0, Before}, [&](const Token &Next, Span Where) {
    if (!Next.is(tok::hash) || !Next.isAtStartOfLine())
      return;
    const StringRef Line = Text.substr(Where.End).split('\n').first;
    const StringRef Directive = Line.ltrim();
    if (Directive.starts_with("if"))
      Open.push_back(Top);
    else if (Directive.starts_with("el"))
      Open.back() = Top;
    else if (Directive.starts_with("endif") && Open.size() > 1)
      Open.pop_back();
    else if (Directive.starts_with("include") &&
             Line.count("/*") == Line.count("*/") && !Line.contains('\\'))
      Open.back() = Where.End + Line.size() + 1;
  });
  const unsigned At = *llvm::max_element(Open);
  const std::string Apart =
      (At == Top ? Lines + "\n\n" : "\n" + Lines + "\n").str();
  return replace({At, At}, shifted(Apart, "", "", LineEnd));
}

} // namespace tma::analysis
