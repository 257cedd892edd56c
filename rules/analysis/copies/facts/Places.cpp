// What expressions denote, and whether two of them can be the same object.
//
// Two variables never are. Where a root is vague, the types and fields on both
// ways must agree; and if they do, the callers are asked what they pass.
#include "rules/analysis/copies/facts/Survey.h"

#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::copies {
namespace {

/// Recursive types have no end of places, nor recursive functions of callers.
constexpr size_t MaxSteps = 8;
constexpr unsigned MaxNesting = 24;
constexpr unsigned MaxCallers = 4;

Place vague(Place::RootKind Root, QualType Type) {
  return {.Root = Root,
          .RootType = Type.isNull() || Type->isVoidType() ? QualType() : Type};
}

Place elementOf(const Place &Container, QualType Type) {
  const QualType Element = memberType(Type, "value_type");
  return Element.isNull() ? Place() : Container / Place::Step{"", Element};
}

/// \p From, which a cast makes an object of type \p To.
Place converted(Place From, const CastExpr &Cast, QualType To) {
  switch (Cast.getCastKind()) {
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase:
    for (const CXXBaseSpecifier *Base : Cast.path())
      if (libraryName(Base->getType()).empty())
        From = Base->isVirtual() ? vague(Place::Unknown, Base->getType())
                                 : From / Place::Step{"", Base->getType()};
    return From;
  case CK_BitCast:
    return To->isVoidType()             ? From
           : From.Root == Place::Loaded ? vague(Place::Loaded, To)
                                        : vague(Place::Unknown, To);
  case CK_NoOp:
  case CK_LValueToRValue:
  case CK_NullToPointer:
  case CK_ConstructorConversion:
  case CK_UserDefinedConversion:
    return From;
  default:
    return vague(Place::Unknown, To);
  }
}

const FunctionDecl *ownerOf(const Place &Where) {
  const auto *Method = dyn_cast<FunctionDecl>(Where.Holder);
  return Method ? Method : arrays::functionOf(*Where.Holder);
}

const Expr *soleResultOf(const FunctionDecl &Function) {
  std::vector<const Expr *> Results;
  analysis::forEachStmt(Function.getBody(), [&](const Stmt *S) {
    if (const auto *Return = dyn_cast<ReturnStmt>(S))
      Results.push_back(Return->getRetValue());
  });
  return Results.size() == 1 ? Results.front() : nullptr;
}

/// Whether a handle may be made to lead into another container.
bool isReseated(const VarDecl &Var, const Survey &Facts) {
  return llvm::any_of(Facts.mentionsOf(&Var), [&](const Expr *Mention) {
    const Stmt *Parent = Facts.Code.parentOf(Mention);
    if (isa_and_nonnull<ImplicitCastExpr>(Parent) ||
        Mention->getType().isConstQualified())
      return false;
    const auto *Operator = dyn_cast_or_null<CXXOperatorCallExpr>(Parent);
    if (Operator)
      return Operator->getOperator() == OO_Equal;
    const auto *Unary = dyn_cast_or_null<UnaryOperator>(Parent);
    return !isa_and_nonnull<CompoundAssignOperator>(Parent) &&
           !(Unary && Unary->isIncrementDecrementOp());
  });
}

} // namespace

Place Place::operator/(Step Next) const {
  if (RootType.isNull() || Steps.size() >= MaxSteps)
    return Root == Temporary ? *this : vague(Unknown, Next.Type);
  Place Result = *this;
  Result.Steps.push_back(Next);
  return Result;
}

const VarDecl *Place::local() const {
  const auto *Var = Root == Variable ? dyn_cast<VarDecl>(Holder) : nullptr;
  return Var && Var->hasLocalStorage() ? Var : nullptr;
}

Place Survey::aliased(Place Where) {
  QualType Outer = Where.RootType;
  for (Place::Step &Each : Where.Steps) {
    Each.MayHaveMoved |=
        isContainer(Outer) && llvm::any_of(Moved, [&](QualType Type) {
          return Types.mayOwn(Type, Outer);
        });
    Outer = Each.Type;
  }
  return Where;
}

