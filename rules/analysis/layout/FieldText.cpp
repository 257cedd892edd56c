// A field moves with the comments above it and after it. If the new order keeps
// each field in its section, the sections are rewritten in place. Otherwise all
// fields go to the last one, where every type that they name is declared.
#include "rules/analysis/layout/FieldText.h"

#include "rules/advice/Locations.h"
#include "rules/advice/Subject.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {

FieldText::FieldText(const RecordDecl &Record)
    : Record(Record), AST(Record.getASTContext()),
      Text(AST, Record.getBraceRange().getBegin()) {
  const auto Refuse = [&](const Decl &At) {
    Problem = noteAt(At.getLocation(),
                     "a macro or an #include declares fields of '" +
                         nameOf(Record) + "'",
                     AST);
  };
  const SourceRange Braces = Record.getBraceRange();
  const std::optional<Span> Body = Text.spanOf(Braces);
  if (!Body || Braces.getBegin().isMacroID()) {
    Refuse(Record);
    return;
  }
  lex(*Body);
  for (const FieldDecl *Field : Record.fields())
    if (!addDeclaration(*Field)) {
      Refuse(*Field);
      return;
    }
  for (Declaration &Each : Declarations)
    findDeclarators(Each);
  findComments();
  // Those in the bodies of member functions do not bear on the fields.
  int Depth = 0;
  for (const Token &Each : Tokens) {
    Depth += int(Each.Kind == tok::l_brace) - int(Each.Kind == tok::r_brace);
    HasDirectives |= Depth == 1 && Each.IsInDirective;
  }
}

void FieldText::lex(Span Body) {
  const SourceManager &SM = AST.getSourceManager();
  const FileID File = SM.getFileID(Record.getBraceRange().getBegin());
  const StringRef All = SM.getBufferData(File);
  Lexer Raw(SM.getLocForStartOfFile(File), AST.getLangOpts(), All.begin(),
            All.begin() + Body.Begin, All.end());
  bool IsInDirective = false;
  for (clang::Token Next;
       Tokens.empty() || Tokens.back().Where.End < Body.End;) {
    Raw.LexFromRawLexer(Next);
    if (Next.isAtStartOfLine())
      IsInDirective = Next.is(tok::hash);
    const unsigned At = SM.getFileOffset(Next.getLocation());
    Tokens.push_back(
        {Next.getKind(), {At, At + Next.getLength()}, IsInDirective});
  }
}

/// Past the end if it is not within the braces.
size_t FieldText::tokenAt(SourceLocation Loc) const {
  const SourceManager &SM = AST.getSourceManager();
  const auto [File, Offset] = SM.getDecomposedExpansionLoc(Loc);
  if (File != SM.getFileID(Record.getBraceRange().getBegin()) ||
      Offset < Tokens.front().Where.Begin)
    return Tokens.size();
  return llvm::partition_point(
             Tokens, [&](const Token &T) { return T.Where.End <= Offset; }) -
         Tokens.begin();
}

bool FieldText::addDeclaration(const FieldDecl &Field) {
  size_t First = tokenAt(Field.getBeginLoc());
  if (First == Tokens.size() || Field.getLocation().isMacroID())
    return false;
  DeclarationOf.push_back(Declarations.size());
  if (!Declarations.empty() &&
      Tokens[First].Where.Begin < Declarations.back().Code.End) {
    --DeclarationOf.back();
    Declarations.back().Fields.push_back(&Field);
    return true;
  }
  // Attributes and qualifiers may come ahead of what Clang calls the start.
  while (
      !Tokens[First - 1].IsInDirective &&
      !llvm::is_contained({tok::semi, tok::l_brace, tok::r_brace, tok::colon},
                          Tokens[First - 1].Kind))
    --First;
  size_t Last = First;
  for (int Depth = 0; Tokens[Last].Kind != tok::semi || Depth > 0; ++Last) {
    Depth += int(Tokens[Last].Kind == tok::l_brace) -
             int(Tokens[Last].Kind == tok::r_brace);
    if (Depth < 0 || (Depth == 0 && Tokens[Last].IsInDirective))
      return false;
  }
  const bool HoldsOthers = llvm::any_of(Record.decls(), [&](const Decl *Other) {
    const size_t At = tokenAt(Other->getLocation());
    return !Other->isImplicit() && !isa<FieldDecl, TagDecl>(Other) &&
           First <= At && At <= Last;
  });

  Declaration New{.Fields = {&Field},
                  .Code = {Tokens[First].Where.Begin, Tokens[Last].Where.End}};
  New.Above = Tokens[First - 1].Where.End;
  if (!Declarations.empty()) {
    const Declaration &Previous = Declarations.back();
    New.Section = Previous.Section + (Previous.Code.End != New.Above);
  }
  Declarations.push_back(std::move(New));
  return !HoldsOthers;
}

