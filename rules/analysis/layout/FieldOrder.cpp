#include "rules/analysis/layout/FieldOrder.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/layout/FieldText.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

using Form = FieldList::Form;
using Item = FieldList::Item;

bool isZero(const Expr &Value) {
  const Expr *Bare = Value.IgnoreParenImpCasts();
  if (const auto *List = dyn_cast<InitListExpr>(Bare))
    return !List->getSyntacticForm() &&
           llvm::all_of(List->inits(), [](auto *Part) {
             return !Part || isa<ImplicitValueInitExpr>(Part) || isZero(*Part);
           });
  const auto *Literal = dyn_cast<IntegerLiteral>(Bare);
  return Literal && Literal->getValue().isZero();
}

/// Rewrites one list for a new order of the fields.
class ListEditor {
public:
  ListEditor(const FieldList &List, const RecordDecl &Record,
             llvm::ArrayRef<unsigned> Order, Touchups &Changes)
      : List(List), AST(Record.getASTContext()), Text(AST, List.Where),
        Fields(Record.field_begin(), Record.field_end()), Changes(Changes) {
    llvm::copy_if(Order, std::back_inserter(this->Order),
                  [&](unsigned I) { return !Fields[I]->isUnnamedBitField(); });
    for (const Item &Each : List.Items)
      if (Each.Text.isValid())
        Written.push_back(&Each);
    const SourceManager &SM = AST.getSourceManager();
    llvm::stable_sort(Written, [&](const Item *A, const Item *B) {
      return SM.isBeforeInTranslationUnit(A->Text.getBegin(),
                                          B->Text.getBegin());
    });
  }

  bool needsChange() const {
    if (!List.Problem.empty())
      return true;
    if (llvm::all_of(Written, std::mem_fn(&Item::IsDesignated)))
      return false;
    if (List.Kind == Form::Names)
      return !llvm::is_sorted(Written, [&](const Item *A, const Item *B) {
        return rankOf(A->Field) < rankOf(B->Field);
      });
    const auto Unmoved = [&](const Item *Each) {
      return llvm::equal(
          llvm::ArrayRef(Order).take_front(rankOf(Each->Field) + 1),
          llvm::make_filter_range(
              llvm::seq_inclusive(0U, Each->Field),
              [&](unsigned I) { return !Fields[I]->isUnnamedBitField(); }));
    };
    return !llvm::all_of(Written, Unmoved) &&
           !(isAllZeros() && !AST.getLangOpts().CPlusPlus);
  }

  /// Returns why it cannot, or else nothing.
  std::string run() {
    if (!List.Problem.empty())
      return List.Problem;
    if (!findSpans())
      return "is not written out: a macro, a directive or a pack makes it";
    const bool IsComplete = Written.size() == Order.size();
    const bool HasDesignators =
        llvm::any_of(Written, std::mem_fn(&Item::IsDesignated));
    if (List.Kind == Form::Names || (IsComplete && !HasDesignators))
      return permute();
    if (isAllZeros() && List.Kind == Form::Braces &&
        !Fields[Written[0]->Field]->hasInClassInitializer()) {
      supersede(Changes, Spans[0], "");
      return Text[{Spans[0].End, UINT_MAX}].ltrim().starts_with("}")
                 ? ""
                 : "leaves out some fields";
    }
    if (List.Kind != Form::Braces)
      return "leaves out some fields";
    const bool HasDesignatorsToUse =
        AST.getLangOpts().C99 &&
        AST.getSourceManager().isInMainFile(List.Where);
    return HasDesignators || HasDesignatorsToUse ? designate() : permute();
  }

private:
  size_t rankOf(unsigned Field) const {
    return llvm::find(Order, Field) - Order.begin();
  }

  /// `{0}`
  bool isAllZeros() const {
    return Written.size() == 1 && Written[0]->Value &&
           isZero(*Written[0]->Value);
  }

  bool findSpans() {
    for (const Item *Each : Written) {
      std::optional<Span> Where = Text.spanOf(Each->Text);
      if (!Where || (!Spans.empty() && Where->Begin <= Spans.back().End))
        return false;
      // As in `/*Size=*/4`.
      const StringRef Before = Text[{0, Where->Begin}].rtrim(" ");
      if (Before.ends_with("*/") &&
          Before.rfind("/*") >= Text.startOfLine(Where->Begin))
        Where->Begin = Before.rfind("/*");
      if (!Spans.empty() && !isSeparator({Spans.back().End, Where->Begin}))
        return false;
      Spans.push_back(*Where);
    }
    return List.Where.isFileID();
  }

