// This finds what one unit does with the record: the seeds that Seeds.h
// follows, and the uses that speak for themselves.
#include "rules/analysis/layout/Exposure.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/layout/FlowBuilder.h"
#include "rules/analysis/layout/Lines.h"
#include "rules/analysis/layout/Seeds.h"

#include "llvm/Support/Regex.h"

using namespace clang;

namespace tma::analysis {
namespace {

constexpr llvm::StringLiteral PlainAllocator = "plain-allocator";
constexpr llvm::StringLiteral TaggedUnion = "tagged-union";

struct Findings {
  FlowGraph Graph;
  std::vector<Seed> Seeds;
  std::vector<Objection> Objections;
  /// The functions and variables that other units could share the type by.
  struct Symbol {
    std::string Name;
    std::optional<Note> Use;
    bool IsDefined = false;
    bool SeesType = false;
    std::optional<Note> SeesTwin;
  };
  std::map<std::string, Symbol> Symbols;
  bool IsBaseClass = false;
};

/// The record in one unit, even if that has no definition of it.
class RecordSearch : public UserCodeVisitor {
public:
  RecordSearch(const ASTContext &AST, const Subject &Wanted)
      : UserCodeVisitor(AST), Wanted(Wanted) {
    TraverseAST(AST);
  }

  const RecordDecl *Found = nullptr;

  bool VisitRecordDecl(const RecordDecl *D) override {
    if (!D->isImplicit() && nameOf(*D) == Wanted.Name &&
        keyOf(*D) == Wanted.Key)
      Found = D->getDefinitionOrSelf();
    return !Found;
  }

private:
  const Subject &Wanted;
};

class Inspector : public FlowBuilder {
public:
  Inspector(const ASTContext &AST, const Subject &About, Findings &Out)
      : FlowBuilder(AST, Out.Graph), About(About), Out(Out),
        Record(RecordSearch(AST, About).Found) {
    if (Record && Record->isCompleteDefinition() &&
        positionOf(Record->getLocation(), SM) != About.Where)
      Twin = std::exchange(Record, nullptr);
  }

  bool VisitRecordDecl(const RecordDecl *D) override {
    if (!D->isCompleteDefinition() || D->isTemplated())
      return true;
    if (const auto *Class = dyn_cast<CXXRecordDecl>(D))
      for (const CXXBaseSpecifier &Base : Class->bases())
        Out.IsBaseClass |= holds(Base.getType());
    if (D->isUnion() && !llvm::hasSingleElement(D->fields()))
      inspectUnion(*D);
    if (holds(AST.getCanonicalTagType(D)) &&
        (D->hasAttr<PackedAttr>() || D->hasAttr<MaxFieldAlignmentAttr>()))
      object(D->getLocation(), "'" + nameOf(*D) +
                                   "' is packed, so its layout is meant to "
                                   "match something");
    return true;
  }

  bool VisitValueDecl(const ValueDecl *D) override {
    if (D->hasAttr<SectionAttr>() && holds(D->getType()))
      object(D->getLocation(), name() + " is put into a section of its own");
    const auto *Var = dyn_cast<VarDecl>(D);
    const auto *Callee = dyn_cast<FunctionDecl>(D);
    if ((Var && Var->isThisDeclarationADefinition()) ||
        (Callee && Callee->isThisDeclarationADefinition()))
      if (Findings::Symbol *Shared = symbolFor(*D))
        Shared->IsDefined = true;
    return true;
  }

  bool VisitDeclRefExpr(const DeclRefExpr *E) override {
    return refer(*E->getDecl(), *E);
  }
  bool VisitMemberExpr(const MemberExpr *E) override {
    return refer(*E->getMemberDecl(), *E);
  }
  bool VisitCXXConstructExpr(const CXXConstructExpr *E) override {
    return refer(*E->getConstructor(), *E);
  }