void FieldText::findDeclarators(Declaration &D) const {
  const FieldDecl &Field = *D.Fields.front();
  const size_t Name = tokenAt(Field.getLocation());
  if (D.Fields.size() == 1 || !Field.getTypeSourceInfo())
    return;
  TypeLoc Specifier = Field.getTypeSourceInfo()->getTypeLoc();
  while (Specifier.getNextTypeLoc())
    Specifier = Specifier.getNextTypeLoc();
  const SourceManager &SM = AST.getSourceManager();
  size_t Start =
      tokenAt(SM.getExpansionRange(Specifier.getEndLoc()).getEnd()) + 1;
  while (Start < Name &&
         !llvm::is_contained({tok::star, tok::amp, tok::ampamp, tok::l_paren},
                             Tokens[Start].Kind))
    ++Start;
  // A type that is defined here cannot be repeated, and a macro may hold a `*`.
  if (Start > Name ||
      Text[{D.Code.Begin, Tokens[Start].Where.Begin}].contains('{') ||
      (Specifier.getEndLoc().isMacroID() &&
       Specifier.getType() != Field.getType()) ||
      llvm::any_of(D.Fields, [](const FieldDecl *Each) {
        return Each->getType()->isMemberPointerType() || Each->hasAttrs();
      }))
    return;
  std::vector<Span> Found;
  for (const FieldDecl *Each : D.Fields) {
    const size_t Last =
        tokenAt(SM.getExpansionRange(Each->getEndLoc()).getEnd());
    if (Last + 1 >= Tokens.size() ||
        Tokens[Last + 1].Kind !=
            (Each == D.Fields.back() ? tok::semi : tok::comma))
      return;
    Found.push_back({Tokens[Start].Where.Begin, Tokens[Last].Where.End});
    // The comments between them would be lost.
    if (Each != D.Fields.back() &&
        Text[{Tokens[Last].Where.End, Tokens[Last + 2].Where.Begin}].contains(
            '/'))
      return;
    Start = Last + 2;
  }
  D.Declarators = std::move(Found);
}

bool FieldText::startsLine(unsigned Offset) const {
  return Text.startOfLine(Offset) + Text.marginAt(Offset).size() == Offset;
}

void FieldText::findComments() {
  const auto SkipSpace = [&](unsigned Offset) {
    const StringRef Rest = Text[{Offset, Tokens.back().Where.End}];
    return Offset + static_cast<unsigned>(Rest.size() - Rest.ltrim().size());
  };
  // A comment goes on in lines that are indented further than the code.
  const auto EndOfComments = [&](unsigned Offset, unsigned Code) {
    unsigned End = Text.commentAfter(Offset).End;
    for (unsigned Next = SkipSpace(End);
         End != Offset && Text.commentAfter(Next).End != Next &&
         Text.marginAt(Next).size() > Text.marginAt(Code).size();
         Next = SkipSpace(End))
      End = Text.commentAfter(Next).End;
    return End;
  };
  const Declaration *Previous = nullptr;
  for (Declaration &Each : Declarations) {
    Each.After = EndOfComments(Each.Code.End, Each.Code.Begin);
    Each.Above = SkipSpace(Previous && Previous->Section == Each.Section
                               ? Previous->After
                               : Text.commentAfter(Each.Above).End);
    Previous = &Each;
  }
}

unsigned FieldText::sectionOf(unsigned Field) const {
  return Declarations[DeclarationOf[Field]].Section;
}

