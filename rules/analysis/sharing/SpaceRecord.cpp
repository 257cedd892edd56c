// Before:  struct Stats { long hits; };          malloc(n * sizeof(Stats))
// After:   struct alignas(64) Stats { ... };     aligned_alloc(64, n * ...)
//
// Where some storage cannot be aligned, the record is padded instead.
#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/sharing/Cures.h"
#include "rules/analysis/sharing/Spacing.h"
#include "rules/analysis/sharing/Spot.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

/// Whether an object of the type has the record within it.
bool embeds(QualType Type, const RecordDecl &Record) {
  const RecordDecl *Outer = Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  Outer = Outer ? Outer->getDefinition() : nullptr;
  if (!Outer || Outer == &Record)
    return Outer != nullptr;
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Outer))
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (embeds(Base.getType(), Record))
        return true;
  return llvm::any_of(Outer->fields(), [&](const FieldDecl *Field) {
    return embeds(Field->getType(), Record);
  });
}

bool isDeclared(llvm::StringRef Function, const ASTContext &AST) {
  const auto Name = AST.Idents.find(Function);
  return Name != AST.Idents.end() &&
         llvm::any_of(AST.getTranslationUnitDecl()->lookup(Name->getValue()),
                      [](const NamedDecl *D) { return !D->isImplicit(); });
}

/// Where one unit keeps the records, and whether that can be aligned.
class Storage {
public:
  explicit Storage(const RecordDecl &Record)
      : Record(Record), AST(Record.getASTContext()) {
    if (AST.getLangOpts().CPlusPlus && !AST.getLangOpts().AlignedAllocation)
      Hindrance = "before C++17, 'new' and containers ignore alignment";
    walk(
        *AST.getTranslationUnitDecl(), [&](const Spot &At) { visit(At); },
        [&](const Decl &D) { declaration(D); });
  }

  /// Why not; empty if it can.
  std::string Hindrance;
  std::optional<Note> Blocker;
  std::vector<const CallExpr *> Mallocs;
  std::vector<const InitListExpr *> Lists;
  /// Code that would take padding for one more field.
  std::optional<Note> UsesAllFields;

private:
  void declaration(const Decl &D) {
    if (const auto *Outer = dyn_cast<RecordDecl>(&D);
        Outer && Outer->isCompleteDefinition())
      enclosing(*Outer);
    if (const auto *Function = dyn_cast<FunctionDecl>(&D))
      if (Function->isExplicitlyDefaulted() &&
          Function->isOverloadedOperator() &&
          Function->getOverloadedOperator() != OO_Equal &&
          embeds(Function->getParamDecl(0)->getType().getNonReferenceType(),
                 Record))
        UsesAllFields =
            noteAt(D.getLocation(), "this compares every field", AST);
    const auto *Value = dyn_cast<DeclaratorDecl>(&D);
    if (!Value || !isa<VarDecl, FieldDecl>(D))
      return;
    const QualType Type = Value->getType();
    if (hasOwnAllocator(Type))
      Hindrance = "a container has an allocator of its own";
    if (isa<DecompositionDecl>(D) &&
        Type.getNonReferenceType()->getAsRecordDecl() == &Record)
      UsesAllFields = noteAt(D.getSourceRange(), "this names every field", AST);
    if (!embeds(Type, Record))
      return;
    if (isa<ParmVarDecl>(D) && !D.isImplicit())
      Hindrance = "records are passed by value";
    if (isTooLongToSpace(Type, AST))
      Blocker = noteAt(D.getLocation(),
                       "this array would grow to a line for each element", AST);
  }