  bool VisitOffsetOfExpr(const OffsetOfExpr *E) override {
    if (holds(E->getTypeSourceInfo()->getType()))
      object(E->getSourceRange(),
             "offsetof depends on the layout of " + name());
    return true;
  }

  bool VisitVAArgExpr(const VAArgExpr *E) override {
    if (sees(E->getType()))
      object(E->getSourceRange(), name() + " comes out of a va_list");
    return true;
  }

  bool VisitGCCAsmStmt(const GCCAsmStmt *S) override {
    for (const Stmt *Operand : S->children())
      if (!S->getAsmString().empty() && sees(cast<Expr>(Operand)->getType()))
        object(Operand->getSourceRange(), "assembly code uses " + name());
    return true;
  }

  /// Memory for something else must not be sized by the record.
  bool VisitCastExpr(const CastExpr *E) override {
    const QualType Pointee = E->getType()->getPointeeType();
    if (E->getCastKind() == CK_BitCast && !Pointee.isNull() &&
        !Pointee->isVoidType() && !holds(Pointee) &&
        isa<CallExpr>(beforeCasts(*E)) && isSizedByRecord(*E))
      object(E->getSourceRange(),
             "the size of " + name() + " sizes memory for another type",
             Objection::IfResized);
    return true;
  }

private:
  std::string name() const { return "'" + About.Name + "'"; }

  void object(SourceRange Where, const llvm::Twine &Why,
              Objection::Kind When = Objection::Always) {
    Out.Objections.push_back({When, noteAt(Where, Why.str(), AST)});
  }

  bool isRecord(const RecordDecl &D) const {
    return Record && (declaresSameEntity(&D, Record) ||
                      declaresSameEntity(&patternOf(D), Record));
  }

  /// Whether an object of the type has the record in it.
  bool holds(QualType Type) {
    if (const auto *Atomic = Type->getAs<AtomicType>())
      Type = Atomic->getValueType();
    const RecordDecl *D = Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
    if (!D || !Record || isRecord(*D) || !D->isCompleteDefinition())
      return D && isRecord(*D);
    if (const auto Known = Holders.find(D); Known != Holders.end())
      return Known->second;
    const auto Holds = [&](const auto &Part) { return holds(Part.getType()); };
    const auto *Class = dyn_cast<CXXRecordDecl>(D);
    const bool Result =
        llvm::any_of(llvm::make_pointee_range(D->fields()), Holds) ||
        (Class && llvm::any_of(Class->bases(), Holds));
    return Holders[D] = Result;
  }

  /// The same, behind any number of pointers.
  bool sees(QualType Type) {
    Type = AST.getBaseElementType(Type);
    return holds(Type) ||
           (!Type->getPointeeType().isNull() && sees(Type->getPointeeType()));
  }

  void inspectUnion(const RecordDecl &Union) {
    for (const FieldDecl *Field : Union.fields()) {
      const auto PointsElsewhere = [&](const FieldDecl *Other) {
        return Other->getType()->isPointerType() &&
               keyOfPointee(Other->getType()) != keyOfPointee(Field->getType());
      };
      if (holds(Field->getType())) {
        object(Field->getLocation(),
               "a union overlays " + name() + " with other types");
      } else if (sees(Field->getType()) &&
                 llvm::any_of(Union.fields(), PointsElsewhere)) {
        object(Field->getLocation(),
               "a union may turn a pointer to " + name() + " into another");
        Out.Objections.back().Excuse = TaggedUnion;
      }
    }
  }