bool FieldText::isTiedToPrevious(unsigned Field) const {
  return Field > 0 && DeclarationOf[Field] == DeclarationOf[Field - 1] &&
         Declarations[DeclarationOf[Field]].Declarators.empty();
}

void FieldText::addOrderOfNames(KeptOrder &Kept) const {
  // By identifier, the fields whose declarations declare it.
  std::multimap<std::string, unsigned> Declared;
  const auto Declare = [&](const Decl *D, const auto &Recurse) -> void {
    const size_t At = tokenAt(D->getLocation());
    if (const auto *Named = dyn_cast<NamedDecl>(D); Named && At < Tokens.size())
      for (const Declaration &Each : Declarations)
        if (Each.Code.Begin <= Tokens[At].Where.Begin &&
            Tokens[At].Where.Begin < Each.Code.End)
          Declared.emplace(
              nameOf(*Named),
              (isa<FieldDecl>(D) ? cast<FieldDecl>(D) : Each.Fields.front())
                  ->getFieldIndex());
    if (const auto *Inner = dyn_cast<TagDecl>(D))
      for (const Decl *Member : Inner->decls())
        if (!isa<FieldDecl>(Member) && !Member->isImplicit())
          Recurse(Member, Recurse);
  };
  for (const Decl *Member : Record.decls())
    if (const auto *Tag = dyn_cast<TagDecl>(Member);
        Tag ? Tag->isThisDeclarationADefinition() : AST.getLangOpts().CPlusPlus)
      Declare(Member, Declare);

  for (const FieldDecl *Field : Record.fields()) {
    const unsigned Index = Field->getFieldIndex();
    const Declaration &D = Declarations[DeclarationOf[Index]];
    const unsigned Name = Tokens[tokenAt(Field->getLocation())].Where.Begin;
    const Span Own = D.Declarators.empty()
                         ? D.Code
                         : D.Declarators[Index - D.Fields[0]->getFieldIndex()];
    const Span Type{D.Code.Begin, D.Declarators.empty()
                                      ? D.Code.Begin
                                      : D.Declarators[0].Begin};
    for (const Span Part : {Type, Own})
      for (const Span Word : Text.identifiersIn(Part))
        for (const auto &[Identifier, Other] :
             llvm::make_range(Declared.equal_range(Text[Word].str())))
          if (Word.Begin != Name && Other != Index &&
              !Text[{0, Word.Begin}].ends_with("::"))
            Kept.try_emplace(std::minmax(Index, Other),
                             noteAt(Field->getLocation(),
                                    "the declaration of '" + nameOf(*Field) +
                                        "' names '" + Identifier + "'",
                                    AST));
  }
}

Span FieldText::extentOf(unsigned Section) const {
  auto Within = llvm::make_filter_range(
      Declarations, [&](const auto &D) { return D.Section == Section; });
  return {Within.begin()->Above, std::prev(Within.end())->After};
}

/// The comments of a declaration that is taken apart stay with its first field.
std::string FieldText::print(const Declaration &D,
                             llvm::ArrayRef<unsigned> Fields,
                             const Touchups &Changes) const {
  const unsigned First = D.Fields.front()->getFieldIndex();
  if (Fields.size() == D.Fields.size() && llvm::is_sorted(Fields))
    return Text.touchedUp({D.Above, D.After}, Changes);
  const bool HasComments = llvm::is_contained(Fields, First);
  std::string Result =
      Text[{HasComments ? D.Above : D.Code.Begin, D.Declarators[0].Begin}]
          .str();
  llvm::ListSeparator Comma;
  for (const unsigned Field : Fields) {
    const std::string Part =
        Text.touchedUp(D.Declarators[Field - First], Changes);
    const bool NeedsSpace =
        Field == Fields.front() && !isWhitespace(Result.back());
    Result += StringRef(Comma).str() + (NeedsSpace ? " " : "") + Part;
  }
  return Result + ";" + (HasComments ? Text[{D.Code.End, D.After}].str() : "");
}

