// Expressions other than calls.
#include "rules/analysis/effects/Evaluator.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// The operand of a node that only wraps it.
const Expr *wrappedBy(const Expr *E) {
  if (const Expr *Inner = E->IgnoreParens(); Inner != E)
    return Inner;
  if (const auto *Full = dyn_cast<FullExpr>(E))
    return Full->getSubExpr();
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E))
    return Default->getExpr();
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(E))
    return Default->getExpr();
  if (const auto *Argument = dyn_cast<SubstNonTypeTemplateParmExpr>(E))
    return Argument->getReplacement();
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(E))
    return Rewritten->getSemanticForm();
  const auto *List = dyn_cast<InitListExpr>(E);
  if (List && List->getNumInits() == 1 &&
      (List->isTransparent() || E->getType()->isScalarType()))
    return List->getInit(0);
  return nullptr;
}

bool isInert(const Expr *E) {
  return isa<FloatingLiteral, ImaginaryLiteral, CXXNullPtrLiteralExpr,
             GNUNullExpr, ImplicitValueInitExpr, CXXScalarValueInitExpr>(E);
}

} // namespace

Value Evaluator::evaluate(const Expr *E) {
  const llvm::SaveAndRestore<const Stmt *> Inside(
      Current, Callees.empty() && E->getBeginLoc().isValid() ? E : Current);
  if (Budget == 0)
    return {};
  if (--Budget == 0)
    obstacle("the loop and its callees are too large to analyse");

  if (std::optional<Polynomial> Number = constant(E))
    return {std::move(Number)};
  const size_t FirstAccess = Out->Accesses.size();
  Value Result = dispatch(E);
  if (Callees.empty())
    Out->Evaluated[E] = {Result, Now, FirstAccess, Out->Accesses.size()};
  const Symbol *S = Result.Integer ? Result.Integer->asSymbol() : nullptr;
  const auto Entry = Words.Origins.find(S);
  if (Entry != Words.Origins.end() && !Entry->second.Source && !S->Varies &&
      Callees.empty() && !E->HasSideEffects(AST, false) &&
      llvm::none_of(usesIn(E), [&](const DeclRefExpr *Use) {
        return Bindings.contains(variableOf(Use));
      }))
    Entry->second.Source = E;
  return Result;
}

Value Evaluator::dispatch(const Expr *E) {
  if (const Expr *Inner = wrappedBy(E))
    return evaluate(Inner);
  if (isInert(E))
    return unknownValue(E->getType());
  if (const auto *Use = dyn_cast<DeclRefExpr>(E))
    return name(Use->getDecl());
  if (isa<CXXThisExpr>(E))
    return Value::at(ThisObject);
  if (const auto *Member = dyn_cast<MemberExpr>(E))
    return member(*Member);
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E);
      Subscript && Subscript->getBase()->getType()->isPointerType()) {
    const Expr *Index = Subscript->getIdx();
    return Value::at(dereference(
        Subscript->getBase(),
        convert(modular(Index), Index->getType(), AST.getPointerDiffType())));
  }
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return cast(*Cast);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return unary(*Unary);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E)) {
    noteRounding(Binary->getOpcode(), Binary->getRHS()->getType());
    return Binary->isAssignmentOp() ? assign(*Binary) : binary(*Binary);
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
    return conditional(*Choice, /*Reads=*/false);
  if (const auto *Call = dyn_cast<CallExpr>(E))
    return call(*Call);
  if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E)) {
    Value Inner = evaluate(Temporary->getSubExpr());
    return E->getType()->isScalarType() ? Value::at(temporary(E, Inner))
                                        : Inner;
  }
  if (isa<CXXConstructExpr, InitListExpr>(E)) {
    if (E->getType()->isScalarType())
      return unknownValue(E->getType());
    const Place Where = newPrivate(E, E->getType());
    initialize(Where, E->getType(), E);
    return Value::at(Where);
  }
  if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(E)) {
    const Place Where = newPrivate(E, E->getType());
    initialize(Where, E->getType(), Literal->getInitializer());
    return Value::at(Where);
  }
  if (isa<StringLiteral>(E))
    return Value::at(newPrivate(E, E->getType()));
  if (const auto *Block = dyn_cast<StmtExpr>(E);
      Block && E->getType()->isVoidType()) {
    run(Block->getSubStmt());
    return {};
  }
  if (isa<CXXThrowExpr>(E)) {
    failIf({});
    IsReachable = false;
    return {};
  }
  // The sizeof in C's assert.
  if (isa<UnaryExprOrTypeTraitExpr>(E) && !E->HasSideEffects(AST))
    return unknownValue(E->getType());
  obstacle("the effects of this expression are not known");
  return unknownValue(E->getType());
}