  Findings::Symbol *symbolFor(const ValueDecl &D) {
    if (!isa<VarDecl, FunctionDecl>(D) || !D.isExternallyVisible() ||
        D.isImplicit() || D.isTemplated())
      return nullptr;
    const auto [Entry, IsNew] = Shared.try_emplace(D.getCanonicalDecl());
    const RecordDecl *Seen = Record ? Record : Twin;
    const auto *Method = dyn_cast<CXXMethodDecl>(&D);
    if (!IsNew || !Seen ||
        !(reaches(D.getType(), *Seen) ||
          (Method &&
           reaches(AST.getCanonicalTagType(Method->getParent()), *Seen))))
      return Entry->second;
    Findings::Symbol &Symbol = Out.Symbols[keyOf(D)];
    Symbol.Name = Method || !D.getIdentifier() ? About.Name : nameOf(D);
    Symbol.SeesType |= Record != nullptr;
    if (Twin)
      Symbol.SeesTwin = noteAt(Twin->getLocation(),
                               name() + " is defined here too, and '" +
                                   nameOf(D) + "' passes it between the two",
                               AST);
    return Entry->second = &Symbol;
  }

  bool refer(const ValueDecl &D, const Expr &At) {
    const auto *Callee = dyn_cast<FunctionDecl>(&D);
    if (SM.isInSystemHeader(D.getLocation())) {
      if (Record && looksInside(D))
        object(At.getSourceRange(),
               "'" + nameOf(D) + "' may look at the bytes of " + name());
      return true;
    }
    const bool NeedsDefinition =
        Callee ? !Callee->isDefined() && !Callee->isPureVirtual() &&
                     !Callee->isTemplateInstantiation()
               : isa<VarDecl>(D) && !cast<VarDecl>(D).getDefinition();
    if (Findings::Symbol *Symbol = symbolFor(D);
        Symbol && !Symbol->Use && NeedsDefinition && Record)
      Symbol->Use = noteAt(At.getSourceRange(),
                           "'" + nameOf(D) + "' can see " + name() +
                               ", and is defined outside the project",
                           AST);
    return true;
  }

  /// The standard library is blind to layouts, but for a few of its parts.
  bool looksInside(const ValueDecl &D) {
    const auto *Class = dyn_cast<RecordDecl>(D.getDeclContext());
    const auto *Variable = dyn_cast<VarTemplateSpecializationDecl>(&D);
    const std::string Name = D.getQualifiedNameAsString();
    static const llvm::Regex Blind("^(std|__gnu_cxx)::");
    static const llvm::Regex Prying(
        "^std::(bit_cast|as_(writable_)?bytes|start_lifetime|has_unique_object|"
        "is_layout_compatible|is_pointer_interconvertible|"
        "reinterpret_pointer_cast|static_pointer_cast<void|span<.*::size_"
        "bytes)");
    if (Blind.match(Name) && !Prying.match(Name))
      return Class && Class->getName().contains("atomic") &&
             holds(AST.getCanonicalTagType(Class));
    const auto IsSeen = [&](const TemplateArgument &Each) {
      return Each.getKind() == TemplateArgument::Type &&
             holds(Each.getAsType());
    };
    return reaches(D.getType(), *Record) ||
           (Class && reaches(AST.getCanonicalTagType(Class), *Record)) ||
           (Variable &&
            llvm::any_of(Variable->getTemplateArgs().asArray(), IsSeen));
  }

  bool isSizedByRecord(const Expr &E, unsigned Depth = 0) {
    bool Found = false;
    forEachStmt(&E, [&](const Stmt *S) {
      const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(S);
      const VarDecl *Var =
          isa<DeclRefExpr>(S) ? variableOf(cast<Expr>(S)) : nullptr;
      Found |= Size && holds(Size->getTypeOfArgument());
      Found |= Var && Var->hasInit() && Depth < 2 &&
               (Var->getType()->isIntegerType() ||
                Var->getType()->isVoidPointerType()) &&
               isSizedByRecord(*Var->getInit(), Depth + 1);
    });
    return Found;
  }

