// A program that only names fields cannot tell where they are. It can once it
// sees a record as something else, so this follows four things through the
// whole program, and each must come to a harmless end:
//
//   a pointer that loses its type   may be freed, or get the same type back
//   a pointer that gets the type    must be fresh memory, or have had it before
//   sizeof                          may size an allocation or a whole copy
//   the address of a field          may reach that field and no further
//
// "The type" includes those that hold it by value, whose layout changes too.
#include "rules/analysis/layout/Exposure.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/layout/FlowBuilder.h"
#include "rules/analysis/layout/Lines.h"

#include "llvm/Support/Regex.h"

#include <set>

using namespace clang;

namespace tma::analysis {
namespace {

using State = FlowGraph::State;
using Direction = FlowGraph::Direction;

/// Where a value that is to be followed starts.
struct Seed {
  enum Kind { Erased, Restored, Size, FieldAddress };
  Kind What;
  FlowId Node;
  /// What the blocker calls it.
  std::string Name;
  /// keyOfPointee() of the pointer; for a first field, of its record.
  std::string Type;
  /// It points to pointers to the records, so its bytes tell nothing.
  bool IsIndirect = false;
  uint64_t FieldBytes = 0;
  bool IsArray = false;
  Note Where;
};

/// A blocker that holds only for some changes.
struct Objection {
  enum Kind { Always, IfResized, IfGrown, IfFirstMoves };
  Kind When;
  Note Why;
};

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
    if (!D->isImplicit() && nameOf(*D) == Wanted.Name && keyOf(*D) == Wanted.Key)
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
    for (const FieldDecl *Field : D->fields())
      if (D->isUnion() &&
          !llvm::hasSingleElement(D->fields()) && sees(Field->getType()) &&
          (holds(Field->getType()) || pointsElsewhere(*D, *Field)))
        object(Field->getLocation(), "a union overlays " + name() +
                                         " with other types");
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
      object(E->getSourceRange(), "offsetof depends on the layout of " + name());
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

