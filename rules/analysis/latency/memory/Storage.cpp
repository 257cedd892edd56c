#include "rules/analysis/latency/memory/Storage.h"

#include "rules/analysis/arrays/values/Visits.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;
using namespace tma::arrays;
using tma::analysis::containerName;

namespace tma::latency {
namespace {

bool isAllocation(const Expr *E) {
  if (const auto *New = dyn_cast<CXXNewExpr>(E))
    return New->getOperatorNew() &&
           New->getOperatorNew()->isReplaceableGlobalAllocationFunction();
  return Call::of(E).value_or(Call{}).is(
      {"malloc", "calloc", "realloc", "aligned_alloc", "memalign", "mmap",
       "posix_memalign", "make_unique", "make_unique_for_overwrite",
       "make_shared"});
}

/// Whether a container's elements may pass to another.
bool isGivenAway(const Entity &Holder, const Program &Code) {
  return llvm::any_of(mentionsOf(Holder, Code), [&](const Expr *Mention) {
    const Use Each = useOf(Mention, Code);
    const auto *Taker = Each.Target ? &Each.Target->decl() : nullptr;
    return Call::of(Each.By).value_or(Call{}).is({"swap", "exchange"}) ||
           (Taker && ownsElements(bare(Each.Whole)->getType()) &&
            !Taker->getType()->isLValueReferenceType());
  });
}

} // namespace

bool ownsElements(QualType Type) {
  const llvm::StringRef Name = containerName(Type);
  return llvm::is_contained({"basic_string", "deque", "valarray"}, Name) ||
         (Name == "vector" && !elementTypeOf(Type)->isBooleanType());
}

bool isContiguousIterator(QualType Type) {
  const RecordDecl *Record = Type->getAsRecordDecl();
  return Record && llvm::is_contained({"__normal_iterator", "__wrap_iter"},
                                      Record->getName());
}

QualType pointeeOf(QualType Type) {
  if (Type->isPointerType() || Type->isArrayType())
    return {Type->getPointeeOrArrayElementType(), 0};
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type->getAsCXXRecordDecl());
  if (!Class || !(isContiguousIterator(Type) || ownsElements(Type) ||
                  llvm::is_contained({"array", "span", "basic_string_view",
                                      "unique_ptr", "shared_ptr"},
                                     containerName(Type))))
    return {};
  const QualType First = Class->getTemplateArgs()[0].getAsType();
  return isContiguousIterator(Type) ||
                 (First->isArrayType() && Class->getName().ends_with("_ptr"))
             ? pointeeOf(First)
             : First;
}

Subject anchorOf(const Site &Hot) {
  for (const DeclRefExpr *Use : analysis::usesIn(Hot.Node))
    if (analysis::isWithin(Use->getDecl()->getLocation(), Hot.Node,
                           Hot.Function->getASTContext().getSourceManager()))
      return Subject(*Use->getDecl());
  return Subject(*Hot.Function);
}

/// Works from the access outwards, filling in a cell as it goes.
class Storage::Search {
public:
  explicit Search(Storage &Memory) : Memory(Memory), Code(Memory.Code) {}

  Cells Found;

  void lvalue(const Expr *E, Cell C) {
    E = bare(E);
    if (const auto *Member = dyn_cast<MemberExpr>(E))
      if (const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
          Field && !Field->getType()->isReferenceType()) {
        C.Field = C.Field || C.Type.isNull() ? C.Field : Field;
        C.Outer =
            Field->getASTContext().getCanonicalTagType(Field->getParent());
        return Member->isArrow() ? pointer(Member->getBase(), C)
                                 : lvalue(Member->getBase(), C);
      }
    const auto *Name = dyn_cast<DeclRefExpr>(E);
    if (const auto *Part =
            Name ? dyn_cast<BindingDecl>(Name->getDecl()) : nullptr)
      return variable(Code.entity(Part->getDecomposedDecl()), E, C);
    if (const Entity *Named = Code.named(E))
      return variable(*Named, E, C);
    const std::optional<Call> Made = Call::of(E);
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
      return pointer(Element->getBase(), C);
    if (const auto *Unary = dyn_cast<UnaryOperator>(E))
      return Unary->getOpcode() == UO_Deref ? pointer(Unary->getSubExpr(), C)
                                            : lvalue(Unary->getSubExpr(), C);
    if (Made && Made->Object && Made->is({"[]", "at", "*", "front", "back"}))
      return elements(Made->Object, C);
    if (Made && Made->is({"move", "forward", "as_const"}) &&
        Made->written() == 1)
      return lvalue(Made->Arguments.front(), C);
    if (Made && E->isGLValue() && Code.definitionOf(E))
      return reference(Code.entity(Made->Callee), C);
    // A temporary is nowhere that matters.
    if (E->isGLValue() || isa<MemberExpr>(E))
      Found.push_back(C);
  }

