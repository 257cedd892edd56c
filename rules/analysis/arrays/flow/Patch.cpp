#include "rules/analysis/arrays/flow/Patch.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/Lex/Lexer.h"

using namespace clang;

namespace tma::arrays {
namespace {

// No source has these, so they can frame the number of a quotation.
constexpr char Open = '\1', Close = '\2';

/// The token of a macro's body that yields the one at \p Loc as its first or
/// its last.
SourceLocation lift(SourceLocation Loc, bool IsEnd, Level In,
                    const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  if (Loc.isFileID())
    return {};
  if (SM.getFileID(Loc) == In)
    return Loc;
  SourceLocation Outer;
  const auto Length = static_cast<int>(
      Lexer::MeasureTokenLength(SM.getSpellingLoc(Loc), SM, AST.getLangOpts()));
  if (IsEnd ? SM.isAtEndOfImmediateMacroExpansion(Loc.getLocWithOffset(Length),
                                                  &Outer)
            : SM.isAtStartOfImmediateMacroExpansion(Loc, &Outer))
    if (const SourceLocation Found = lift(Outer, IsEnd, In, AST);
        Found.isValid())
      return Found;
  return SM.isMacroArgExpansion(Loc)
             ? lift(SM.getImmediateSpellingLoc(Loc), IsEnd, In, AST)
             : SourceLocation();
}

bool isBalanced(llvm::StringRef Text) {
  int Depth = 0;
  return llvm::all_of(Text,
                      [&](char C) {
                        Depth += (C == '(') - (C == ')');
                        return Depth >= 0;
                      }) &&
         Depth == 0;
}

bool contains(const Region &Outer, const Region &Inner) {
  // An insertion at either end stays outside.
  const bool IsAtEdge =
      Inner.text().empty() && (Inner.Where.Begin == Outer.Where.Begin ||
                               Inner.Where.End == Outer.Where.End);
  return Outer.File == Inner.File && Outer.Where.Begin <= Inner.Where.Begin &&
         Inner.Where.End <= Outer.Where.End && !IsAtEdge;
}

} // namespace

std::optional<Region> regionOf(SourceRange Range, const ASTContext &AST,
                               Level In) {
  const SourceManager &SM = AST.getSourceManager();
  if (In.isValid()) {
    Range = {lift(Range.getBegin(), false, In, AST),
             lift(Range.getEnd(), true, In, AST)};
    if (Range.isInvalid())
      return std::nullopt;
    Range = {SM.getSpellingLoc(Range.getBegin()),
             SM.getSpellingLoc(Range.getEnd())};
  }
  const CharSourceRange InFile = Lexer::makeFileCharRange(
      CharSourceRange::getTokenRange(Range), SM, AST.getLangOpts());
  if (InFile.isInvalid())
    return std::nullopt;
  const FileID File = SM.getFileID(InFile.getBegin());
  Region Found{
      pathOf(File, SM),
      SM.getBufferData(File),
      {SM.getFileOffset(InFile.getBegin()), SM.getFileOffset(InFile.getEnd())}};
  if (Found.File.empty() || (In.isValid() && !isBalanced(Found.text())))
    return std::nullopt;
  return Found;
}

analysis::SourceText styleAround(const Stmt *S, const Program &Code) {
  const ASTContext &AST = Code.contextOf(S);
  if (analysis::bodyOf(S))
    return {AST, *S};
  const FunctionDecl *Function = Code.functionOf(S);
  const Stmt *Loop = nullptr;
  Code.forEach(Function ? Function->getBody() : nullptr, [&](const Stmt *Part) {
    if (!Loop && analysis::bodyOf(Part) && Part->getBeginLoc().isFileID())
      Loop = Part;
  });
  if (Loop)
    return {AST, *Loop};
  // A statement of the function itself is one level deep.
  const Stmt *Top = S;
  while (Code.parentOf(Top) && Code.parentOf(Code.parentOf(Top)))
    Top = Code.parentOf(Top);
  return {AST, Top->getBeginLoc()};
}

std::optional<Region> Patch::regionOf(const Stmt *S, Level In) const {
  return arrays::regionOf(S->getSourceRange(), Code.contextOf(S), In);
}

std::vector<Level> Patch::levelsOf(const Expr *E) const {
  const SourceManager &SM = Code.contextOf(E).getSourceManager();
  std::vector<Level> Levels;
  // A lone argument is in a macro's body by way of what surrounds it.
  const Stmt *Parent = Code.parentOf(E);
  while (isa_and_nonnull<ImplicitCastExpr>(Parent))
    Parent = Code.parentOf(Parent);
  SourceLocation Loc =
      isa<BinaryOperator, ParenExpr>(E->IgnoreImplicit()) || !Parent
          ? E->IgnoreImplicit()->getExprLoc()
          : Parent->getEndLoc();
  while (Loc.isMacroID()) {
    if (!SM.isMacroArgExpansion(Loc))
      Levels.push_back(SM.getFileID(Loc));
    Loc = SM.getImmediateMacroCallerLoc(Loc);
  }
  Levels.emplace_back();
  return Levels;
}

std::vector<const Stmt *> Patch::copiesOf(const Stmt *S, Level In) {
  const auto [Index, IsNew] = ByRegion.try_emplace(S->getStmtClass());
  if (IsNew)
    for (const Stmt *Each : Code.statements()) {
      if (Each->getStmtClass() != S->getStmtClass() ||
          Code.isInstantiated(Each))
        continue;
      const auto *E = dyn_cast<Expr>(Each);
      for (const Level Where : E ? levelsOf(E) : std::vector<Level>(1))
        if (const std::optional<Region> Text = regionOf(Each, Where))
          Index->second[Text->key()].push_back(Each);
    }
  const std::optional<Region> Text = regionOf(S, In);
  return Text ? Index->second[Text->key()] : std::vector<const Stmt *>{S};
}

std::string Patch::quote(const Region &Text, llvm::StringRef Indent) {
  auto Known = llvm::find_if(
      Quoted, [&](const Region &Old) { return Old.key() == Text.key(); });
  if (Known == Quoted.end())
    Known = Quoted.insert(Known, Text);
  return Open + llvm::utostr(Known - Quoted.begin()) + Indent.str() + Close;
}

std::optional<std::string> Patch::quote(const Stmt *S, Level In) {
  const std::optional<Region> Text = regionOf(S, In);
  if (Text)
    return quote(*Text);
  // The parentheses may be a macro's, and what is in them its argument.
  const auto *E = dyn_cast<Expr>(S);
  const auto *Paren = E ? dyn_cast<ParenExpr>(E->IgnoreImplicit()) : nullptr;
  return Paren ? operand(Paren->getSubExpr(), In) : std::nullopt;
}

std::optional<std::string> Patch::operand(const Expr *E, Level In) {
  std::optional<std::string> Text = quote(E, In);
  const SourceManager &SM = Code.contextOf(E).getSourceManager();
  const bool IsParameter =
      In.isValid() && SM.isMacroArgExpansion(E->getBeginLoc()) &&
      !regionOf(E, In).value_or(Region{}).text().contains('(');
  if (!Text || (isTight(E) && !IsParameter))
    return Text;
  return "(" + *Text + ")";
}

bool Patch::replace(const Stmt *S, std::string New, Level In) {
  if (const auto *E = dyn_cast<Expr>(S))
    S = E->IgnoreImplicit();
  const std::optional<Region> Old = regionOf(S, In);
  if (!Old)
    return false;
  Claims.push_back({S, In});
  const auto Rival = llvm::find_if(Changes, [&](const Change &Each) {
    return Each.Old.key() == Old->key() && Each.New != New;
  });
  if (Rival != Changes.end())
    return block(S, "this text is compiled in several ways, which would each "
                    "need another edit");
  replace(*Old, std::move(New));
  return true;
}

void Patch::replace(const Region &Old, std::string New) {
  if (llvm::none_of(Changes, [&](const Change &Each) {
        return Each.Old.key() == Old.key() && Each.New == New;
      }))
    Changes.push_back({Old, std::move(New)});
}

std::optional<Region> Patch::statement(const Stmt *S) const {
  const std::optional<Region> Start = regionOf(S);
  const std::optional<analysis::Span> Whole =
      Start ? styleAround(S, Code).statement(S) : std::nullopt;
  return Whole ? std::optional(Start->with(*Whole)) : std::nullopt;
}

bool Patch::insertBefore(const Stmt *S, llvm::StringRef New) {
  const std::optional<Region> At = statement(S);
  if (!At)
    return false;
  const analysis::SourceText Style = styleAround(S, Code);
  const unsigned Offset = At->Where.Begin;
  const llvm::StringRef Margin = Style.marginAt(Offset);
  replace(At->start(),
          Style.startOfLine(Offset) + Margin.size() == Offset
              ? Style.placed(New.str() + "\n", Offset) + Margin.str()
              : Style.placed(New, Offset) + " ");
  return true;
}

bool Patch::remove(const Stmt *S) {
  const std::optional<Region> Old = statement(S);
  if (Old)
    remove(*Old);
  return Old.has_value();
}

void Patch::unlist(std::vector<Region> Items) {
  // Each goes with the comma before it, or if it is the first, after it.
  std::ranges::sort(Items, {}, &Region::key);
  for (const Region &Item : Items) {
    llvm::StringRef Before = Item.Buffer.take_front(Item.Where.Begin).rtrim();
    llvm::StringRef After = Item.Buffer.substr(Item.Where.End).ltrim();
    analysis::Span Gone = Item.Where;
    if (Before.consume_back(","))
      Gone.Begin = Before.rtrim().size();
    else if (After.consume_front(","))
      Gone.End = Item.Buffer.size() - After.ltrim().size();
    replace(Item.with(Gone), "");
  }
}

bool Patch::prepend(const Stmt *Loop, const std::string &New) {
  const Stmt *Body = analysis::bodyOf(Loop);
  if (const auto *Block = dyn_cast<CompoundStmt>(Body))
    return Block->body_empty() || insertBefore(Block->body_front(), New);
  const analysis::SourceText Style = styleAround(Loop, Code);
  const std::optional<Region> Old = statement(Body);
  const std::optional<analysis::Span> Header = Style.header(Loop);
  if (!Old || !Header)
    return false;
  const analysis::Span Remark = Style.commentAfter(Header->End);
  const std::string Comments = Style.commentsIn({Remark.End, Old->Where.Begin});
  const std::string Block =
      Style.block("x", New + "\n" + Comments + quote(*Old), Style[Remark]);
  replace(Old->with({Header->End, Old->Where.End}),
          Style.placed(llvm::StringRef(Block).drop_front(), Header->Begin));
  return true;
}

void Patch::remove(const Region &Statement) {
  const Region *Old = &Statement;
  const llvm::StringRef Before =
      Old->Buffer.take_front(Old->Where.Begin).rtrim(" \t");
  llvm::StringRef After = Old->Buffer.substr(Old->Where.End).ltrim(" \t");
  const bool FillsLine =
      Before.ends_with("\n") &&
      (After.consume_front("\n") || After.consume_front("\r\n"));
  const auto End = static_cast<unsigned>(Old->Buffer.size() - After.size());
  const bool EndsLine = After.starts_with("\n") || After.starts_with("\r");
  replace(
      Old->with({FillsLine || EndsLine ? static_cast<unsigned>(Before.size())
                                       : Old->Where.Begin,
                 End}),
      "");
}

bool Patch::block(Note Why) {
  if (!Blocker)
    Blocker = std::move(Why);
  return false;
}

bool Patch::block(const Stmt *At, const llvm::Twine &Why) {
  return block(Code.noteAt(At, Why));
}

bool Patch::block(const Decl &At, const llvm::Twine &Why) {
  return block(noteAt(At.getLocation(), Why.str(), At.getASTContext()));
}

bool Patch::blockInMacro(const Stmt *At) {
  return block(At, "a macro hides the text that would have to change here");
}

std::vector<const Patch::Change *>
Patch::outermostIn(const Region *Text, const Change *Self) const {
  std::vector<const Change *> Inside;
  for (const Change &Each : Changes)
    // What changes places with its neighbour is not replaced in a quotation.
    if (&Each != Self &&
        (!Text || (contains(*Text, Each.Old) &&
                   !(Each.Old.key() == Text->key() && Each.Moves))))
      Inside.push_back(&Each);
  std::vector<const Change *> Outermost;
  for (const Change *Each : Inside)
    if (llvm::none_of(Inside, [&](const Change *Outer) {
          return Outer->Old.key() != Each->Old.key() &&
                 contains(Outer->Old, Each->Old);
        }))
      Outermost.push_back(Each);
  llvm::stable_sort(Outermost, [](const Change *A, const Change *B) {
    return A->Old.key() < B->Old.key();
  });
  return Outermost;
}

std::string Patch::plain(llvm::StringRef New) const {
  Patch Unedited(Code);
  Unedited.Quoted = Quoted;
  return Unedited.expand(New, nullptr);
}

std::string Patch::expand(llvm::StringRef New, const Change *Self) const {
  std::string Result;
  while (New.contains(Open)) {
    const auto [Before, Rest] = New.split(Open);
    auto [Indent, After] = Rest.split(Close);
    size_t Number = 0;
    Indent.consumeInteger(10, Number);
    const Region &Text = Quoted[Number];
    std::string Copy;
    unsigned Done = Text.Where.Begin;
    for (const Change *Inner : outermostIn(&Text, Self)) {
      Copy += Text.Buffer.slice(Done, Inner->Old.Where.Begin);
      Copy += expand(Inner->New, Inner);
      Done = Inner->Old.Where.End;
    }
    Copy += Text.Buffer.slice(Done, Text.Where.End);
    Result += Before;
    for (const auto [Index, C] : llvm::enumerate(Copy)) {
      Result += C;
      if (C == '\n' && !isVerticalWhitespace(Copy.c_str()[Index + 1]))
        Result += Indent;
    }
    New = After;
  }
  return Result + New.str();
}

bool Patch::exchange(const Stmt *A, const Stmt *B, Level In) {
  const std::optional<Region> First = regionOf(A, In);
  const std::optional<Region> Second = regionOf(B, In);
  if (!First || !Second)
    return false;
  for (const Stmt *Each : {A, B})
    Claims.push_back(
        {isa<Expr>(Each) ? cast<Expr>(Each)->IgnoreImplicit() : Each, In});
  exchange(*First, *Second);
  return true;
}

void Patch::exchange(const Region &A, const Region &B) {
  if (A.text() == B.text())
    return;
  for (const auto &[Old, New] : {std::pair(&A, &B), std::pair(&B, &A)})
    if (llvm::none_of(Changes, [&](const Change &Each) {
          return Each.Moves && Each.Old.key() == Old->key();
        }))
      Changes.push_back({*Old, quote(*New), true});
}

std::optional<std::vector<Edit>> Patch::finish() {
  llvm::DenseSet<const Stmt *> Claimed;
  for (const Claim &Each : Claims)
    Claimed.insert(Each.S);
  for (const Claim &Each : Claims)
    for (const Stmt *Copy : copiesOf(Each.S, Each.In))
      if (!Claimed.contains(Copy))
        block(Copy, "this text is also compiled for an array that keeps its "
                    "layout");
  if (Blocker)
    return std::nullopt;
  std::vector<Edit> Edits;
  for (const Change *Each : outermostIn(nullptr, nullptr)) {
    const auto [Begin, End] = Each->Old.Where;
    std::string New = expand(Each->New, Each);
    if (New == Each->Old.text())
      continue;
    // Two removals may both take the space between them.
    const unsigned Reached =
        Edits.empty() ? 0 : Edits.back().Offset + Edits.back().Length;
    if (!Edits.empty() && Edits.back().File == Each->Old.File &&
        Reached >= Begin &&
        Each->Old.Buffer.slice(Begin, Reached).trim().empty()) {
      Edits.back().Length = End - Edits.back().Offset;
      Edits.back().Text += New;
    } else {
      Edits.push_back({Each->Old.File, Begin, End - Begin, std::move(New)});
    }
  }
  return Edits;
}

} // namespace tma::arrays
