// How elements and pointers get into variables, parameters, members and
// results.
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::analysis::columns {
namespace {

QualType typeOf(const ValueDecl &D) {
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  return Function ? Function->getReturnType() : D.getType();
}

bool isZero(const Expr *E) {
  const auto *List = dyn_cast<InitListExpr>(E->IgnoreImplicit());
  if (List)
    return llvm::all_of(List->inits(), isZero);
  const auto *Made = dyn_cast<CXXConstructExpr>(E->IgnoreImplicit());
  const auto *Literal = dyn_cast<IntegerLiteral>(E->IgnoreParenCasts());
  return isa<ImplicitValueInitExpr, CXXDefaultInitExpr>(E) ||
         (Made && Made->getNumArgs() == 0) ||
         (Literal && Literal->getValue().isZero());
}

} // namespace

void Walker::bind(const ValueDecl &Target, const Expr *Value) {
  const QualType Type = typeOf(Target);
  const Slot Of = slotOf(Target);
  if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr, ImplicitValueInitExpr>(Value))
    return;
  if (Type->isReferenceType() && isa<VarDecl>(Target) &&
      kindOf(Type) == Kind::None)
    flow(partOf(Value), "part " + keyOf(Target));
  if (isa<DecompositionDecl>(Target) && kindOf(Type) != Kind::Element)
    for (const Slot &Each : slotsHeldBy(Type.getNonReferenceType()))
      if (Each != Vectors)
        block(Each, Target.getLocation(), "a structured binding names this");
  switch (kindOf(Type)) {
  case Kind::Element:
    if (!Of.empty()) {
      bindReference(Target, Value);
    } else if (const auto *Variable = dyn_cast<VarDecl>(&Target);
               Variable && Variable->isLocalVarDecl()) {
      const auto *Made = dyn_cast<CXXConstructExpr>(Value);
      if (Made && Made->getNumArgs() == 0 &&
          !Made->requiresZeroInitialization() &&
          !Made->getConstructor()->isUserProvided())
        initialiseLocal(*Variable);
      // The compiler loads only the fields that are then read.
      if (Form.isTrivial() && HotCode.contains(Value) &&
          isMereCopy(*Variable, cast<FunctionDecl>(Scope)->getBody()))
        forEachStmt(Value, [&](const Stmt *S) { HotCode.erase(S); });
    }
    break;
  case Kind::Pointer:
    if (!Type->isReferenceType())
      return bindPointer(Of, Type, Value);
    unify(Unnamed, slotOf(Value));
    accept(Value);
    break;
  case Kind::Iterator:
    accept(Value);
    break;
  case Kind::Array:
    if (!Type->isReferenceType())
      return bindArray(Of, Value);
    unify(Of, slotOf(Value));
    accept(Value);
    break;
  default:
    break;
  }
}

void Walker::bindReference(const ValueDecl &Target, const Expr *Value) {
  const Slot To = slotOf(Target);
  const bool IsView = Views.contains(&Target);
  if (const auto *Copy = dyn_cast<CXXConstructExpr>(bare(Value));
      IsView && Copy && Copy->getConstructor()->isCopyConstructor()) {
    cover(Copy);
    Value = Copy->getArg(0);
  }
  const Expr *Source = bare(Value);
  const Slot From = slotOf(Source);
  if (movedIn(Source) && Source->isXValue())
    return;
  accept(Source);
  flow(From, To);
  flow(addressOf(To), addressOf(From));
  const Part StandIn =
      IsView || typeOf(Target).getNonReferenceType().isConstQualified()
          ? Part::ConstRef
          : Part::Ref;
  when(To, [=](Writer &Out) {
    if (IsView || !Out.isConverted(From))
      Out.need(StandIn, "of");
  });
  const auto *Made = dyn_cast<CXXConstructExpr>(Source);
  if (Source->isPRValue() &&
      (!isa<ParmVarDecl>(Target) ||
       textOf(Source->getSourceRange(), AST).starts_with("{") ||
       (Made && !isa<CXXTemporaryObjectExpr>(Made))))
    block(To, Value->getSourceRange(),
          "a stand-in for a reference could not be bound to this temporary");
}

void Walker::bindPointer(const Slot &Target, QualType Type, const Expr *Value) {
  const Expr *Source = bare(Value);
  if (const auto *Braces = dyn_cast<InitListExpr>(Source)) {
    cover(Braces);
    for (const Expr *Each : Braces->inits())
      bindPointer(Target, Type, Each);
    return;
  }
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(Source))
    return;
  if (const Slot From = slotOf(Source); !From.empty()) {
    unify(From, Target);
    accept(Source);
    return;
  }
  if (!isa<UnaryOperator>(Source)) {
    const Stmt *Outer = consumerOf(Source);
    const bool IsInitialiser =
        !Outer || isa<DeclStmt>(Outer) || isa<InitListExpr>(Outer);
    const Part Pointer =
        Type->getPointeeType().isConstQualified() ? Part::ConstPtr : Part::Ptr;
    return rewrite(Target, Value->getSourceRange(),
                   IsCxx ? (Outer && IsInitialiser ? "" : qualified(Pointer)) +
                               Code("{}")
                   : IsInitialiser ? "{0}"
                                   : "(" + typeCode(Pointer) + "){0}",
                   Edits::Use);
  }
  rewrite(
      Target, Source->getSourceRange(),
      [Call = qualifier() + functionCode("of") + "(" + code(Source) +
              ")"](Writer &Out) {
        if (!Out.Table.isFlat())
          Out.block("this points to a lone record, which has no columns");
        return Call(Out);
      },
      Edits::Around);
}

