#include "rules/advice/UnseenCode.h"

#include "rules/advice/Locations.h"
#include "rules/advice/Subject.h"
#include "rules/advice/UserCodeVisitor.h"

#include "clang/Lex/PreprocessingRecord.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace tma {
namespace {

using Words = UnseenCode::Words;

bool selectsField(llvm::ArrayRef<Token> Following) {
  int Depth = 0;
  for (const Token &Next : Following) {
    if (Depth == 0 && !Next.is(tok::l_square))
      return Next.isOneOf(tok::period, tok::arrow);
    Depth += int(Next.is(tok::l_square)) - int(Next.is(tok::r_square));
  }
  return false;
}

/// The identifiers from one offset to another, but for those in #include lines.
Words wordsIn(llvm::StringRef Text, unsigned Begin, unsigned End,
              const LangOptions &Language) {
  Lexer Raw({}, Language, Text.begin(), Text.begin() + Begin, Text.end());
  std::vector<Token> Tokens;
  bool IsInclude = false;
  for (Token Next; Raw.LexFromRawLexer(Next),
                   !Next.is(tok::eof) &&
                       Raw.getCurrentBufferOffset() - Next.getLength() < End;) {
    IsInclude &= !Next.isAtStartOfLine();
    IsInclude |= Next.is(tok::raw_identifier) && !Tokens.empty() &&
                 Tokens.back().is(tok::hash) &&
                 Next.getRawIdentifier() == "include";
    if (!IsInclude)
      Tokens.push_back(Next);
  }
  Words Found;
  for (const auto [Index, Each] : llvm::enumerate(Tokens))
    if (Each.is(tok::raw_identifier))
      Found[Each.getRawIdentifier().data() - Text.data()] = {
          .Names = {Each.getRawIdentifier().str()},
          .SelectsField =
              selectsField(llvm::ArrayRef(Tokens).drop_front(Index + 1)),
          .IsSelected =
              Index > 0 && Tokens[Index - 1].isOneOf(tok::period, tok::arrow)};
  return Found;
}

/// Where the names in the AST that came out of macros are written.
class MacroNames : public UserCodeVisitor {
public:
  using UserCodeVisitor::UserCodeVisitor;

  llvm::DenseSet<SourceLocation> Written;

  bool VisitExpr(const Expr *E) override {
    if (const auto *Member = dyn_cast<CXXDependentScopeMemberExpr>(E))
      add(Member->getMemberLoc());
    if (const auto *Designated = dyn_cast<DesignatedInitExpr>(E))
      for (const auto &Part : Designated->designators())
        add(Part.getEndLoc());
    if (isa<OffsetOfExpr>(E))
      for (const auto *Offset = cast<OffsetOfExpr>(E);
           const unsigned I : llvm::seq(Offset->getNumComponents()))
        add(Offset->getComponent(I).getEndLoc());
    return add(E->getExprLoc()) && add(E->getEndLoc());
  }
  bool VisitTypeLoc(TypeLoc T) override {
    return add(T.getBeginLoc()) && add(T.getEndLoc());
  }
  bool VisitNamedDecl(const NamedDecl *D) override {
    return add(D->getLocation());
  }

private:
  bool add(SourceLocation Loc) {
    if (Loc.isMacroID())
      Written.insert(SM.getSpellingLoc(Loc));
    return true;
  }
};

/// Finds the unseen words of each inclusion of each of the user's files.
class UnitScanner {
public:
  UnitScanner(const ASTContext &AST, Preprocessor &PP)
      : SM(AST.getSourceManager()), PP(PP), Seen(AST) {
    Seen.TraverseAST(AST);
    PreprocessingRecord &Record = *PP.getPreprocessingRecord();
    for (const SourceRange Skipped : Record.getSkippedRanges())
      scan(Skipped, /*IsMacroUse=*/false);
    for (const PreprocessedEntity *Entity : Record)
      if (isa_and_nonnull<MacroExpansion>(Entity))
        scan(Entity->getSourceRange(), /*IsMacroUse=*/true);
  }