  /// \p E is a container, or else something that points.
  void elements(const Expr *E, Cell C) {
    const QualType Type = E->getType();
    if (Type->isArrayType() || containerName(Type) == "array")
      return lvalue(E, C);
    if (!ownsElements(Type))
      return pointer(E, C);
    C.Kind = Cell::Owned;
    C.From = E;
    C.Outer = pointeeOf(Type);
    const Cells Owners = C.IsBehindPointer ? Memory.of(E) : Cells();
    if (llvm::any_of(Owners, [&](const Cell &Owner) {
          const Entity *Holder =
              Owner.Field ? &Code.entity(Owner.Field) : Owner.Holder;
          return !Holder || isGivenAway(*Holder, Code);
        }))
      Found.push_back(vague(C));
    Found.push_back(C);
  }

private:
  static Cell vague(const Cell &C) { return {C.Type, C.Field, C.Outer}; }

  void variable(const Entity &Var, const Expr *Mention, Cell C) {
    if (!Var.decl().getType()->isReferenceType()) {
      C.Kind = Cell::Variable;
      C.Holder = &Var;
      C.Outer = Var.decl().getType();
      return Found.push_back(C);
    }
    for (const Stmt *S = Mention; S; S = Code.parentOf(S))
      if (const auto *Loop = dyn_cast<CXXForRangeStmt>(S);
          Loop && Loop->getLoopVariable() == &Var.decl())
        return elements(Loop->getRangeInit(), C);
    reference(Var, C);
  }

  /// False if it has been followed before.
  bool enter(const Entity &Holder, Cell &C) {
    constexpr size_t MaxHolders = 24, MaxCells = 24;
    const bool IsFull = Seen.size() == MaxHolders || Found.size() >= MaxCells;
    if (IsFull && std::exchange(HasGivenUp, true))
      return false;
    const auto *Var = dyn_cast<VarDecl>(&Holder.decl());
    if (!isa<FunctionDecl>(Holder.decl()) &&
        (!isAutomatic(Holder) || isa<ParmVarDecl>(Var)))
      C.Calls.clear();
    // A function without callers is called from outside the project.
    const bool IsUncalled =
        isa_and_nonnull<ParmVarDecl>(Var)
            ? Holder.Initializers.empty()
            : isa<FunctionDecl>(Holder.decl()) && Holder.Calls.empty();
    if (IsFull)
      Found.push_back({.Type = C.Type});
    else if (!Memory.isClosed(Holder) || IsUncalled ||
             (Var && Var->isCXXForRangeDecl()))
      Found.push_back(vague(C));
    return !IsFull && Seen.emplace(&Holder, C.Calls).second;
  }

  void reference(const Entity &Holder, Cell C) {
    if (enter(Holder, C))
      for (const Expr *Init : Holder.Initializers)
        if (!Code.isPattern(Init))
          lvalue(Init, C);
  }

  void pointer(const Expr *E, const Cell &C) {
    const QualType Wanted = pointeeOf(E->getType());
    origin(originOf(E, Code), C,
           !Wanted.isNull() && !elementTypeOf(Wanted).isNull() &&
               Wanted->isRecordType());
  }

  /// The flow of arrays does not tell a container from a pointer to it, so
  /// \p IsToContainer does.
  void origin(const Source &From, Cell C, bool IsToContainer) {
    const Expr *E = From.Value;
    const QualType Type = E->getType();
    if (From.Kind == Source::Nothing)
      return;
    if (Type->isArrayType() || ownsElements(Type) ||
        containerName(Type) == "array") {
      C.IsBehindPointer = true;
      if (!IsToContainer)
        return elements(E, C);
      if (!Type->isArrayType() && elementTypeOf(pointeeOf(Type)).isNull())
        return lvalue(E, C);
    } else if (Type->isPointerType() && !IsToContainer &&
               ownsElements(Type->getPointeeType())) {
      // As in `Rows->data()`.
    } else if (isAllocation(E)) {
      // Two mappings may be of one file.
      if (Call::of(E).value_or(Call{}).is({"mmap"}))
        Found.push_back(vague(C));
      C.Kind = Cell::Allocated;
      C.From = E;
      return Found.push_back(C);
    } else if (From.Kind == Source::Held) {
      return held(From, C, IsToContainer);
    } else if (isa<CXXThisExpr>(E)) {
      return self(E, C);
    } else if (derived(E, C)) {
      return;
    }
    Found.push_back(vague(C));
  }

  /// For a pointer that is made from others, or from an lvalue.
  bool derived(const Expr *E, const Cell &C) {
    const auto *Unary = dyn_cast<UnaryOperator>(E);
    if (Unary && Unary->getOpcode() == UO_AddrOf) {
      Cell Pointed = C;
      Pointed.IsBehindPointer = true;
      lvalue(Unary->getSubExpr(), Pointed);
      return true;
    }
    const auto *Binary = dyn_cast<BinaryOperator>(E);
    const std::optional<Call> Made = Call::of(E);
    if (!(isa<CastExpr, ConditionalOperator>(E) ||
          (Unary && Unary->isIncrementDecrementOp()) ||
          (Binary && (Binary->isAdditiveOp() || Binary->isAssignmentOp())) ||
          (Made && Made->IsLibrary &&
           (isa<CXXConstructExpr>(E) ||
            Made->is({"+", "-", "++", "->", "get", "end", "subspan"})))))
      return false;
    bool HasPointer = false;
    std::vector<const Stmt *> Parts(E->child_begin(), E->child_end());
    if (Made)
      Parts = {Made->Object ? Made->Object : Made->Arguments.front()};
    for (const Stmt *Part : Parts)
      if (!pointeeOf(cast<Expr>(Part)->getType()).isNull()) {
        HasPointer = true;
        // What was cast may be part of anything.
        pointer(cast<Expr>(Part),
                isa<CastExpr>(E) ? Cell{.Type = C.Type, .Calls = C.Calls} : C);
      }
    return HasPointer;
  }