Place Survey::placeOf(const ValueDecl &Named) {
  const QualType Type = Named.getType().getNonReferenceType();
  if (const auto *Part = dyn_cast<BindingDecl>(&Named)) {
    const auto *Whole = cast<DecompositionDecl>(Part->getDecomposedDecl());
    if (libraryName(Whole->getType().getNonReferenceType()) != "pair")
      return placeOf(Part->getBinding());
    return placeOf(*Whole) /
           Place::Step{Part == Whole->bindings()[0] ? "first" : "second", Type};
  }
  const auto *Var = dyn_cast<VarDecl>(&Named);
  if (Var && !Var->getType()->isReferenceType())
    return {Place::Variable, Var->getCanonicalDecl(), Type};
  if (isa<ParmVarDecl>(Named))
    return {Place::Parameter, Var, Type};
  if (!Var || !Var->hasLocalStorage() || !Var->hasInit())
    return vague(Var ? Place::Loaded : Place::Unknown, Type);
  Place Bound = aliased(placeOf(Var->getInit()));
  if (Bound.Root == Place::Temporary) {
    Bound.Root = Place::Variable;
    Bound.Holder = Var;
  }
  return Bound;
}

/// What the reference or the handle that a call returns leads to.
Place Survey::resultOf(const Expr *E, const Call &Made) {
  const bool IsHandle = !E->isGLValue();
  const QualType Type = IsHandle ? pointeeOf(E->getType()) : E->getType();
  if (!isModelled(Made)) {
    const auto Bodies = Made.Callee ? bodiesOf(*Made.Callee)
                                    : std::vector<const FunctionDecl *>();
    const Expr *Result =
        Bodies.size() == 1 ? soleResultOf(*Bodies.front()) : nullptr;
    return Result ? atCall(IsHandle ? targetOf(Result) : placeOf(Result),
                           *Bodies.front(), Made)
                  : vague(Place::Unknown, Type);
  }
  const Expr *First = Made.Object              ? Made.Object
                      : Made.Arguments.empty() ? nullptr
                                               : Made.Arguments.front();
  const QualType Outer = Made.Object ? objectType(Made)
                         : First     ? First->getType()
                                     : QualType();
  if (!First || isSmartPointer(Outer) || Made.is({"malloc", "calloc"}))
    return vague(Place::Loaded, Type);
  const auto Whole = [&] {
    return Made.Object && First->getType()->isPointerType() ? targetOf(First)
                                                            : placeOf(First);
  };
  if (!IsHandle && Types.areSame(Outer, Type) &&
      (Made.Object ? !Made.is({"[]", "at", "front", "back"})
                   : Made.is({"move", "forward", "as_const", "<<", ">>"})))
    return Whole();
  if (isHandle(Outer) &&
      (Made.Object || isa<CXXConstructExpr>(E) ||
       Made.is({"+", "next", "prev", "find", "find_if", "lower_bound",
                "upper_bound", "min_element", "max_element"})))
    return Made.Object && First->getType()->isPointerType()
               ? vague(Place::Unknown, Type)
               : targetOf(First);
  if (!isContainer(Outer) ||
      !(Made.Object || Made.is({"begin", "end", "data"})))
    return vague(Place::Unknown, Type);
  const Place Element = elementOf(Whole(), Outer);
  return isMap(Outer) && !IsHandle ? Element / Place::Step{"second", Type}
                                   : Element;
}