  /// A constructor may have its bases among its members.
  bool isSeparator(Span Gap) const {
    return Text[Gap].contains(',') &&
           llvm::none_of(
               llvm::split(Text[Gap], '\n'),
               [](StringRef Line) { return Line.ltrim().starts_with("#"); }) &&
           (List.Kind == Form::Names || Text.identifiersIn(Gap).empty());
  }

  std::string textOf(size_t Index) const {
    const std::string Code = Text.touchedUp(Spans[Index], Changes);
    return Written[Index]->LacksBraces ? "{" + Code + "}" : Code;
  }

  /// What a field gets when it is left out; empty if that cannot be written.
  std::string fillerFor(const FieldDecl &Field) const {
    if (!AST.getLangOpts().CPlusPlus11)
      return Field.getType()->isScalarType() ? "0" : "{0}";
    const Expr *Default = Field.getInClassInitializer();
    if (!Field.hasInClassInitializer())
      return "{}";
    const bool IsLiteral =
        Default && Default->getBeginLoc().isFileID() &&
        isa<IntegerLiteral, FloatingLiteral, CXXBoolLiteralExpr,
            CXXNullPtrLiteralExpr, CharacterLiteral>(Default->IgnoreImpCasts());
    return IsLiteral
               ? Lexer::getSourceText(
                     CharSourceRange::getTokenRange(Default->getSourceRange()),
                     AST.getSourceManager(), AST.getLangOpts())
                     .str()
               : "";
  }

  bool endsLine(unsigned Offset) const {
    return Text[{Offset, UINT_MAX}].ltrim(" \t").take_front().trim().empty();
  }

  /// The comment that ends the line of an item; else where one would go.
  Span commentOf(size_t Index) const {
    const unsigned End = Spans[Index].End;
    const StringRef Rest = Text[{End, UINT_MAX}];
    const Span Comment = Text.commentAfter(
        End +
        Rest.take_front(Rest.find_first_not_of(",;{}) \t")).rtrim().size());
    const unsigned AfterComma = End + Rest.starts_with(",");
    return endsLine(Comment.End) ? Comment : Span{AfterComma, AfterComma};
  }

  /// It keeps its column, where that is possible.
  void moveComment(size_t From, size_t To, Touchups &Made) const {
    const Span Old = commentOf(From);
    Span New = commentOf(To);
    const StringRef Comment = Text[Old].ltrim();
    const auto ColumnOf = [&](unsigned At) {
      return static_cast<long>(At - Text.startOfLine(At));
    };
    std::string Code;
    if (!Comment.empty()) {
      const long Taken = ColumnOf(New.Begin) + std::ssize(Made[Spans[To]]) -
                         (Spans[To].End - Spans[To].Begin);
      Code =
          std::string(std::max(1L, ColumnOf(Old.End - Comment.size()) - Taken),
                      ' ') +
          Comment.str();
    }
    if (!Comment.empty() && !endsLine(New.End)) {
      Code += StringRef(Text.placed("\n;", New.Begin)).drop_back();
      New.End += Text[{New.End, UINT_MAX}].starts_with(" ");
    }
    Made[New] = std::move(Code);
  }

  std::string permute() {
    Touchups Made;
    std::string Fillers;
    size_t Slot = 0;
    for (const unsigned Field : Order) {
      bool IsWritten = false;
      for (const size_t From : llvm::seq(Written.size())) {
        if (Written[From]->Field != Field)
          continue;
        IsWritten = true;
        Made[Spans[Slot]] = std::exchange(Fillers, "") + textOf(From);
        moveComment(From, Slot++, Made);
      }
      if (IsWritten || List.Kind == Form::Names || Slot == Written.size())
        continue;
      const std::string Filler = fillerFor(*Fields[Field]);
      if (Filler.empty())
        return "leaves '" + nameOf(*Fields[Field]) + "' to its default";
      Fillers += Filler + ", ";
    }
    for (auto &[Where, New] : Made)
      if (New != Text.touchedUp(Where, Changes))
        supersede(Changes, Where, std::move(New));
    return "";
  }

  std::string designate() {
    for (const auto [Index, Each] : llvm::enumerate(Written)) {
      const FieldDecl &Field = *Fields[Each->Field];
      if (Each->IsDesignated)
        continue;
      if (!Field.getIdentifier())
        return "gives a value to a member without a name";
      supersede(Changes, Spans[Index],
                "." + nameOf(Field) + " = " + textOf(Index));
    }
    return "";
  }

  const FieldList &List;
  const ASTContext &AST;
  SourceText Text;
  std::vector<const FieldDecl *> Fields;
  /// Without the fields that take no value.
  std::vector<unsigned> Order;
  /// These two go together, in the order of the text.
  std::vector<const Item *> Written;
  std::vector<Span> Spans;
  Touchups &Changes;
};