  std::map<FileID, Words> Unseen;

private:
  void scan(SourceRange Range, bool IsMacroUse) {
    if (Range.getBegin().isMacroID() || Range.getEnd().isMacroID() ||
        SM.isInSystemHeader(Range.getBegin()))
      return;
    const auto [File, Begin] = SM.getDecomposedLoc(Range.getBegin());
    for (auto &[Offset, Found] :
         wordsIn(SM.getBufferData(File), Begin,
                 SM.getFileOffset(Range.getEnd()), PP.getLangOpts())) {
      const bool IsMacro = macroNamed(Found.Names.front());
      if (IsMacroUse &&
          (IsMacro || Seen.Written.contains(SM.getComposedLoc(File, Offset))))
        continue;
      expand(Found.Names);
      Found.IsSelected |= IsMacro;
      Found.Line = SM.getLineNumber(File, Offset);
      Found.Column = SM.getColumnNumber(File, Offset);
      Found.IsDroppedArgument = IsMacroUse;
      Unseen[File].emplace(Offset, std::move(Found));
    }
  }

  const MacroInfo *macroNamed(llvm::StringRef Name) const {
    return PP.getMacroInfo(PP.getIdentifierInfo(Name));
  }

  void expand(std::vector<std::string> &Names) const {
    for (size_t Next = 0; Next < Names.size(); ++Next) {
      const MacroInfo *Macro = macroNamed(Names[Next]);
      if (!Macro || SM.isInSystemHeader(Macro->getDefinitionLoc()))
        continue;
      for (const Token &Part : Macro->tokens())
        if (const IdentifierInfo *Name = Part.getIdentifierInfo())
          if (Macro->getParameterNum(Name) < 0 &&
              !llvm::is_contained(Names, Name->getName()))
            Names.push_back(Name->getName().str());
    }
  }

  const SourceManager &SM;
  Preprocessor &PP;
  MacroNames Seen;
};

/// A name that leads to what changes, and the text in which it does.
struct Watched {
  /// Empty for every name.
  std::string Name;
  /// Invalid for all text.
  SourceRange Scope;
  bool IsType = false;
  /// In C, the name of a field means it only after `.` or `->`.
  bool NeedsSelection = false;
};

class WatchList : public UserCodeVisitor {
public:
  WatchList(llvm::ArrayRef<const NamedDecl *> Changed, bool IgnoresFieldAccess)
      : UserCodeVisitor(Changed.front()->getASTContext()),
        IgnoresFieldAccess(IgnoresFieldAccess) {
    for (const NamedDecl *D : Changed) {
      watch(*D);
      if (const auto *Record = dyn_cast<RecordDecl>(D))
        Records.push_back(Record);
    }
    for (const RecordDecl *Record : Records)
      Names.push_back({"", Record->getBraceRange(), /*IsType=*/true});
    if (!Records.empty())
      TraverseAST(Changed.front()->getASTContext());
  }

  std::vector<Watched> Names;

  bool VisitNamedDecl(const NamedDecl *D) override {
    const auto *Value = dyn_cast<ValueDecl>(D);
    const auto *Alias = dyn_cast<TypedefNameDecl>(D);
    const auto *Method = dyn_cast<CXXMethodDecl>(D);
    if (D->isImplicit() || (!Value && !Alias))
      return true;
    QualType Type = Value ? Value->getType() : Alias->getUnderlyingType();
    if (const auto *Function = dyn_cast<FunctionDecl>(D))
      Type = Function->getReturnType();
    for (const RecordDecl *Record : Records) {
      if (mentions(Type, *Record))
        watch(*D);
      if (Method && Method->getParent() == Record && !IgnoresFieldAccess)
        for (const FieldDecl *Field : Record->fields())
          Names.push_back({nameOf(*Field), Method->getSourceRange()});
    }
    return true;
  }

private:
  void watch(const NamedDecl &D) {
    const auto *Function =
        dyn_cast_or_null<FunctionDecl>(D.getParentFunctionOrMethod());
    // The parameter of a function type has no function.
    if (nameOf(D).empty() || (!Function && isa<ParmVarDecl>(D)))
      return;
    Names.push_back(
        {nameOf(D), Function ? Function->getSourceRange() : SourceRange(),
         isa<TypeDecl>(D), isa<FieldDecl>(D) && !AST.getLangOpts().CPlusPlus});
  }