Place Survey::placeOf(const Expr *E) {
  const llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
  E = E->IgnoreParens();
  if (Nesting > MaxNesting)
    return vague(Place::Unknown, E->getType());
  if (isa<MaterializeTemporaryExpr>(E) || E->isPRValue())
    return vague(Place::Temporary, E->getType());
  if (const auto *Name = dyn_cast<DeclRefExpr>(E))
    return placeOf(*Name->getDecl());
  if (const auto *Member = dyn_cast<MemberExpr>(E)) {
    const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
    if (!Field)
      return placeOf(*Member->getMemberDecl());
    if (Field->getType()->isReferenceType())
      return vague(Place::Loaded, E->getType());
    const Place Whole = Member->isArrow() ? targetOf(Member->getBase())
                                          : placeOf(Member->getBase());
    return Field->getParent()->isUnion()
               ? Place()
               : Whole / Place::Step{Field->getName(), E->getType()};
  }
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E))
    return targetOf(Subscript->getBase());
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() == UO_Deref)
    return targetOf(Unary->getSubExpr());
  if (const Expr *Target = analysis::assignmentTarget(E))
    return placeOf(Target);
  if (const auto *Full = dyn_cast<FullExpr>(E))
    return placeOf(Full->getSubExpr());
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return converted(placeOf(Cast->getSubExpr()), *Cast, E->getType());
  const std::optional<Call> Made = Call::of(E);
  return Made ? resultOf(E, *Made) : vague(Place::Unknown, E->getType());
}

Place Survey::targetOf(const Expr *Handle) {
  const llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
  const Expr *E = Handle->IgnoreParens();
  const QualType Type = pointeeOf(E->getType());
  if (Nesting > MaxNesting)
    return vague(Place::Unknown, Type);
  if (isa<CXXThisExpr>(E))
    return Code.functionOf(E)
               ? Place{Place::Parameter, ownerOfThis(Code.functionOf(E)), Type}
               : vague(Place::Unknown, Type);
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr, IntegerLiteral>(E))
    return vague(Place::Temporary, Type);
  if (const auto *Cast = dyn_cast<CastExpr>(E)) {
    const Expr *From = Cast->getSubExpr();
    return Cast->getCastKind() == CK_ArrayToPointerDecay
               ? placeOf(From) / Place::Step{"", Type}
               : converted(targetOf(From), *Cast, Type);
  }
  if (isa<FullExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr>(E))
    return targetOf(cast<Expr>(*E->child_begin()));
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() != UO_Deref)
    return Unary->getOpcode() == UO_AddrOf ? placeOf(Unary->getSubExpr())
                                           : targetOf(Unary->getSubExpr());
  if (const auto *Sum = dyn_cast<BinaryOperator>(E);
      Sum && Sum->isAdditiveOp() && Sum->getLHS()->getType()->isPointerType())
    return targetOf(Sum->getLHS());
  if (const std::optional<Call> Made = Call::of(E); Made && E->isPRValue())
    return resultOf(E, *Made);

  const VarDecl *Var = isa<DeclRefExpr>(E) ? analysis::variableOf(E) : nullptr;
  if (Var && Var->hasLocalStorage() && !Var->getType()->isReferenceType() &&
      !isReseated(*Var, *this) && !Type.isNull()) {
    if (isa<ParmVarDecl>(Var))
      return {Place::Parameter, Var, vague(Place::Parameter, Type).RootType};
    if (Var->hasInit())
      return aliased(targetOf(Var->getInit()));
  }
  return vague(isa<MemberExpr, ArraySubscriptExpr, CXXNewExpr>(E) ||
                       (Var && !Var->hasLocalStorage())
                   ? Place::Loaded
                   : Place::Unknown,
               Type);
}

Place Survey::atCall(const Place &Where, const FunctionDecl &Callee,
                     const Call &Made) {
  if (Where.Root != Place::Parameter || ownerOf(Where) != &Callee)
    return Where;
  const auto *Parameter = dyn_cast<ParmVarDecl>(Where.Holder);
  const size_t Index = Parameter ? Parameter->getFunctionScopeIndex() : 0;
  const Expr *Given = !Parameter                      ? Made.Object
                      : Index < Made.Arguments.size() ? Made.Arguments[Index]
                                                      : nullptr;
  Place Result = vague(Place::Unknown, Where.RootType);
  // An overrider's object is of another type than the call's.
  if (Given && (Parameter || declaresSameEntity(Made.Callee, &Callee) ||
                !cast<CXXMethodDecl>(Callee).isVirtual()))
    Result = aliased((Parameter ? Parameter->getType()->isReferenceType()
                                : !Given->getType()->isPointerType())
                         ? placeOf(Given)
                         : targetOf(Given));
  for (const Place::Step &Each : Where.Steps)
    Result = Result / Each;
  return Result;
}