  bool hasOwnAllocator(QualType Type) const {
    const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
        Type->getAsCXXRecordDecl());
    if (!Class || !isFromLibrary(*Class) || firstArgument(Type).isNull() ||
        !embeds(firstArgument(Type), Record))
      return false;
    const TemplateArgument &Last = Class->getTemplateArgs().asArray().back();
    return !Class->isInStdNamespace() || Class->getName() == "valarray" ||
           (llvm::is_contained({"vector", "deque", "list"}, Class->getName()) &&
            standardName(Last.getAsType()) != "allocator");
  }

  void enclosing(const RecordDecl &Outer) {
    if (&Outer != &Record && Outer.getLocation() == Record.getLocation())
      Blocker = noteAt(Record.getLocation(),
                       "this template has other instantiations too", AST);
    if (!embeds(AST.getCanonicalTagType(&Outer), Record))
      return;
    if (Outer.hasAttr<PackedAttr>() || Outer.hasAttr<MaxFieldAlignmentAttr>())
      Hindrance = "'" + nameOf(Outer) + "' is packed";
  }

  void visit(const Spot &At) {
    const Stmt *S = At.Node;
    if (const auto *New = dyn_cast<CXXNewExpr>(S))
      if (embeds(New->getAllocatedType(), Record) && !New->passAlignment() &&
          (!New->getOperatorNew() || New->getNumPlacementArgs() != 0 ||
           !isFromLibrary(*New->getOperatorNew())))
        Hindrance = "records come from an allocator of the program's own";
    if (isa<CoroutineBodyStmt>(S))
      Hindrance = "a coroutine's frame is not aligned";
    if (llvm::is_contained({"stable_sort", "stable_partition", "inplace_merge"},
                           calleeName(S)))
      Hindrance = "the buffer of '" + calleeName(S).str() + "' is not aligned";
    if (const auto *List = dyn_cast<InitListExpr>(S))
      if (List->getType()->getAsRecordDecl() == &Record && !List->isGLValue())
        Lists.push_back(List);
    if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(S))
      if (embeds(Size->getTypeOfArgument().getNonReferenceType(), Record))
        sizeUse(At);
  }

  /// A size may be on its way to an allocator.
  void sizeUse(const Spot &At) {
    Spot Outer = At.wrapped();
    for (const BinaryOperator *Product = nullptr;
         (Product = dyn_cast_or_null<BinaryOperator>(Outer.parent().Node));
         Outer = Outer.parent().wrapped()) {
      if (Product->getOpcode() == BO_Div &&
          isa<UnaryExprOrTypeTraitExpr>(bare(Product->getRHS())))
        return;
      if (Product->getOpcode() != BO_Mul)
        break;
    }
    const Stmt *User = Outer.parent().Node;
    const llvm::StringRef Name = calleeName(User);
    if (Name == "malloc" && isDeclared("aligned_alloc", AST) &&
        User->getBeginLoc().isFileID())
      Mallocs.push_back(cast<CallExpr>(User));
    else if (!llvm::is_contained({"memset", "memcpy", "memmove"}, Name))
      Hindrance = Name.empty() ? "it is unclear how records are allocated"
                               : "'" + Name.str() + "' does not align memory";
  }

  const RecordDecl &Record;
  const ASTContext &AST;
};

class RecordPlan final : public Plan {
public:
  RecordPlan(const RecordDecl &Record, std::set<unsigned> Starts)
      : Plan({Subject(Record)}, "space"), Starts(std::move(Starts)),
        Exposed(Subjects.front()) {}

  void gather(const UnitContext &Unit) override {
    Exposed.gather(Unit);
    const RecordDecl *Record = recordIn(Unit);
    if (!Record)
      return;
    Syntax.meet(Unit.AST.getLangOpts());
    const Storage Kept(*Record);
    if (Hindrance.empty())
      Hindrance = Kept.Hindrance;
    if (!Blocker)
      Blocker = Kept.Blocker;
    HasMalloc |= !Kept.Mallocs.empty();
  }

  std::vector<std::string> namesToFollow() const override {
    return Exposed.namesToFollow();
  }

  std::optional<Note> settle(Fix &Draft) override {
    if (!Hindrance.empty())
      Draft.Justification += "; it is padded, not aligned, as " + Hindrance;
    else if (HasMalloc)
      Draft.Justification +=
          ", and 'aligned_alloc' takes the place of 'malloc'";
    return Blocker ? Blocker : Exposed.blocker(OnlyGrows);
  }