Value Evaluator::name(const ValueDecl *Named) {
  const auto *Var = dyn_cast<VarDecl>(Named);
  if (Var)
    Var = Var->getCanonicalDecl();
  if (const auto Bound = Bindings.find(Var); Bound != Bindings.end())
    return Value::at(Bound->second);
  if (!Var || Var->hasAttr<AliasAttr>() || Var->hasAttr<AsmLabelAttr>())
    return {};
  return Value::at(referent(Place::of(Var), Var->getType()));
}

Value Evaluator::member(const MemberExpr &E) {
  const Place Object =
      E.isArrow() ? dereference(E.getBase(), 0) : place(E.getBase());
  const auto *Field = dyn_cast<FieldDecl>(E.getMemberDecl());
  if (!Field)
    return name(E.getMemberDecl());
  const Place Where = referent(Object.field(Field), Field->getType());
  // In C, a member of a returned struct is a value already.
  return E.isPRValue() && E.getType()->isScalarType() ? load(Where, E.getType())
                                                      : Value::at(Where);
}

Value Evaluator::read(const Expr *E) {
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E->IgnoreParens()))
    return conditional(*Choice, /*Reads=*/true);
  const Place Where = place(E);
  if (!E->getType()->isRecordType())
    return load(Where, E->getType());
  const Place Copy = newPrivate(E, E->getType());
  copyObject(Copy, Where, E->getType());
  return Value::at(Copy);
}

Value Evaluator::cast(const CastExpr &E) {
  const Expr *Operand = E.getSubExpr();
  switch (E.getCastKind()) {
  case CK_LValueToRValue:
    return read(Operand);
  case CK_NoOp:
  case CK_ConstructorConversion:
  case CK_UserDefinedConversion:
    return evaluate(Operand);
  case CK_IntegralCast:
  case CK_IntegralToBoolean:
    return {convert(modular(Operand), Operand->getType(), E.getType())};
  case CK_ArrayToPointerDecay:
    return Value::at(
        place(Operand).indexed(Step::Element, E.getType()->getPointeeType()));
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase: {
    Place Object = place(Operand);
    for (const CXXBaseSpecifier *Base : E.path())
      Object = Base->isVirtual() ? Place{}
                                 : Object.indexed(Step::Field, Base->getType());
    return Value::at(Object);
  }
  case CK_BaseToDerived: {
    Place Object = place(Operand);
    for (unsigned Up = 0; Up < E.path_size(); ++Up) {
      if (Object.Steps.empty() || Object.Steps.back().Kind != Step::Field ||
          Object.Steps.back().Member)
        return {};
      Object.Steps.pop_back();
    }
    return Value::at(Object);
  }
  case CK_BitCast: {
    // A pointer as it was stored may be taken to point to anything.
    Place Target = place(Operand);
    if (!E.getType()->isPointerType() || Target.Steps.empty() ||
        Target.Steps.back().Kind != Step::Pointee ||
        Target.Steps.back().Index != 0)
      return {};
    Target.Steps.back().Type = plain(E.getType()->getPointeeType());
    return Value::at(Target);
  }
  case CK_Dynamic:
  case CK_LValueToRValueBitCast:
    obstacle("the effects of this cast are not known");
    [[fallthrough]];
  default:
    evaluate(Operand);
    return unknownValue(E.getType());
  }
}

Place Evaluator::offset(Place Pointer, const Polynomial &Elements) {
  if (Elements == 0)
    return Pointer;
  if (Pointer.Steps.empty() || Pointer.Steps.back().Kind == Step::Field)
    return {};
  Pointer.Steps.back().Index += Elements;
  return Pointer;
}