std::vector<const RecordDecl *> instantiationsOf(const RecordDecl &Pattern) {
  std::vector<const RecordDecl *> Found{&Pattern};
  if (Pattern.isDependentContext())
    for (const Type *Each : Pattern.getASTContext().getTypes())
      if (const RecordDecl *D =
              isa<RecordType>(Each) ? Each->getAsRecordDecl() : nullptr;
          D && &patternOf(*D) == &Pattern && !llvm::is_contained(Found, D))
        Found.push_back(D);
  return Found;
}

} // namespace

void FieldOrder::gather(const UnitContext &Unit) {
  const auto *Here = cast_or_null<RecordDecl>(Record.in(Unit.AST));
  const SourceManager &SM = Unit.AST.getSourceManager();
  const FieldLists Found = fieldListsOf(Here, Unit.AST);
  for (const SourceLocation Each : Found.OfOtherTypes)
    OfOtherTypes.insert(positionOf(Each, SM));
  for (const SourceLocation Each : Found.Undecided)
    Undecided.insert(positionOf(Each, SM));
  if (!Here)
    return;

  std::vector<std::string> Names;
  for (const FieldDecl *Field : Here->fields())
    Names.push_back(Field->getIdentifier() ? nameOf(*Field) : "");
  if (Fields.value_or(Names) != Names)
    Blocker = Note{Record.Where, 0,
                   "'" + Record.Name + "' has other fields in some builds"};
  if (Blocker)
    return;
  const FieldText Text(*Here);
  Blocker = Text.problem();
  if (!Blocker)
    Text.addOrderOfNames(Kept);
  Fields = Names;
  for (const RecordDecl *Each : instantiationsOf(*Here))
    addOrderOfMembers(*Each, Kept);
  for (const FieldList &List : Found.Lists) {
    addOrderOfValues(List, *Here, Kept);
    const bool IsWritten = llvm::any_of(
        List.Items, [](const Item &Each) { return Each.Text.isValid(); });
    if (List.Instantiation)
      (IsWritten ? OfRecord : OfOtherTypes).insert(positionOf(List.Where, SM));
    if (List.Instantiation && IsWritten && !SM.isInMainFile(List.Where))
      Templates.insert(List.Instantiation->getIdentifier()
                           ? nameOf(*List.Instantiation)
                           : "*");
  }
}

std::optional<Note> FieldOrder::blocker() const {
  for (const SourcePosition &Each : OfRecord)
    if (OfOtherTypes.contains(Each))
      return Note{Each, 1,
                  "this template lists the fields of '" + Record.Name +
                      "' and those of other types with the same text"};
  for (const SourcePosition &Each : Undecided)
    if (!OfRecord.contains(Each) && !OfOtherTypes.contains(Each))
      return Note{Each, 1,
                  "this template is never instantiated, and may list the "
                  "fields of '" +
                      Record.Name + "'"};
  return Blocker;
}

UnitEdits FieldOrder::edit(const UnitContext &Unit,
                           llvm::ArrayRef<unsigned> Order) const {
  const auto *Here = cast_or_null<RecordDecl>(Record.in(Unit.AST));
  if (!Here)
    return {};
  const SourceManager &SM = Unit.AST.getSourceManager();
  const FieldText Definition(*Here);
  std::map<FileID, Touchups> Changes;
  std::set<SourceLocation> Done;
  const std::vector<FieldList> Lists = fieldListsOf(Here, Unit.AST).Lists;
  // A list within another is found after it, and is rewritten first.
  for (const FieldList &List : llvm::reverse(Lists)) {
    ListEditor Editor(List, *Here, Order,
                      Changes[SM.getFileID(SM.getExpansionLoc(List.Where))]);
    if (!Editor.needsChange() || !Done.insert(List.Where).second)
      continue;
    const std::string Problem =
        Definition.hasDirectives() && List.Kind != Form::Names
            ? "goes by position, and an #if decides which fields there are"
            : Editor.run();
    if (!Problem.empty())
      return {.Blocker = noteAt(List.Where,
                                "this list of the fields of '" + Record.Name +
                                    "' " + Problem,
                                Unit.AST)};
  }
  Definition.reorder(Order,
                     Changes[SM.getFileID(Here->getBraceRange().getBegin())]);

  UnitEdits Made;
  for (const auto &[File, InFile] : Changes)
    for (const auto &[Where, New] : InFile)
      Made.Edits.push_back(
          {pathOf(File, SM), Where.Begin, Where.End - Where.Begin, New});
  return Made;
}

} // namespace tma::analysis