  bool keepsFieldAccesses() const override { return true; }

  UnitEdits edit(const UnitContext &Unit) override {
    EditList Edits(Unit.AST);
    if (const RecordDecl *Record = recordIn(Unit))
      Hindrance.empty() ? align(*Record, Edits) : pad(*Record, Edits);
    return Edits.Result;
  }

private:
  const RecordDecl *recordIn(const UnitContext &Unit) const {
    return dyn_cast_or_null<RecordDecl>(Subjects.front().in(Unit.AST));
  }

  static bool sharesDeclaration(const FieldDecl &Field,
                                const FieldDecl *Other) {
    return Other && Other->getBeginLoc() == Field.getBeginLoc();
  }

  void align(const RecordDecl &Record, EditList &Edits) const {
    const ASTContext &AST = Record.getASTContext();
    const std::vector<const FieldDecl *> Fields(Record.field_begin(),
                                                Record.field_end());
    const auto AlignField = [&](const FieldDecl &Field) {
      if (Field.isBitField() || Field.getType()->isReferenceType())
        return Edits.block(Field.getLocation(), "this cannot be aligned");
      Edits.add(
          insertBefore(Field.getBeginLoc(), Syntax.specifier() + " ", AST),
          Field.getLocation());
    };
    for (const unsigned Index : Starts)
      if (Index < Fields.size())
        AlignField(*Fields[Index]);
    const bool IsFirstAlone =
        !Fields[0]->isBitField() &&
        !sharesDeclaration(*Fields[0], Fields.size() > 1 ? Fields[1] : nullptr);
    if (Starts.empty() && !Syntax.appliesToTypes() && IsFirstAlone)
      AlignField(*Fields[0]);
    else if (Starts.empty())
      Edits.add(insertAfter(patternOf(Record).getInnerLocStart(),
                            " " + (Syntax.appliesToTypes()
                                       ? Syntax.specifier()
                                       : AlignmentSyntax::attribute()),
                            AST),
                Record.getLocation());
    for (const CallExpr *Call : Storage(Record).Mallocs) {
      const SourceLocation Name = Call->getCallee()->getEndLoc();
      Edits.add(replace(Name, "aligned_alloc", AST), Name);
      Edits.add(insertBefore(Call->getArg(0)->getBeginLoc(), "64, ", AST),
                Name);
    }
  }

  void pad(const RecordDecl &Record, EditList &Edits) const {
    const ASTContext &AST = Record.getASTContext();
    const std::vector<const FieldDecl *> Fields(Record.field_begin(),
                                                Record.field_end());
    std::set<unsigned> Gaps = Starts;
    if (Gaps.empty())
      Gaps.insert(Fields.size());
    Gaps.erase(0);
    SourceText Text(AST, Record.getLocation());
    const std::optional<Span> Body =
        Text.spanOf(patternOf(Record).getBraceRange());
    if (!Body || Record.hasFlexibleArrayMember())
      return Edits.block(Record.getLocation(), "this cannot be padded");
    for (const unsigned Gap : Gaps) {
      const FieldDecl &Before = *Fields[Gap - 1];
      if (sharesDeclaration(Before,
                            Gap < Fields.size() ? Fields[Gap] : nullptr))
        return Edits.block(Before.getLocation(),
                           "padding cannot come between fields that are "
                           "declared together");
      padAfter(Before, Text.freshName("padding", *Body), Text, Edits);
    }
    const Storage Kept(Record);
    if (Kept.UsesAllFields)
      Edits.Result.Blocker = Kept.UsesAllFields;
    for (const InitListExpr *List : Kept.Lists)
      initialisePadding(*List, Gaps, Fields.size(), AST, Edits);
  }