Place Evaluator::dereference(const Expr *Pointer, const Polynomial &Index) {
  Place Target = offset(place(Pointer), Index);
  const size_t Depth = Target.Steps.size();
  const bool IsPlainSubscript =
      Pointer->IgnoreParenImpCasts()->getType()->isArrayType();
  if (IsPlainSubscript || Depth < 2 || Target.Root == Place::Private ||
      Target.Steps[Depth - 1].Kind != Step::Element ||
      Target.Steps[Depth - 2].Kind == Step::Field)
    return Target;
  // Programs do walk a pointer from one row into the next, though C forbids it.
  const Step &Row = Target.Steps[Depth - 2];
  const auto Elements = elementsOf(Target.prefix(Depth - 1), Row.Type);
  if (!Elements)
    return Row.Index.varies() ? Target : Place{};
  failIf({negated(Target.Steps.back().Index)});
  failIf({Target.Steps.back().Index - Elements->second});
  return Target;
}

Value Evaluator::unary(const UnaryOperator &E) {
  const Expr *Operand = E.getSubExpr();
  const QualType Type = Operand->getType();
  const bool IsInteger = Type->isIntegralOrEnumerationType();
  if (E.isIncrementDecrementOp()) {
    const Place Where = place(Operand);
    const Value Old = load(Where, Type);
    const int Change = E.isIncrementOp() ? 1 : -1;
    Value New = Value::at(offset(Old.Target, Change));
    if (Old.Integer)
      New.Integer = AST.isPromotableIntegerType(Type)
                        ? convert(*Old.Integer + Change, AST.IntTy, Type)
                        : *Old.Integer + Change;
    store(Where, Type, New);
    if (E.isGLValue())
      return Value::at(Where);
    return E.isPostfix() ? Old : New;
  }
  switch (E.getOpcode()) {
  case UO_Deref:
    return Value::at(dereference(Operand, 0));
  case UO_AddrOf:
  case UO_Plus:
    return evaluate(Operand);
  case UO_LNot:
    return {Symbols.select(negated(condition(Operand)), 1, 0)};
  case UO_Minus:
  case UO_Not:
    if (IsInteger)
      return {-modular(Operand) - (E.getOpcode() == UO_Not ? 1 : 0)};
    break;
  case UO_Real:
  case UO_Imag:
    // A part stands for the whole number, which is safe.
    return evaluate(Operand);
  default:
    obstacle("the effects of this operator are not known");
  }
  evaluate(Operand);
  return {};
}

Value Evaluator::binary(const BinaryOperator &E) {
  const Expr *Left = E.getLHS();
  const Expr *Right = E.getRHS();
  if (E.isCommaOp()) {
    discard(Left);
    return evaluate(Right);
  }
  if (E.isLogicalOp()) {
    const bool IsAnd = E.getOpcode() == BO_LAnd;
    const Polynomial First = condition(Left);
    Polynomial Second;
    fork(
        IsAnd ? First : negated(First),
        [&] { Second = Symbols.select(condition(Right), 1, 0); }, [] {});
    return {IsAnd ? Symbols.select(First, Second, 0)
                  : Symbols.select(First, 1, Second)};
  }
  if (E.isAdditiveOp() && E.getType()->isPointerType()) {
    if (!Left->getType()->isPointerType())
      std::swap(Left, Right);
    const Place Start = place(Left);
    const Polynomial Elements =
        convert(modular(Right), Right->getType(), AST.getPointerDiffType());
    return Value::at(
        offset(Start, E.getOpcode() == BO_Add ? Elements : -Elements));
  }
  if (E.isPtrMemOp() || E.getOpcode() == BO_Cmp)
    obstacle("the effects of this operator are not known");
  const std::optional<Polynomial> A = evaluate(Left).Integer;
  const std::optional<Polynomial> B = evaluate(Right).Integer;
  if (!A || !B)
    return unknownValue(E.getType());
  if (E.isComparisonOp())
    return {compare(E.getOpcode(), exact(*A, Left->getType()),
                    exact(*B, Right->getType()))};
  return {arithmetic(E.getOpcode(), *A, *B, E.getType())};
}

