#include "rules/analysis/columns/walk/Scribe.h"

#include "rules/advice/Locations.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {

Code typeCode(Part Which) {
  return [=](Writer &Out) { return Out.type(Which); };
}

Code functionCode(StringRef Verb) {
  return [Verb = Verb.str()](Writer &Out) { return Out.function(Verb); };
}

Code memberCode(Part Owner, StringRef Name) {
  return [Owner, Name = Name.str()](Writer &Out) {
    Out.need(Owner, Name);
    return "." + StringRef(Name).split(' ').first.str();
  };
}

Code firstColumn() {
  return [](Writer &Out) { return "." + Out.Table.Columns.front().Name; };
}

Scribe::Scribe(ASTContext &AST, const Subject &Record, Facts &Known)
    : Handles(AST, Record), AST(AST), SM(AST.getSourceManager()),
      Record(Record), Known(Known), IsCxx(AST.getLangOpts().CPlusPlus) {}

void Scribe::flow(const Slot &From, const Slot &To) {
  if (!From.empty() && !To.empty())
    Known.Flows[From].insert(To);
}

void Scribe::unify(const Slot &A, const Slot &B) {
  flow(A, B);
  flow(B, A);
}

void Scribe::when(const Slot &If, std::function<void(Writer &)> Do) {
  if (!If.empty())
    Known.Duties.push_back({If, std::move(Do)});
}

void Scribe::need(const Slot &If, Part Owner, StringRef Member) {
  when(If,
       [=, Member = Member.str()](Writer &Out) { Out.need(Owner, Member); });
}

void Scribe::block(const Slot &If, SourceRange Where, const Twine &Why) {
  blockWithout(If, "", Where, Why);
}

void Scribe::blockWithout(const Slot &If, const Slot &Other, SourceRange Where,
                          const Twine &Why) {
  if (!If.empty())
    when(If, [=, Reason = noteAt(Where, Why.str(), AST)](Writer &Out) {
      if (!Out.isConverted(Other))
        Out.block(Reason);
    });
}

Region Scribe::regionOf(CharSourceRange Spelled) {
  const auto [File, Begin] = SM.getDecomposedLoc(Spelled.getBegin());
  const auto [Path, IsNew] = Paths.try_emplace(File);
  if (IsNew) {
    Path->second = pathOf(File, SM);
    Known.Texts.try_emplace(Path->second, SM.getBufferData(File));
  }
  return {Path->second, Begin, SM.getFileOffset(Spelled.getEnd())};
}

std::optional<Region> Scribe::regionOf(SourceRange Range) {
  const CharSourceRange InFile = Lexer::makeFileCharRange(
      CharSourceRange::getTokenRange(Range), SM, AST.getLangOpts());
  if (InFile.isInvalid())
    return std::nullopt;
  return regionOf(InFile);
}

StringRef Scribe::fileOf(const Region &Where) const {
  return Known.Texts.at(Where.File);
}

Code Scribe::code(const Region &Where) {
  return [=](Writer &Out) { return Out.text(Where); };
}

Code Scribe::code(const Stmt *S, bool Converted) {
  std::vector<Region> Spellings;
  for (const CharSourceRange Each : spellingsOf(S->getSourceRange(), AST))
    Spellings.push_back(regionOf(Each));
  const bool IsInFile =
      S->getBeginLoc().isFileID() && S->getEndLoc().isFileID();
  const std::optional<Region> Whole = regionOf(S->getSourceRange());
  return [=](Writer &Out) {
    return Out.text(IsInFile && Whole ? *Whole : Out.choose(Spellings, Whole),
                    Converted);
  };
}

Code Scribe::operand(const Expr *E) {
  const Expr *Written = E->IgnoreImplicit();
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(Written);
  const bool IsTight =
      Operator
          ? llvm::is_contained({OO_Subscript, OO_Call}, Operator->getOperator())
          : isa<DeclRefExpr, MemberExpr, ParenExpr, CallExpr,
                ArraySubscriptExpr, IntegerLiteral>(Written);
  return IsTight ||
                 (!IsCxx && isa<BinaryOperator>(Written) && isCursor(Written) &&
                  cast<BinaryOperator>(Written)->isAdditiveOp())
             ? code(E)
             : "(" + code(E) + ")";
}

void Scribe::rewrite(const Slot &If, SourceRange Range, Code New, Edits What) {
  if (If.empty())
    return;
  const std::vector<CharSourceRange> Spellings = spellingsOf(Range, AST);
  std::optional<Region> Where = regionOf(Range);
  if (What != Edits::Use && !Spellings.empty() &&
      isDedicated(Spellings.front().getBegin()))
    Where = regionOf(Spellings.front());
  if (!Where)
    block(If, Range, "a macro hides what would have to change here");
  else if (isQuoted(Range.getBegin(), SM))
    block(If, Range, "a macro turns this text into a string");
  else if (isShared(Scope))
    block(If, Range,
          "this would have to change, in a template that serves other types "
          "too");
  else
    rewrite(If, *Where, std::move(New), What != Edits::Tokens);
}

void Scribe::rewrite(const Slot &If, const Region &Where, Code New,
                     bool IsConversion) {
  if (!If.empty())
    Known.Rewrites.push_back({If, Where, IsConversion, std::move(New)});
}

bool Scribe::isPlain(const Stmt *S) const {
  const auto IsWrittenOut = [&](SourceLocation Loc) {
    return Loc.isValid() && SM.getTopMacroCallerLoc(Loc).isFileID() &&
           !isQuoted(Loc, SM);
  };
  return IsWrittenOut(S->getBeginLoc()) && IsWrittenOut(S->getEndLoc()) &&
         !textOf(S->getSourceRange(), AST).empty() && !isShared(Scope);
}

bool Scribe::isDedicated(SourceLocation Loc) const {
  const FileID File = SM.getFileID(Loc);
  return File == SM.getMainFileID() ||
         SM.getBufferData(File).contains(Record.Name);
}

bool Scribe::isShared(const DeclContext *Scope) const {
  for (; Scope; Scope = Scope->getParent()) {
    size_t Instances = 0;
    if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(Scope))
      Instances =
          llvm::range_size(Class->getSpecializedTemplate()->specializations());
    if (const auto *Function = dyn_cast<FunctionDecl>(Scope);
        Function && Function->getPrimaryTemplate())
      Instances = llvm::count_if(
          Function->getPrimaryTemplate()->specializations(),
          [](const FunctionDecl *Each) { return Each->hasBody(); });
    if (Instances > 1 ||
        (Instances == 1 &&
         !isDedicated(SM.getExpansionLoc(cast<Decl>(Scope)->getLocation()))))
      return true;
  }
  return false;
}

} // namespace tma::analysis::columns