std::string FieldText::print(llvm::ArrayRef<unsigned> Fields, unsigned Section,
                             const Touchups &Changes) const {
  const Span Old = extentOf(Section);
  const std::string NewLine = Text.placed("\n;", Old.Begin);
  const StringRef Break = StringRef(NewLine).drop_back(),
                  LineEnd = Break.rtrim(" \t");
  const std::string Outdent =
      (LineEnd + Text.marginAt(Tokens.back().Where.Begin)).str();
  const bool IsOneLine = !Text[Old].contains('\n') &&
                         (!startsLine(Old.Begin) || Text[Old].count(';') > 1);
  const AccessSpecifier Usual =
      llvm::find_if(Declarations,
                    [&](const auto &D) { return D.Section == Section; })
          ->Fields.front()
          ->getAccess();

  std::string Result;
  bool EndsInComment = false;
  AccessSpecifier Access = Usual;
  const auto Label = [&](AccessSpecifier Wanted) {
    if (std::exchange(Access, Wanted) == Wanted)
      return false;
    Result +=
        (Result.empty() ? "" : Outdent) + getAccessSpelling(Wanted).str() + ":";
    EndsInComment = false;
    return true;
  };
  while (!Fields.empty()) {
    const size_t Index = DeclarationOf[Fields.front()];
    const Declaration &D = Declarations[Index];
    const auto Run = Fields.take_while(
        [&](unsigned Field) { return DeclarationOf[Field] == Index; });
    Fields = Fields.drop_front(Run.size());
    const std::string Code = print(D, Run, Changes);
    const bool HasGap =
        Index > 0 && D.Above != D.Code.Begin &&
        StringRef(Code).starts_with("/") &&
        Text[{Declarations[Index - 1].After, D.Above}].count('\n') > 1;
    const bool IsLabelled = Label(D.Fields.front()->getAccess());
    if (!Result.empty())
      Result +=
          IsOneLine && !EndsInComment
              ? " "
              : (HasGap && !IsLabelled ? LineEnd.str() : "") + Break.str();
    Result += Code;
    EndsInComment = D.After != D.Code.End &&
                    llvm::is_contained(Run, D.Fields[0]->getFieldIndex());
  }
  const StringRef Rest = Text[{Old.End, Tokens.back().Where.End}];
  if (!Rest.ltrim().starts_with("}"))
    Label(Usual);
  if (EndsInComment && !isVerticalWhitespace(Rest.ltrim(" \t").front()))
    Result += Outdent;
  return Result;
}

void FieldText::reorder(llvm::ArrayRef<unsigned> Order,
                        Touchups &Changes) const {
  const auto BySection = [&](unsigned A, unsigned B) {
    return sectionOf(A) < sectionOf(B);
  };
  const unsigned Last = Declarations.back().Section;
  const bool StaysInSections = llvm::is_sorted(Order, BySection);
  Touchups Made;
  for (const unsigned Section : llvm::seq_inclusive(0U, Last)) {
    std::vector<unsigned> Fields;
    llvm::copy_if(Order, std::back_inserter(Fields), [&](unsigned Field) {
      return StaysInSections ? sectionOf(Field) == Section : Section == Last;
    });
    Span Old = extentOf(Section);
    if (StaysInSections && llvm::is_sorted(Fields))
      continue;
    std::string New = Fields.empty() ? "" : print(Fields, Section, Changes);
    const bool StartsWithLabel =
        !Fields.empty() &&
        Declarations[DeclarationOf[Fields[0]]].Fields[0]->getAccess() !=
            Declarations.back().Fields[0]->getAccess() &&
        !StaysInSections;
    if (StartsWithLabel && startsLine(Old.Begin)) {
      Old.Begin = Text.startOfLine(Old.Begin);
      New.insert(0, Text.marginAt(Tokens.back().Where.Begin));
    } else if (Fields.empty() && startsLine(Old.Begin)) {
      const StringRef Before = Text[{0, Text.startOfLine(Old.Begin)}];
      Old.Begin = Before.size() - (Before.ends_with("\r\n") ? 2 : 1);
    }
    Made[Old] = std::move(New);
  }
  for (auto &[Where, New] : Made)
    supersede(Changes, Where, std::move(New));
}

void supersede(Touchups &Changes, Span Where, std::string New) {
  std::erase_if(Changes, [&](const auto &Inner) {
    return Where.Begin <= Inner.first.Begin && Inner.first.End <= Where.End;
  });
  Changes[Where] = std::move(New);
}

} // namespace tma::analysis