/// Whether the vague root of one place can be a part of the other's root.
bool Survey::mayReach(const Place &Vague, const Place &Other) {
  if (Vague.Root == Place::Variable ||
      (Vague.Holder && Vague.Holder == Other.Holder))
    return false;
  const VarDecl *Var = Other.local();
  if (!Var || Vague.Root == Place::Unknown ||
      anyPart(Other.RootType, isSmartPointer))
    return true;
  if (Vague.Root == Place::Parameter)
    return ownerOf(Vague) != arrays::functionOf(*Var);
  return usesOf(*Var).Escape || usesOf(*Var).Capture;
}

bool Survey::mayBeSame(Place A, Place B) {
  for (;; A.Steps.pop_back(), B.Steps.pop_back()) {
    if (!Types.areSame(A.type(), B.type()))
      return false;
    if (A.Steps.empty() || B.Steps.empty())
      break;
    if (A.Steps.back().Field != B.Steps.back().Field)
      return false;
    if (A.Steps.back().MayHaveMoved || B.Steps.back().MayHaveMoved)
      return true;
  }
  if (A.Steps.empty() && B.Steps.empty() && A.Holder && B.Holder &&
      (A.Holder == B.Holder ||
       (A.Holder->isExternallyVisible() && A.Root == Place::Variable &&
        keyOf(*A.Holder) == keyOf(*B.Holder))))
    return true;
  return (A.Steps.empty() && mayReach(A, B)) ||
         (B.Steps.empty() && mayReach(B, A));
}

bool Survey::mayLieIn(const Place &Inner, const Place &Outer) {
  const QualType Root = Inner.RootType;
  const bool IsUntyped = Root.isNull() || Root->isCharType() ||
                         Root->isStdByteType() || Root->isVectorType() ||
                         (!IsStrict && Root->isScalarType());
  if (Outer.RootType.isNull())
    return mayReach(Outer, Inner) ||
           (Outer.Holder && Outer.Holder == Inner.Holder);
  if (mayReach(Inner, Outer) && (IsUntyped || Types.mayOwn(Outer.type(), Root)))
    return true;
  for (Place Around = Inner; !Root.isNull(); Around.Steps.pop_back()) {
    if (mayBeSame(Around, Outer))
      return true;
    if (Around.Steps.empty())
      break;
    // In another container, it has other surroundings.
    if (Around.Steps.back().MayHaveMoved &&
        Types.mayOwn(Outer.type(), Around.type()))
      return true;
  }
  return false;
}

bool Survey::mayOverlap(const Place &Written, const Place &Watched,
                        unsigned Depth) {
  const bool IsConstant = Watched.Root == Place::Variable &&
                          Watched.RootType.isConstQualified() &&
                          !anyPart(Watched.RootType, isSmartPointer);
  if (IsConstant || Written.Root == Place::Temporary ||
      Watched.Root == Place::Temporary ||
      !(mayLieIn(Written, Watched) || mayLieIn(Watched, Written)))
    return false;
  const Place &Passed = Watched.Root == Place::Parameter ? Watched : Written;
  if (Passed.Root != Place::Parameter || Written.Holder == Watched.Holder ||
      Depth == MaxCallers)
    return true;
  const FunctionDecl &Function = *ownerOf(Passed);
  const auto Calls = callsOf(Function);
  return !Calls || Calls->empty() ||
         llvm::any_of(*Calls, [&](const Expr *Each) {
           const Call Made = *Call::of(Each);
           const Place A = atCall(Written, Function, Made);
           const Place B = atCall(Watched, Function, Made);
           // A recursive call that passes both on adds no case.
           return !Code.isPattern(Each) && (A != Written || B != Watched) &&
                  mayOverlap(A, B, Depth + 1);
         });
}

} // namespace tma::copies