  static void padAfter(const FieldDecl &Field, llvm::StringRef Name,
                       const SourceText &Text, EditList &Edits) {
    const std::optional<Span> Own = Text.spanOf(Field.getSourceRange());
    const size_t Semicolon =
        Own ? Text[{Own->End, UINT_MAX}].find(';') : llvm::StringRef::npos;
    if (Semicolon == llvm::StringRef::npos)
      return Edits.add(std::nullopt, Field.getLocation());
    std::string Code = paddingField(Name, CacheLineBytes, Text);
    if (Field.getAccess() == AS_private)
      Code = "__attribute__((unused)) " + Code;
    const unsigned End = Text.commentAfter(Own->End + Semicolon + 1).End;
    // More may follow on this line, such as the closing brace.
    const bool EndsLine =
        Text[{End, UINT_MAX}].ltrim(" \t\r").starts_with("\n");
    Edits.add(Text.replace({End, End},
                           EndsLine ? Text.placed("\n" + Code, Own->Begin)
                                    : " " + Code.substr(0, Code.find(';') + 1)),
              Field.getLocation());
  }

  /// A list that gives the fields by position has to skip the padding.
  static void initialisePadding(const InitListExpr &List,
                                const std::set<unsigned> &Gaps, size_t Fields,
                                const ASTContext &AST, EditList &Edits) {
    const InitListExpr &Written =
        List.getSyntacticForm() ? *List.getSyntacticForm() : List;
    const size_t Count = Written.getNumInits();
    if (List.isTransparent() || (List.isExplicit() && Count == 0) ||
        Written.isIdiomaticZeroInitializer(AST.getLangOpts()) ||
        (Count != 0 && !AST.getLangOpts().CPlusPlus &&
         llvm::all_of(Written.inits(), llvm::IsaPred<DesignatedInitExpr>)))
      return;
    const bool IsPlain =
        List.isExplicit() && Count <= Fields && List.getNumInits() <= Fields &&
        llvm::none_of(Written.inits(), llvm::IsaPred<DesignatedInitExpr>) &&
        llvm::none_of(List.inits(), [](const Expr *Part) {
          const auto *Inner = dyn_cast_or_null<InitListExpr>(Part);
          return Inner && !Inner->isExplicit();
        });
    if (!IsPlain)
      return Edits.block(List.getSourceRange(),
                         "this initialiser depends on the order of the fields");
    for (const unsigned Gap : Gaps)
      if (Gap <= Count)
        Edits.add(insertAfter(Written.getInit(Gap - 1)->getSourceRange(),
                              AST.getLangOpts().CPlusPlus ? ", {}" : ", {0}",
                              AST),
                  List.getSourceRange());
  }

  /// Indices of fields. One past the last stands for what follows the record.
  const std::set<unsigned> Starts;
  Exposure Exposed;
  AlignmentSyntax Syntax;
  std::string Hindrance;
  std::optional<Note> Blocker;
  bool HasMalloc = false;
};

} // namespace

Fix spaceRecord(const RecordDecl &Record,
                llvm::ArrayRef<llvm::SmallVector<const FieldDecl *>> Groups) {
  std::set<unsigned> Starts;
  std::vector<std::string> Names;
  for (const auto &Group : Groups) {
    const auto Holds = [&](unsigned Index) {
      return llvm::any_of(Group, [&](const FieldDecl *Field) {
        return Field->getFieldIndex() == Index;
      });
    };
    for (const FieldDecl *Field : Group) {
      const unsigned Index = Field->getFieldIndex();
      if (!Holds(Index - 1))
        Starts.insert(Index);
      if (!Holds(Index + 1))
        Starts.insert(Index + 1);
      if (const std::string Name = "'" + nameOf(*Field) + "'";
          !llvm::is_contained(Names, Name))
        Names.push_back(Name);
    }
  }
  std::ranges::sort(Names);
  return {.Title = Groups.empty()
                       ? "give each '" + nameOf(Record) + "' its own cache line"
                       : "keep " + listOf(Names) + " apart from the rest of '" +
                             nameOf(Record) + "'",
          .Justification =
              "nothing depends on the layout of '" + nameOf(Record) + "'",
          .Pending = std::make_shared<RecordPlan>(Record, std::move(Starts))};
}

} // namespace tma::analysis::sharing