  std::vector<const RecordDecl *> Records;
  bool IgnoresFieldAccess;
};

std::set<std::pair<std::string, FileID>> userFilesOf(const SourceManager &SM) {
  std::set<std::pair<std::string, FileID>> Files;
  for (const unsigned Index : llvm::seq(1U, SM.local_sloc_entry_size())) {
    const SrcMgr::SLocEntry &Entry = SM.getLocalSLocEntry(Index);
    if (!Entry.isFile() || isSystem(Entry.getFile().getFileCharacteristic()))
      continue;
    const FileID File =
        SM.getFileID(SourceLocation::getFromRawEncoding(Entry.getOffset()));
    Files.emplace(pathOf(File, SM), File);
  }
  return Files;
}

} // namespace

void UnseenCode::add(const ASTContext &AST, Preprocessor &PP) {
  UnitScanner Scanner(AST, PP);
  for (const auto &[Path, File] : userFilesOf(AST.getSourceManager())) {
    const Words &Here = Scanner.Unseen[File];
    std::erase_if(ByFile.try_emplace(Path, Here).first->second,
                  [&](const auto &Old) { return !Here.contains(Old.first); });
  }
}

void UnseenCode::addUnparsed(const std::string &File,
                             const std::string &Failure) {
  const auto Buffer = llvm::MemoryBuffer::getFile(File);
  if (!Buffer || ByFile.contains(File))
    return;
  const llvm::StringRef Text = (*Buffer)->getBuffer();
  LangOptions Language;
  Language.LineComment = true;
  Words &All = ByFile[File] = wordsIn(Text, 0, Text.size(), Language);
  unsigned Line = 1, Counted = 0;
  for (auto &[Offset, Each] : All) {
    Line += Text.slice(std::exchange(Counted, Offset), Offset).count('\n');
    Each.Line = Line;
    Each.Column = Offset - Text.take_front(Offset).rfind('\n');
  }
  Failures[File] = Failure;
}

std::optional<Note> UnseenCode::useOf(llvm::ArrayRef<const NamedDecl *> Changed,
                                      bool IgnoresFieldAccess,
                                      const UnitList &Units) const {
  if (Changed.empty())
    return std::nullopt;
  const SourceManager &SM = Changed.front()->getASTContext().getSourceManager();
  std::set<std::string> Read;
  for (const auto &[Path, File] : userFilesOf(SM))
    Read.insert(Path);
  for (const CodeUnit *Unit : Units)
    if (Failures.contains(Unit->MainFile))
      Read.insert(Unit->MainFile);

  std::set<std::tuple<std::string, bool, bool>> Tried;
  for (const Watched &W : WatchList(Changed, IgnoresFieldAccess).Names) {
    const auto IsUse = [&](const Word &Found) {
      if (W.Name.empty())
        return !Found.IsDroppedArgument && !IgnoresFieldAccess;
      return llvm::is_contained(Found.Names, W.Name) &&
             (Found.IsSelected || !W.NeedsSelection) &&
             (W.IsType || !IgnoresFieldAccess ||
              !(Found.SelectsField || Found.IsDroppedArgument));
    };
    const auto Search = [&](const std::string &Path, unsigned Begin,
                            unsigned End) -> std::optional<Note> {
      const auto All = ByFile.find(Path);
      if (All == ByFile.end())
        return std::nullopt;
      for (const Word &Found : llvm::make_second_range(llvm::make_range(
               All->second.lower_bound(Begin), All->second.upper_bound(End))))
        if (IsUse(Found))
          return Note{
              {Path, Found.Line, Found.Column},
              static_cast<unsigned>(Found.Names.front().size()),
              "'" + Found.Names.front() + "' is used " +
                  (Failures.contains(Path)
                       ? "in a file that could not be checked: " +
                             Failures.at(Path)
                   : Found.IsDroppedArgument
                       ? "in an argument that the macro drops in this build"
                       : "in an #if branch that this build leaves out")};
      return std::nullopt;
    };
    if (W.Scope.isValid()) {
      const auto [File, Begin] =
          SM.getDecomposedExpansionLoc(W.Scope.getBegin());
      const unsigned End =
          SM.getDecomposedExpansionLoc(W.Scope.getEnd()).second;
      if (auto Use = Search(pathOf(File, SM), Begin, std::max(Begin, End)))
        return Use;
    } else if (Tried.emplace(W.Name, W.IsType, W.NeedsSelection).second) {
      for (const std::string &Path : Read)
        if (auto Use = Search(Path, 0, UINT_MAX))
          return Use;
    }
  }
  return std::nullopt;
}

} // namespace tma