  void seedPointer(Seed::Kind What, FlowId Value, QualType Pointee,
                   const Expr &At) {
    if (sees(Pointee))
      Out.Seeds.push_back({.What = What,
                           .Node = Value,
                           .Name = name(),
                           .Type = keyOfPointee(Pointee),
                           .IsIndirect = !holds(Pointee),
                           .Where = noteAt(At.getSourceRange(), "", AST)});
    else if (Twin && What == Seed::Restored && mentions(Pointee, *Twin))
      Graph[Value].Uses.push_back(
          {.What = FlowUse::Cast,
           .Type = "twin",
           .Where = noteAt(At.getSourceRange(),
                           "taken for another definition of it", AST)});
    else if (Record && Pointee->isFunctionType() && mentions(Pointee, *Record))
      object(At.getSourceRange(), "a function on " + name() + " is cast");
  }

  void erased(FlowId Value, QualType Pointee, const Expr &At) override {
    seedPointer(Seed::Erased, Value, Pointee, At);
  }

  void restored(FlowId Value, QualType Pointee, const Expr &From,
                const Expr &At) override {
    seedPointer(Seed::Restored, Value, Pointee, At);
    const auto *Call = dyn_cast<CallExpr>(&beforeCasts(From));
    if (holds(Pointee) && Call && Call->getNumArgs() > 0 &&
        Call->getArg(0)->getType()->isIntegerType() &&
        !isSizedByRecord(*Call) && Call->getDirectCallee() &&
        llvm::StringRef(nameOf(*Call->getDirectCallee())).contains("alloc"))
      object(At.getSourceRange(),
             "the memory for " + name() + " is not sized with sizeof",
             Objection::IfGrown);
  }

  /// Whether an object of type \p Outer starts with one of type \p Inner.
  /// \p Passed gets the record's own first field, if that is on the way.
  bool startsWith(QualType Outer, QualType Inner, const FieldDecl *&Passed) {
    if (keyOfPointee(Outer) == keyOfPointee(Inner))
      return true;
    const RecordDecl *D = Outer->getBaseElementTypeUnsafe()->getAsRecordDecl();
    if (!D || !D->isCompleteDefinition() || D->field_empty() ||
        bytesOf(**D->field_begin()).Offset != 0)
      return false;
    if (isRecord(*D))
      Passed = *D->field_begin();
    return startsWith(D->field_begin()->getType(), Inner, Passed);
  }

  void punned(FlowId Value, QualType From, QualType To,
              const Expr &At) override {
    const auto IsAffected = [&](QualType Type) {
      return sees(Type) ||
             (Record && Type->isFunctionType() && mentions(Type, *Record));
    };
    if (!IsAffected(From) && !IsAffected(To))
      return;
    const auto Spell = [&](QualType Type) {
      return "'" + Type.getAsString(AST.getPrintingPolicy()) + "'";
    };
    const std::string Why = "a " + Spell(From) + " is taken for a " + Spell(To);
    // This is how C derives one struct from another.
    const FieldDecl *First = nullptr;
    const bool Narrows = startsWith(From, To, First);
    if (!Narrows)
      First = nullptr;
    if (!Narrows && !(From->isRecordType() && startsWith(To, From, First)))
      return object(At.getSourceRange(), Why);
    if (First)
      object(At.getSourceRange(), Why, Objection::IfFirstMoves);
    if (Narrows && !To->isIncompleteType())
      Out.Seeds.push_back(
          {.What = Seed::FieldAddress,
           .Node = Value,
           .Name = "the first field of " + name(),
           .Type = keyOfPointee(From),
           .FieldBytes = uint64_t(AST.getTypeSizeInChars(To).getQuantity())});
  }

  Flows sizeOf(const UnaryExprOrTypeTraitExpr &Size) override {
    if (!holds(Size.getTypeOfArgument()))
      return {};
    Out.Seeds.push_back({Seed::Size, Graph.add(), name()});
    return {Out.Seeds.back().Node};
  }

  static bool isAlone(const FieldDecl &Field) {
    return !Field.getType()->isArithmeticType() &&
           llvm::count_if(Field.getParent()->fields(), [&](const auto *Other) {
             return keyOfPointee(Other->getType()) ==
                    keyOfPointee(Field.getType());
           }) == 1;
  }