Value Evaluator::assign(const BinaryOperator &E) {
  const QualType Type = E.getLHS()->getType();
  Value New = evaluate(E.getRHS());
  const Place Where = place(E.getLHS());
  const llvm::SaveAndRestore<const Stmt *> AtTarget(
      Current, Callees.empty() ? E.getLHS() : Current);
  if (Type->isRecordType()) {
    copyObject(Where, New.Target, Type);
    return E.isGLValue() ? Value::at(Where) : New;
  }
  if (const auto *Compound = dyn_cast<CompoundAssignOperator>(&E)) {
    const BinaryOperatorKind Op =
        BinaryOperator::getOpForCompoundAssignment(E.getOpcode());
    const QualType Common = Compound->getComputationResultType();
    const Value Old = load(Where, Type);
    if (Type->isPointerType() && New.Integer) {
      const Polynomial Elements = convert(*New.Integer, E.getRHS()->getType(),
                                          AST.getPointerDiffType());
      New = Value::at(offset(Old.Target, Op == BO_Add ? Elements : -Elements));
    } else if (Old.Integer && New.Integer) {
      const Polynomial Left = convert(*Old.Integer, Type, Common);
      New = {convert(arithmetic(Op, Left, *New.Integer, Common), Common, Type)};
    } else {
      New = unknownValue(Type);
    }
  }
  store(Where, Type, New);
  if (E.getLHS()->refersToBitField())
    New = unknownValue(Type);
  return E.isGLValue() ? Value::at(Where) : New;
}

Value Evaluator::conditional(const ConditionalOperator &E, bool Reads) {
  const QualType Type = E.getType();
  const Polynomial Test = condition(E.getCond());
  // Two lvalues need not be one Place, but if they are constant, a copy serves.
  const bool Snapshots = !Reads && E.isGLValue() && Type.isConstQualified();
  std::optional<Value> Results[2];
  const auto Arm = [&](const Expr *Operand, std::optional<Value> &Result) {
    Value V = Reads || Snapshots ? read(Operand) : evaluate(Operand);
    if (IsReachable)
      Result = V;
  };
  fork(
      Test, [&] { Arm(E.getTrueExpr(), Results[0]); },
      [&] { Arm(E.getFalseExpr(), Results[1]); });
  Value Result = Results[0] && Results[1]
                     ? choose(Test, *Results[0], *Results[1], Symbols)
                     : Results[0].value_or(Results[1].value_or(Value{}));
  if (Results[0] && Results[1] && Results[0]->Integer && Results[1]->Integer) {
    // The test compared exact values, so only those show an unsigned minimum.
    const Polynomial Exact =
        Symbols.select(Test, exact(*Results[0]->Integer, Type),
                       exact(*Results[1]->Integer, Type));
    if (const Symbol *S = Exact.asSymbol(); S && S->Kind != Symbol::Select)
      Result.Integer = Exact;
  }
  if (Type->isRecordType() && (Reads || Snapshots || E.isPRValue()))
    Result = Value::at(newPrivate(&E, Type));
  else if (Snapshots)
    Result = Value::at(temporary(&E, Result));
  if (Snapshots)
    Privates.back().IsSnapshot = true;
  return Result;
}

void Evaluator::initialize(const Place &Where, QualType Type,
                           const Expr *Init) {
  while (const Expr *Inner = wrappedBy(Init))
    Init = Inner;
  if (Type->isReferenceType() || Type->isScalarType())
    return Values.set(Where, evaluate(Init));
  if (const auto *Construction = dyn_cast<CXXConstructExpr>(Init))
    return construct(Where, *Construction);
  const auto *List = dyn_cast<InitListExpr>(Init);
  if (!List)
    return isInert(Init) ? void() : Values.copy(Where, place(Init));

  const RecordDecl *Record = Type->getAsRecordDecl();
  const bool HasOneForEachField =
      Record && !Record->isUnion() &&
      List->getNumInits() == llvm::range_size(Record->fields());
  if (HasOneForEachField) {
    for (const auto [Field, Part] : llvm::zip(Record->fields(), List->inits()))
      initialize(Where.field(Field), Field->getType(), Part);
    return;
  }
  for (const Expr *Part : List->inits())
    evaluate(Part);
  if (List->hasArrayFiller())
    evaluate(List->getArrayFiller());
}

} // namespace tma::analysis