  void held(const Source &From, Cell C, bool IsToContainer) {
    const Entity &Holder = *From.Holder;
    const bool IsResult = isa<FunctionDecl>(Holder.decl());
    if (IsResult && !Code.definitionOf(From.Value))
      Found.push_back(vague(C));
    if (IsResult && !llvm::is_contained(C.Calls, From.Value))
      C.Calls.push_back(From.Value);
    if (!enter(Holder, C))
      return;
    if (!IsResult && changesUnseen(Holder))
      Found.push_back(vague(C));
    for (const Source &Each : sourcesOf(Holder, Code))
      origin(Each, C, IsToContainer);
  }

  /// Whether it may be given a value that is not among its sources.
  bool changesUnseen(const Entity &Holder) {
    const Changes &All = Memory.All.values().changesTo(Holder);
    return All.Escapes || llvm::any_of(All.Writes, [&](const auto &Write) {
             const std::optional<Call> Made = Call::of(Write.first);
             return Made && Write.second &&
                    !Made->is({"=", "++", "--", "+=", "-=", "reset", "swap",
                               "posix_memalign"});
           });
  }

  void self(const Expr *This, Cell C) {
    const FunctionDecl *Method = Code.functionOf(This);
    if (!Method || isa<CXXConstructorDecl>(Method) ||
        isLambdaCallOperator(Method))
      return Found.push_back(vague(C));
    C.Calls.clear();
    const Entity &Callee = Code.entity(Method);
    if (!enter(Callee, C))
      return;
    for (const Expr *Each : Callee.Calls)
      if (const Expr *Object = Call::of(Each)->Object; !Code.isPattern(Each))
        Object->getType()->isPointerType() ? pointer(Object, C)
                                           : lvalue(Object, C);
  }

  Storage &Memory;
  const Program &Code;
  bool HasGivenUp = false;
  std::set<std::pair<const Entity *, std::vector<const Expr *>>> Seen;
};

Cells Storage::of(const Expr *Lvalue) {
  if (const auto Known = KnownCells.find(Lvalue); Known != KnownCells.end())
    return Known->second;
  Search Walk(*this);
  Walk.lvalue(Lvalue, {.Type = Lvalue->getType(), .Outer = Lvalue->getType()});
  return KnownCells[Lvalue] = std::move(Walk.Found);
}

Cells Storage::behind(const Expr *Handle, bool AsBytes) {
  const QualType Type = AsBytes ? QualType() : pointeeOf(Handle->getType());
  Search Walk(*this);
  Walk.elements(Handle, {.Type = Type, .Outer = Type});
  return std::move(Walk.Found);
}

bool Storage::isClosed(const Entity &Holder) {
  const NamedDecl *Gate = &Holder.decl();
  if (isa<ParmVarDecl>(Gate))
    Gate = dyn_cast<FunctionDecl>(Gate->getDeclContext());
  if (!Gate)
    return false;
  const SourceManager &SM = Gate->getASTContext().getSourceManager();
  const bool IsShared =
      isa<FieldDecl>(Gate) || Gate->isCXXClassMember()
          ? !SM.isInMainFile(Gate->getCanonicalDecl()->getLocation())
          : Gate->isExternallyVisible();
  WantsMore |= IsShared && !SeesAll;
  return (SeesAll || !IsShared) && !hiddenAccessTo(Holder, Code);
}

bool Storage::isOutOfReach(const Entity &Var) {
  const QualType Type = Var.decl().getType();
  const bool IsValue =
      Type->isScalarType() || isContiguousIterator(Type) ||
      llvm::is_contained({"span", "basic_string_view"}, containerName(Type));
  if (!IsValue || !isAutomatic(Var) || All.values().changesTo(Var).Escapes)
    return false;
  if (const auto Known = OutOfReach.find(&Var); Known != OutOfReach.end())
    return Known->second;
  return OutOfReach[&Var] = llvm::none_of(Var.Mentions, [&](const Stmt *S) {
           while (isa_and_nonnull<ParenExpr>(Code.parentOf(S)))
             S = Code.parentOf(S);
           const auto *Unary =
               dyn_cast_or_null<UnaryOperator>(Code.parentOf(S));
           return Unary && Unary->getOpcode() == UO_AddrOf;
         });
}

} // namespace tma::latency