  /// A tagged union of pointers to records is common, and reads what it wrote.
  /// With a pointer to bytes or numbers in it, it is there to convert.
  static bool pointsElsewhere(const RecordDecl &Union, const FieldDecl &Field) {
    return llvm::any_of(Union.fields(), [&](const FieldDecl *Other) {
      return Other->getType()->isPointerType() &&
             keyOfPointee(Other->getType()) != keyOfPointee(Field.getType());
    });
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
      Symbol.SeesTwin =
          noteAt(Twin->getLocation(),
                 name() + " is defined here too, and '" + nameOf(D) +
                     "' passes it between the two",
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
        "reinterpret_pointer_cast|static_pointer_cast<void|span<.*::size_bytes)");
    if (Blind.match(Name) && !Prying.match(Name))
      return Class && Class->getName().contains("atomic") &&
             holds(AST.getCanonicalTagType(Class));
    const auto IsSeen = [&](const TemplateArgument &Each) {
      return Each.getKind() == TemplateArgument::Type && holds(Each.getAsType());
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
        Call->getArg(0)->getType()->isIntegerType() && !isSizedByRecord(*Call) &&
        Call->getDirectCallee() &&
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

  Flows addressOf(const FieldDecl &Field, const Expr &) override {
    if (!isRecord(*Field.getParent()))
      return {};
    const auto [Entry, IsNew] = FieldNodes.try_emplace(&Field);
    if (IsNew)
      Out.Seeds.push_back({.What = Seed::FieldAddress,
                           .Node = Entry->second = Graph.add(),
                           .Name = "'" + About.Name + "::" + nameOf(Field) + "'",
                           .Type = Field.getFieldIndex() == 0
                                       ? keyOf(*Field.getParent())
                                       : "",
                           .FieldBytes = bytesOf(Field).Bytes,
                           .IsArray = Field.getType()->isArrayType()});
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

/// Follows the seeds through the graph.
class Judge {
public:
  explicit Judge(const Findings &Known) : Graph(Known.Graph) {
    for (const Seed &Each : Known.Seeds)
      follow(Each);
  }

  std::vector<Objection> Objections;
  std::set<std::string> Names;

private:
  static bool keepsType(const State &, const FlowEdge &Edge) {
    return Edge.What != FlowEdge::Retype;
  }

  void object(Note Where, const std::string &Prefix,
              Objection::Kind When = Objection::Always) {
    Where.Message = Prefix + Where.Message;
    Objections.push_back({When, std::move(Where)});
  }

  void follow(const Seed &S) {
    std::vector<State> Starts{{S.Node, {}}};
    if (S.What == Seed::Restored)
      Starts = sourcesOf(S);
    const bool IsField = S.What == Seed::FieldAddress;
    const std::string Subject =
        S.What == Seed::Size       ? "the size of " + S.Name + " is "
        : S.What == Seed::Restored ? "the memory of a " + S.Name + " is "
        : IsField                  ? "the address of " + S.Name + " is "
                                   : "a pointer to " + S.Name + " is ";
    const auto When =
        S.What == Seed::Size ? Objection::IfResized : Objection::Always;
    for (const State &At :
         Graph.reach(std::move(Starts), Direction::Forward,
                     [&](const State &From, const FlowEdge &Edge) {
                       // An array is there to be indexed and passed on.
                       if (S.IsArray)
                         return From.second.empty() && Edge.Call == 0 &&
                                Edge.What != FlowEdge::Step &&
                                !Graph[Edge.Other].IsShared;
                       return IsField || keepsType(From, Edge);
                     })) {
      const FlowNode &Node = Graph[At.first];
      Names.insert(Node.Name);
      if (Node.Undefined && !(IsField && !Node.Out.empty()))
        object({Node.Undefined->Where, Node.Undefined->Length,
                "passed to " + Node.Undefined->Message +
                    ", which is outside the project"},
               Subject, When);
      for (const FlowUse &Use : Node.Uses)
        if (reveals(S, Use))
          return object(Use.Where, Subject, When);
    }
  }

  /// Where an untyped pointer that gets the type has been.
  std::vector<State> sourcesOf(const Seed &S) {
    const std::string Subject = "the memory of a " + S.Name + " comes from ";
    std::vector<State> Sources = Graph.reach(
        {{S.Node, {}}}, Direction::Backward,
        [&](const State &At, const FlowEdge &Edge) {
          // Only an allocator may carve a record out of bytes.
          if (Edge.What == FlowEdge::Step && At.second.empty() && !S.IsIndirect)
            object(S.Where, Subject + "pointer arithmetic on bytes");
          return keepsType(At, Edge);
        });
    for (const State &At : Sources) {
      const FlowNode &Node = Graph[At.first];
      if (Node.Origin && Node.Origin->Type != S.Type)
        object(Node.Origin->Where, Subject);
      else if (Node.Undefined)
        object(*Node.Undefined, Subject + "outside the project, by ");
    }
    return Sources;
  }

  static bool reveals(const Seed &S, const FlowUse &Use) {
    const bool IsOtherType = Use.What == FlowUse::Cast && Use.Type != S.Type;
    const bool HasExtent =
        Use.What == FlowUse::Cast || Use.What == FlowUse::Extent;
    switch (S.What) {
    case Seed::Size:
      return true;
    case Seed::FieldAddress:
      if (Use.What == FlowUse::Cast && !IsOtherType)
        return false;
      if (S.IsArray)
        return HasExtent && S.FieldBytes > 1 && Use.Bytes > S.FieldBytes;
      return HasExtent ? Use.Bytes == 0 || Use.Bytes > S.FieldBytes
                       : Use.What != FlowUse::Access &&
                             Use.What != FlowUse::Handover;
    case Seed::Restored:
      if (Use.What == FlowUse::Arithmetic || Use.What == FlowUse::Fill)
        return false;
      [[fallthrough]];
    case Seed::Erased:
      return IsOtherType || (Use.What != FlowUse::Cast && !S.IsIndirect);
    }
    return true;
  }

  const FlowGraph &Graph;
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
  std::set<std::string> Names = Judge(*Known).Names;
  for (const Findings::Symbol &Each : llvm::make_second_range(Known->Symbols))
    if (Each.Use && !Each.IsDefined)
      Names.insert(Each.Name);
  Names.erase("");
  return {Names.begin(), Names.end()};
}

std::optional<Note> Exposure::blocker(LayoutChange Change) const {
  std::vector<Objection> All = Known->Objections;
  llvm::append_range(All, Judge(*Known).Objections);
  // A derived class may put its fields into the padding at the end.
  const bool Resizes = Change.Grows || Change.Shrinks || Known->IsBaseClass;
  const std::array Applies{true, Resizes, Change.Grows, Change.MovesFirstField};
  for (const Objection &Each : All)
    if (Applies.at(Each.When))
      return Each.Why;
  for (const Findings::Symbol &Each : llvm::make_second_range(Known->Symbols)) {
    if (Each.SeesType && Each.SeesTwin)
      return Each.SeesTwin;
    if (Each.Use && !Each.IsDefined)
      return Each.Use;
  }
  return std::nullopt;
}

} // namespace tma::analysis