  Flows addressOf(const FieldDecl &Field, const Expr &) override {
    if (!isRecord(*Field.getParent()))
      return {};
    const auto [Entry, IsNew] = FieldNodes.try_emplace(&Field);
    if (IsNew)
      Out.Seeds.push_back(
          {.What = Seed::FieldAddress,
           .Node = Entry->second = Graph.add(),
           .Name = "'" + About.Name + "::" + nameOf(Field) + "'",
           .Type = Field.getFieldIndex() == 0 ? keyOf(*Field.getParent()) : "",
           .FieldBytes = bytesOf(Field).Bytes,
           .IsArray = Field.getType()->isArrayType(),
           .IsAlone = isAlone(Field)});
    return {Entry->second};
  }

  const Subject &About;
  Findings &Out;
  /// The record, or else another definition with its name. Both may be null.
  const RecordDecl *Record = nullptr, *Twin = nullptr;
  llvm::DenseMap<const RecordDecl *, bool> Holders;
  llvm::DenseMap<const Decl *, Findings::Symbol *> Shared;
  llvm::DenseMap<const FieldDecl *, FlowId> FieldNodes;
};

} // namespace

struct Exposure::Facts : Findings {
  explicit Facts(const Subject &Record) : Record(Record) {}
  Subject Record;
};

Exposure::Exposure(const Subject &Record)
    : Known(std::make_unique<Facts>(Record)) {}
Exposure::~Exposure() = default;

void Exposure::gather(const UnitContext &Unit) {
  Inspector(Unit.AST, Known->Record, *Known).TraverseAST(Unit.AST);
}

std::vector<std::string> Exposure::namesToFollow() const {
  std::set<std::string> Names;
  for (const bool TrustsAllocators : {false, true})
    Names.merge(
        followSeeds(Known->Graph, Known->Seeds, TrustsAllocators).Names);
  for (const Findings::Symbol &Each : llvm::make_second_range(Known->Symbols))
    if (Each.Use && !Each.IsDefined)
      Names.insert(Each.Name);
  Names.erase("");
  return {Names.begin(), Names.end()};
}

std::optional<Note> Exposure::blocker(LayoutChange Change,
                                      std::vector<std::string> *Assumed) const {
  // A derived class may put its fields into the padding at the end.
  const bool Resizes = Change.Grows || Change.Shrinks || Known->IsBaseClass;
  const std::array Applies{true, Resizes, Change.Grows, Change.MovesFirstField};
  const auto FirstOf =
      [&](llvm::ArrayRef<Objection> All) -> std::optional<Note> {
    for (const Objection &Each : All) {
      if (Applies.at(Each.When) && (!Assumed || Each.Excuse.empty()))
        return Each.Why;
      if (Applies.at(Each.When) && !llvm::is_contained(*Assumed, Each.Excuse))
        Assumed->push_back(Each.Excuse.str());
    }
    return std::nullopt;
  };
  const auto FirstFlow = [&](bool TrustsAllocators) {
    return FirstOf(
        followSeeds(Known->Graph, Known->Seeds, TrustsAllocators).Objections);
  };
  if (std::optional<Note> Plain = FirstOf(Known->Objections))
    return Plain;
  if (std::optional<Note> Strict = FirstFlow(false)) {
    if (!Assumed)
      return Strict;
    if (std::optional<Note> Trusting = FirstFlow(true))
      return Trusting;
    Assumed->push_back(PlainAllocator.str());
  }
  for (const Findings::Symbol &Each : llvm::make_second_range(Known->Symbols)) {
    if (Each.SeesType && Each.SeesTwin)
      return Each.SeesTwin;
    if (Each.Use && !Each.IsDefined)
      return Each.Use;
  }
  return std::nullopt;
}

} // namespace tma::analysis