void Walker::bindArray(const Slot &Target, const Expr *Value) {
  Skipped.insert(Value);
  const auto *List = dyn_cast<InitListExpr>(Value->IgnoreImplicit());
  if (!isZero(Value) || (List && !Form.StartsAsZero && List->getNumInits() > 0))
    block(Target, Value->getSourceRange(),
          "this initialiser lists whole elements");
  else if (List && List->isExplicit() && List->getNumInits() > 0)
    rewrite(Target, List->getSourceRange(), IsCxx ? "{}" : "{0}", Edits::Use);
  if (!isZero(Value))
    Skipped.erase(Value);
}

void Walker::visitInitList(const InitListExpr &List) {
  if (kindOf(&List) == Kind::StdArray)
    return bindArray(StdArrays, &List);
  const RecordDecl *Holder = List.getType()->getAsRecordDecl();
  if (const auto *Array = AST.getAsArrayType(List.getType());
      Array && kindOf(Array->getElementType()) == Kind::Pointer)
    for (const Expr *Each : List.inits())
      bindPointer(Unnamed, Array->getElementType(), Each);
  if (!Holder || Holder->isUnion() || List.isTransparent() ||
      isInLibrary(*Holder))
    return;
  const auto *Class = dyn_cast<CXXRecordDecl>(Holder);
  unsigned Next = Class ? Class->getNumBases() : 0;
  for (const FieldDecl *Field : Holder->fields())
    if (!Field->isUnnamedBitField() && Next < List.getNumInits()) {
      const Expr *Value = List.getInit(Next++);
      // `{0}` clears any struct.
      if (IsCxx || !List.getSyntacticForm() ||
          !List.getSyntacticForm()->isIdiomaticZeroInitializer(
              AST.getLangOpts()))
        bind(*Field, Value);
    }
}

void Walker::bindArguments(const FunctionDecl &Callee, Arguments Values) {
  const FunctionDecl &Best =
      Callee.getDefinition() ? *Callee.getDefinition() : Callee;
  for (const auto [Parameter, Value] : llvm::zip(Best.parameters(), Values)) {
    const QualType Type = Parameter->getType();
    if (kindOf(Type) != Kind::Element || takesStandIns(Callee)) {
      bind(*Parameter, Value);
      // Once the call is inlined, the fields that it leaves alone cost nothing.
      const auto *Load = dyn_cast<ImplicitCastExpr>(bare(Value));
      if (kindOf(Type) == Kind::Element && Load && Best.hasBody() &&
          isMereCopy(*Parameter, Best.getBody()))
        HotCode.erase(bare(Load->getSubExpr()));
    } else if (Type->isLValueReferenceType() &&
               Type->getPointeeType().isConstQualified() &&
               toleratesCopies(Callee)) {
      gather(Value);
    }
  }
}

void Walker::visitLambda(const LambdaExpr &Lambda) {
  const auto IsUsedAtOnce = [&](const Stmt *Use) {
    const Stmt *Outer = consumerOf(Use);
    if (isa_and_nonnull<CXXConstructExpr>(Outer))
      Outer = consumerOf(Outer);
    const auto *Call = dyn_cast_or_null<CallExpr>(Outer);
    return Call && (isAlgorithm(libraryName(Call->getDirectCallee())) ||
                    (objectOf(*Call) && bare(objectOf(*Call)) == Use));
  };
  bool StaysHere = IsUsedAtOnce(&Lambda);
  if (const auto *Named = dyn_cast_or_null<DeclStmt>(consumerOf(&Lambda));
      Named && Named->isSingleDecl())
    StaysHere =
        llvm::all_of(usesIn(Parents.lookup(Named)), [&](const auto *Use) {
          return Use->getDecl() != Named->getSingleDecl() || IsUsedAtOnce(Use);
        });

  for (const auto [Capture, Value] :
       llvm::zip(Lambda.captures(), Lambda.capture_inits())) {
    if (!Value)
      continue;
    const bool IsNew = Lambda.isInitCapture(&Capture);
    const Slot Of = Capture.capturesThis() ? Method ? thisOf(*Method) : ""
                                           : slotOf(*Capture.getCapturedVar());
    const bool IsCopy = Capture.getCaptureKind() == LCK_ByCopy ||
                        Capture.getCaptureKind() == LCK_StarThis;
    if (isReference(Of) && (IsNew || IsCopy || !StaysHere))
      block(Of, Capture.getLocation(),
            "a lambda captures this element, and could outlive its stand-in or "
            "take a copy");
    if (IsNew) {
      bind(*Capture.getCapturedVar(), Value);
      walk(Value);
    }
  }
}

} // namespace tma::analysis::columns
