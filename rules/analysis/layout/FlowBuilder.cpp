// The visitor meets an expression before its operands, and evaluating it
// evaluates those that it understands. So an expression that has no value yet
// when the visitor gets to it is in a place that nothing here understands.
#include "rules/analysis/layout/FlowBuilder.h"

#include "rules/advice/Locations.h"
#include "rules/advice/Subject.h"
#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::analysis {
namespace {

bool isTracked(QualType Type) {
  return Type->isPointerType() || Type->isReferenceType() ||
         (Type->isArithmeticType() && !Type->isBooleanType());
}

Flows operator+(Flows Left, const Flows &Right) {
  for (const FlowId Each : Right)
    if (!llvm::is_contained(Left, Each))
      Left.push_back(Each);
  return Left;
}

std::optional<uint64_t> constantOf(const Expr &E, const ASTContext &AST) {
  const Expr &Bare = *E.IgnoreParenImpCasts();
  if (Bare.isValueDependent() || !Bare.getType()->isIntegerType())
    return std::nullopt;
  const std::optional<llvm::APSInt> Number = Bare.getIntegerConstantExpr(AST);
  return Number ? std::optional(Number->getLimitedValue()) : std::nullopt;
}

/// No size of an object compares differently with it.
bool isExtreme(const Expr &E, const ASTContext &AST) {
  const std::optional<uint64_t> Number = constantOf(E, AST);
  return Number && (*Number == 0 || *Number >= INT32_MAX);
}

/// `sizeof Array / sizeof Array[0]`
bool countsElements(const BinaryOperator &E, const ASTContext &AST) {
  const auto *Divisor =
      dyn_cast<UnaryExprOrTypeTraitExpr>(E.getRHS()->IgnoreParenImpCasts());
  return E.getOpcode() == BO_Div &&
         (isExtreme(*E.getLHS(), AST) ||
          (Divisor &&
           isMultipleOf(*E.getLHS(), Divisor->getTypeOfArgument(), AST)));
}

/// Whether it scales a size, adds to it or rounds it up. Only then does a test
/// of the result against zero say nothing about the size.
bool staysPositive(const BinaryOperator &E, const ASTContext &AST) {
  const Expr &Right = *E.getRHS()->IgnoreParenCasts();
  const auto *Left = dyn_cast<BinaryOperator>(E.getLHS()->IgnoreParenCasts());
  const auto *Mask = dyn_cast<UnaryOperator>(&Right);
  const bool IsRaised = Left && Left->isAdditiveOp();
  const std::optional<uint64_t> Amount = constantOf(Right, AST);
  switch (E.isCompoundAssignmentOp()
              ? BinaryOperator::getOpForCompoundAssignment(E.getOpcode())
              : E.getOpcode()) {
  case BO_Add:
    return Amount.value_or(0) < INT32_MAX && !(Mask && Mask->isArithmeticOp());
  case BO_Mul:
    return true;
  case BO_Sub:
    return IsRaised && Amount == 1U;
  case BO_And:
    return IsRaised && Mask && Mask->getOpcode() == UO_Not;
  case BO_Div:
    return IsRaised &&
           (Left->getOpcode() == BO_Sub ||
            constantOf(*Left->getRHS(), AST).value_or(0) + 1 == Amount);
  default:
    return false;
  }
}

bool givesUp(const Stmt *S, const ASTContext &AST) {
  const auto *Call = dyn_cast_or_null<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  return Callee && Callee->isNoReturn() &&
         (Call->getNumArgs() == 0 || constantOf(*Call->getArg(0), AST) != 0U);
}

} // namespace

bool isRaw(QualType Pointee) {
  return Pointee->isVoidType() || Pointee->isCharType() ||
         Pointee->isStdByteType();
}

std::string keyOfPointee(QualType Pointee) {
  const Type *Element = Pointee->getBaseElementTypeUnsafe();
  if (Element->isPointerType())
    return keyOfPointee(Element->getPointeeType()) + "*";
  const TagDecl *Tag = Element->getAsTagDecl();
  return Tag ? keyOf(*Tag)
             : QualType(Element->getCanonicalTypeUnqualified()).getAsString();
}

const Expr &beforeCasts(const Expr &E) {
  const auto *Cast = dyn_cast<CastExpr>(E.IgnoreParens());
  return Cast && (Cast->getCastKind() == CK_BitCast ||
                  Cast->getCastKind() == CK_NoOp)
             ? beforeCasts(*Cast->getSubExpr())
             : *E.IgnoreParens();
}

bool isMultipleOf(const Expr &Size, QualType Element, const ASTContext &AST) {
  const Expr *E = Size.IgnoreParenCasts();
  if (const auto *Trait = dyn_cast<UnaryExprOrTypeTraitExpr>(E))
    return Trait->getKind() == UETT_SizeOf &&
           keyOfPointee(Trait->getTypeOfArgument()) == keyOfPointee(Element);
  const auto Is = [&](const Expr *Part) {
    return isMultipleOf(*Part, Element, AST);
  };
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return Binary->getOpcode() == BO_Mul
               ? Is(Binary->getLHS()) != Is(Binary->getRHS())
               : Binary->isAdditiveOp() && Is(Binary->getLHS()) &&
                     Is(Binary->getRHS());
  const VarDecl *Var = variableOf(E);
  if (!Var || isa<ParmVarDecl>(Var) || !Var->hasInit() ||
      llvm::any_of(usesIn(Var->getInit()),
                   [&](const Expr *Use) { return variableOf(Use) == Var; }))
    return false;
  const auto *Owner = dyn_cast<FunctionDecl>(Var->getDeclContext());
  return (Var->getType().isConstQualified() ||
          (Owner && !llvm::is_contained(assignedIn(Owner->getBody()), Var))) &&
         Is(Var->getInit());
}

bool FlowBuilder::TraverseDecl(const Decl *D) {
  // Only the instantiations of a template do anything.
  if (D && D->isTemplated() &&
      isa<DeclaratorDecl, TypedefNameDecl, StaticAssertDecl>(D))
    return true;
  const auto *Inner = dyn_cast_or_null<FunctionDecl>(D);
  const llvm::SaveAndRestore InFunction(Function, Inner ? Inner : Function);
  return UserCodeVisitor::TraverseDecl(D);
}

bool FlowBuilder::TraverseInitListExpr(const InitListExpr *List) {
  if (List->isSyntacticForm() && List->getSemanticForm())
    List = List->getSemanticForm();
  return VisitStmt(List) &&
         llvm::all_of(List->children(),
                      [&](const Stmt *Part) { return TraverseStmt(Part); });
}

bool FlowBuilder::VisitStmt(const Stmt *S) {
  Visited = S;
  if (const auto *E = dyn_cast<Expr>(S)) {
    if (!Values.contains(E))
      if (const Value Loose = eval(E); E->isPRValue())
        use(Loose.Nodes, FlowUse::Escape, *E, "used here");
    return true;
  }
  if (const auto *Return = dyn_cast<ReturnStmt>(S);
      Return && Return->getRetValue() && Function)
    link(pass(Return->getRetValue()), portOf(*Function, -1));
  if (const auto *Switch = dyn_cast<SwitchStmt>(S))
    use(eval(Switch->getCond()).Nodes, FlowUse::Escape, *Switch->getCond(),
        "tested here");
  if (const auto *If = dyn_cast<IfStmt>(S))
    if (const auto *Block = dyn_cast<CompoundStmt>(If->getThen());
        Block && givesUp(Block->body_back(), AST))
      LastWords.insert_range(Block->body());
  if (const auto *Assembly = dyn_cast<AsmStmt>(S)) {
    const auto *Gnu = dyn_cast<GCCAsmStmt>(Assembly);
    // An empty one only keeps the optimiser at bay.
    if (!Gnu || !Gnu->getAsmString().empty())
      for (const Stmt *Operand : S->children())
        use(pass(cast<Expr>(Operand)), FlowUse::Escape, *cast<Expr>(Operand),
            "used by assembly code");
  }
  // What other statements hold is only run, or tested against zero.
  if (!isa<DeclStmt, SwitchCase>(S))
    for (const Stmt *Part : S->children())
      eval(dyn_cast_or_null<Expr>(Part));
  else if (const auto *Case = dyn_cast<SwitchCase>(S))
    eval(dyn_cast<Expr>(Case->getSubStmt()));
  return true;
}

bool FlowBuilder::VisitFunctionDecl(const FunctionDecl *D) {
  const int Count = static_cast<int>(D->getNumParams());
  const bool IsDefined =
      D->isThisDeclarationADefinition() || D->isPureVirtual();
  for (int Index = -1; Index < Count && IsDefined; ++Index)
    Graph[portOf(*D, Index)].Undefined.reset();
  if (const auto *Method = dyn_cast<CXXMethodDecl>(D))
    for (const CXXMethodDecl *Base : Method->overridden_methods()) {
      Graph.link(portOf(*D, -1), portOf(*Base, -1));
      for (const int Index : llvm::seq(Count))
        Graph.link(portOf(*Base, Index), portOf(*D, Index));
    }
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(D))
    for (const CXXCtorInitializer *Each : Constructor->inits())
      if (const FieldDecl *Field = Each->getAnyMember())
        link(pass(Each->getInit()), nodeOf(*Field));
  return true;
}

bool FlowBuilder::VisitVarDecl(const VarDecl *D) {
  const auto *Parameter = dyn_cast<ParmVarDecl>(D);
  if (D->isFileVarDecl())
    Visited = D->getInit();
  if (D->hasInit() &&
      !(Parameter && (Parameter->hasUnparsedDefaultArg() ||
                      Parameter->hasUninstantiatedDefaultArg())))
    link(pass(D->getInit()), nodeOf(*D));
  return true;
}

bool FlowBuilder::VisitFieldDecl(const FieldDecl *D) {
  if (const Expr *Default = D->getInClassInitializer())
    link(pass(Default), nodeOf(*D));
  return true;
}

FlowBuilder::Value FlowBuilder::eval(const Expr *E) {
  if (!E)
    return {};
  if (const auto [Known, IsNew] = Values.try_emplace(E); !IsNew)
    return Known->second;
  const Value Result = E->isInstantiationDependent() || E->getType().isNull()
                           ? Value()
                           : evalUncached(*E);
  return Values[E] = Result;
}

FlowBuilder::Value FlowBuilder::evalUncached(const Expr &E) {
  if (const Expr *Inner = E.IgnoreParens(); Inner != &E) {
    // The operands that _Generic and its like do not choose never run.
    for (const Stmt *Part : E.children())
      eval(cast<Expr>(Part));
    return eval(Inner);
  }
  if (isa<FullExpr, CXXBindTemporaryExpr, SubstNonTypeTemplateParmExpr>(E))
    return eval(cast<Expr>(*E.child_begin()));
  if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(&E))
    return eval(Opaque->getSourceExpr());
  if (const auto *Name = dyn_cast<DeclRefExpr>(&E))
    return evalName(*Name->getDecl(), E);
  if (const auto *Member = dyn_cast<MemberExpr>(&E)) {
    eval(Member->getBase());
    Value Field = evalName(*Member->getMemberDecl(), E);
    // The field of a temporary is a value in C.
    return E.isPRValue() ? Value{load(Field, E.getType(), E)} : Field;
  }
  if (const auto *Cast = dyn_cast<CastExpr>(&E))
    return evalCast(*Cast);
  if (const auto *Unary = dyn_cast<UnaryOperator>(&E))
    return evalUnary(*Unary);
  if (const auto *Binary = dyn_cast<BinaryOperator>(&E))
    return evalBinary(*Binary);
  if (const auto *Call = dyn_cast<CallExpr>(&E))
    return evalCall(*Call);
  if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(&E)) {
    if (!Size->isArgumentType())
      eval(Size->getArgumentExpr());
    return {sizeOf(*Size)};
  }
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&E)) {
    const Flows Base = eval(Element->getBase()).Nodes;
    return {constantOf(*Element->getIdx(), AST) == 0U ? Base : step(Base, E)};
  }
  if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(&E)) {
    for (const Stmt *Part : E.children())
      eval(cast<Expr>(Part));
    return {pass(Choice->getTrueExpr()) + pass(Choice->getFalseExpr())};
  }
  if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(&E))
    store(eval(Temporary->getSubExpr()).Nodes, {}, E.getType(), E);
  if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(&E))
    store(eval(Literal->getInitializer()).Nodes, {}, E.getType(), E);
  if (const auto *List = dyn_cast<InitListExpr>(&E)) {
    if (List->getNumInits() == 1 && (E.isGLValue() || isTracked(E.getType())))
      return eval(List->getInit(0));
    initialize(E.getType(), List->inits(), List->getInitializedFieldInUnion());
  }
  if (const auto *List = dyn_cast<CXXParenListInitExpr>(&E))
    initialize(E.getType(), List->getInitExprs(),
               List->getInitializedFieldInUnion());
  if (const auto *Construct = dyn_cast<CXXConstructExpr>(&E))
    call(Construct->getConstructor(), {},
         {Construct->getArgs(), Construct->getNumArgs()}, E);
  if (const auto *New = dyn_cast<CXXNewExpr>(&E))
    return evalNew(*New);
  if (const auto *Block = dyn_cast<StmtExpr>(&E))
    return eval(dyn_cast_or_null<Expr>(Block->getSubStmt()->body_back()));
  if (const auto *Atomic = dyn_cast<AtomicExpr>(&E))
    use(eval(Atomic->getPtr()).Nodes, FlowUse::Access, E, "accessed here");
  // The body of a lambda names the very variables that it captures.
  if (isa<LambdaExpr, CXXDeleteExpr, CXXNoexceptExpr, CXXTypeidExpr>(E))
    for (const Stmt *Part : E.children())
      eval(dyn_cast_or_null<Expr>(Part));

  const bool IsKnown = isa<CXXDefaultArgExpr, CXXDefaultInitExpr, CXXThisExpr,
                           ImplicitValueInitExpr, CXXScalarValueInitExpr>(E);
  const bool IsAddress = E.getType()->isPointerType() ||
                         isa<StringLiteral, CompoundLiteralExpr>(E);
  return {IsAddress && !IsKnown ? unknown(E, "here") : Flows()};
}

FlowBuilder::Value FlowBuilder::evalName(const ValueDecl &D, const Expr &At) {
  if (const auto *Callee = dyn_cast<FunctionDecl>(&D)) {
    if (!At.getType()->isPlaceholderType())
      takeAddress(*Callee, At);
    return {};
  }
  if (const auto *Binding = dyn_cast<BindingDecl>(&D))
    return eval(Binding->getBinding());
  const QualType Type = D.getType();
  if (Type->isReferenceType())
    return {{nodeOf(D)}};
  Value Result;
  if (const auto *Field = dyn_cast<FieldDecl>(&D))
    Result.Nodes = addressOf(*Field, At);
  if (isTracked(Type))
    Result.Slot = nodeOf(D);
  else if (Type->isArrayType() && isRaw(AST.getBaseElementType(Type)))
    Result.Nodes.push_back(nodeOf(D));
  return Result;
}

FlowBuilder::Value FlowBuilder::evalCast(const CastExpr &Cast) {
  const Expr &Operand = *Cast.getSubExpr();
  const QualType From = Operand.getType(), To = Cast.getType();
  const Value Given = eval(&Operand);
  switch (Cast.getCastKind()) {
  case CK_LValueToRValue:
    return {load(Given, To, Cast)};
  case CK_ToVoid:
  case CK_NullToPointer:
  case CK_PointerToBoolean:
  case CK_IntegralToBoolean:
    return {};
  case CK_ArrayToPointerDecay:
    return {Given.Nodes};
  case CK_LValueBitCast:
    return {convert(addressOf(Given, Operand), From, To, Operand, Cast)};
  case CK_LValueToRValueBitCast:
    return {load({convert(addressOf(Given, Operand), From, To, Operand, Cast)},
                 To, Cast)};
  case CK_PointerToIntegral:
    use(convert(Given.Nodes, From->getPointeeType(), AST.VoidTy, Operand, Cast),
        FlowUse::Arithmetic, Cast, "turned into a number");
    return {};
  case CK_IntegralToPointer:
    use(Given.Nodes, FlowUse::Escape, Cast, "turned into an address");
    return {convert(unknown(Cast, "a number"), AST.VoidTy, To->getPointeeType(),
                    Operand, Cast)};
  default:
    const bool ChangesPointee =
        From->isPointerType() && To->isPointerType() &&
        (Cast.getCastKind() == CK_BitCast || To->isVoidPointerType());
    return ChangesPointee ? Value{convert(Given.Nodes, From->getPointeeType(),
                                          To->getPointeeType(), Operand, Cast)}
                          : Given;
  }
}

Flows FlowBuilder::convert(Flows Pointer, QualType From, QualType To,
                           const Expr &Operand, const Expr &At) {
  if (From.isNull())
    return Pointer;
  const bool WasRaw = isRaw(AST.getBaseElementType(From)),
             IsRaw = isRaw(AST.getBaseElementType(To));
  const std::string Old = keyOfPointee(From), New = keyOfPointee(To);
  if ((WasRaw && IsRaw) || Old == New)
    return Pointer;
  const auto Quoted = [&](QualType Type) {
    return "'" +
           Type.getUnqualifiedType().getAsString(AST.getPrintingPolicy()) + "'";
  };
  const FlowId Before = Graph.add(), After = Graph.add();
  link(Pointer, Before);
  Graph.link(Before, After, FlowEdge::Retype);
  if (IsRaw) {
    Graph[After].Origin = {
        Old, noteAt(At.getSourceRange(), "a " + Quoted(From), AST)};
    erased(After, From, At);
    return {After};
  }
  const bool IsSized = !To->isIncompleteType() && To->isConstantSizeType();
  use({Before}, FlowUse::Cast, At, "taken for a " + Quoted(To),
      IsSized ? AST.getTypeSizeInChars(To).getQuantity() : 0, New);
  if (WasRaw) {
    restored(Before, To, Operand, At);
    return {After};
  }
  // What one pointer type stores, the other may load.
  if (From->isPointerType() && To->isPointerType()) {
    Graph.link(memoryOf(From), memoryOf(To));
    Graph.link(memoryOf(To), memoryOf(From));
  }
  punned(After, From, To, At);
  return {After};
}

FlowBuilder::Value FlowBuilder::evalUnary(const UnaryOperator &E) {
  const Expr &Operand = *E.getSubExpr();
  const Value Given = eval(&Operand);
  if (E.getOpcode() == UO_AddrOf)
    return {addressOf(Given, Operand)};
  if (E.getOpcode() == UO_LNot)
    return {};
  if (E.isArithmeticOp())
    use(Given.Nodes, FlowUse::Escape, E, "used in a calculation");
  if (!E.isIncrementDecrementOp())
    return {Given.Nodes};
  Flows New = load(Given, E.getType(), E);
  if (E.getType()->isPointerType())
    store(New = step(New, E), Given, E.getType(), E);
  else if (E.isDecrementOp())
    use(New, FlowUse::Escape, E, "counted down");
  return E.isGLValue() ? Given : Value{New};
}

FlowBuilder::Value FlowBuilder::evalBinary(const BinaryOperator &E) {
  Value Left = eval(E.getLHS()), Right = eval(E.getRHS());
  if (E.isCommaOp())
    return Right;
  if (E.isLogicalOp() || E.isPtrMemOp())
    return {};
  if (!E.isAssignmentOp())
    return {compute(E, Left.Nodes, Right.Nodes)};
  const QualType Type = E.getLHS()->getType();
  const Flows New = E.isCompoundAssignmentOp()
                        ? compute(E, load(Left, Type, E), Right.Nodes)
                        : Right.Nodes;
  store(New, Left, Type, E);
  return E.isGLValue() ? Left : Value{New};
}

Flows FlowBuilder::compute(const BinaryOperator &E, const Flows &Left,
                           const Flows &Right) {
  const bool IsLeftPointer = E.getLHS()->getType()->isPointerType(),
             IsRightPointer = E.getRHS()->getType()->isPointerType();
  if (IsLeftPointer && IsRightPointer) {
    if (!E.isEqualityOp())
      use(Left + Right, FlowUse::Arithmetic, E, "measured against another");
    else if (!Left.empty() && !Right.empty() &&
             isRaw(E.getLHS()->getType()->getPointeeType()))
      use(Left + Right, FlowUse::Match, E, "compared with another");
    return {};
  }
  if (E.isComparisonOp()) {
    if (!isExtreme(*E.getLHS(), AST) && !isExtreme(*E.getRHS(), AST))
      use(Left + Right, FlowUse::Escape, E, "compared here");
    return {};
  }
  if (!IsLeftPointer && !IsRightPointer) {
    if ((Left + Right).empty() || countsElements(E, AST))
      return {};
    if (!staysPositive(E, AST))
      use(Left + Right, FlowUse::Escape, E, "used in a calculation");
    return Left + Right;
  }
  use(IsLeftPointer ? Right : Left, FlowUse::Escape, E, "added to an address");
  return step(IsLeftPointer ? Left : Right, E);
}

Flows FlowBuilder::step(const Flows &Pointer, const Expr &At) {
  if (Pointer.empty())
    return {};
  use(Pointer, FlowUse::Arithmetic, At, "the base of pointer arithmetic");
  const FlowId Stepped = Graph.add();
  link(Pointer, Stepped, FlowEdge::Step);
  return {Stepped};
}

void FlowBuilder::initialize(QualType Type, Arguments Parts,
                             const FieldDecl *UnionField) {
  const RecordDecl *Record = Type->getAsRecordDecl();
  if (!Record) {
    for (const Expr *Part : Parts)
      if (Part)
        store(pass(Part), {}, Part->getType(), *Part);
    return;
  }
  const auto *Class = dyn_cast<CXXRecordDecl>(Record);
  Parts = Parts.drop_front(
      std::min<size_t>(Parts.size(), Class ? Class->getNumBases() : 0));
  for (const FieldDecl *Field : Record->fields())
    if (!Field->isUnnamedBitField() && !Parts.empty() &&
        (!UnionField || Field == UnionField))
      if (const Flows Given = pass(Parts.consume_front()); !Given.empty())
        link(Given, nodeOf(*Field));
}

FlowBuilder::Value FlowBuilder::evalNew(const CXXNewExpr &New) {
  const QualType Type = New.getAllocatedType();
  if (isRaw(Type))
    eval(New.getArraySize().value_or(nullptr));
  if (New.hasInitializer())
    store(pass(New.getInitializer()), {}, Type, New);
  const Expr *Place =
      New.getNumPlacementArgs() == 1 &&
              New.getOperatorNew()->isReservedGlobalPlacementOperator()
          ? New.getPlacementArg(0)
          : nullptr;
  if (Place)
    return {convert(eval(Place).Nodes, AST.VoidTy, Type, *Place, New)};
  return {isRaw(Type) ? Flows{Graph.add()} : Flows()};
}

FlowId FlowBuilder::nodeOf(const ValueDecl &D) {
  if (const auto Known = Declared.find(D.getCanonicalDecl());
      Known != Declared.end())
    return Known->second;
  const auto *Var = dyn_cast<VarDecl>(&D);
  const auto *Parameter = dyn_cast<ParmVarDecl>(&D);
  const auto *Owner = dyn_cast<FunctionDecl>(D.getDeclContext());
  FlowId Id = 0;
  if (Parameter && Owner) {
    Id = portOf(*Owner, static_cast<int>(Parameter->getFunctionScopeIndex()));
  } else if (Var && Var->hasLocalStorage()) {
    Id = Graph.add();
  } else {
    Id = Graph.named(keyOf(D)).first;
    Graph[Id].IsShared = true;
    const bool IsInMainFile = SM.isInMainFile(D.getLocation());
    if (Var ? Var->isExternallyVisible() : !IsInMainFile)
      Graph[Id].Name = nameOf(D);
  }
  const auto *Field = dyn_cast<FieldDecl>(&D);
  const bool IsForeign =
      SM.isInSystemHeader(D.getLocation()) ||
      (Field && Field->getParent()->isUnion() &&
       !(Field->getType()->isPointerType() &&
         Field->getType()->getPointeeType()->isRecordType()));
  const bool HasBytes = Var && Var->getType()->isArrayType() && Var->hasInit();
  if ((IsForeign || HasBytes) && !Graph[Id].Origin) {
    const Note Where = noteAt(IsForeign && Visited ? Visited->getSourceRange()
                                                   : D.getLocation(),
                              "'" + nameOf(D) + "'", AST);
    Graph[Id].Origin = {"", Where};
    if (IsForeign)
      Graph[Id].Uses.push_back(
          {.Where = {Where.Where, Where.Length, "stored in " + Where.Message}});
  }
  return Declared[D.getCanonicalDecl()] = Id;
}

FlowId FlowBuilder::memoryOf(QualType Type) {
  const FlowId Id = Graph.named("memory " + keyOfPointee(Type)).first;
  Graph[Id].IsShared = true;
  Graph[Id].Name = "*";
  return Id;
}

Flows FlowBuilder::load(const Value &Place, QualType Type, const Expr &At) {
  use(Place.Nodes, FlowUse::Access, At, "accessed as bytes");
  if (Place.Slot)
    return {*Place.Slot};
  return Type->isPointerType() ? Flows{memoryOf(Type)} : Flows();
}

void FlowBuilder::store(const Flows &New, const Value &Place, QualType Type,
                        const Expr &At) {
  use(Place.Nodes, FlowUse::Access, At, "accessed as bytes");
  if (Place.Slot || Type->isPointerType())
    link(New, Place.Slot ? *Place.Slot : memoryOf(Type));
  else
    use(New, FlowUse::Escape, At, "stored here");
}

Flows FlowBuilder::pass(const Expr *E) {
  return E && E->isGLValue() ? addressOf(eval(E), *E) : eval(E).Nodes;
}

Flows FlowBuilder::addressOf(const Value &Place, const Expr &At) {
  const QualType Type = At.getType();
  if (Place.Slot)
    store({*Place.Slot}, {}, Type, At);
  if (Place.Slot && Type->isPointerType())
    Graph.link(memoryOf(Type), *Place.Slot);
  return Place.Nodes;
}

void FlowBuilder::link(const Flows &From, FlowId To, FlowEdge::Kind What,
                       uint32_t Call) {
  for (const FlowId Each : From)
    Graph.link(Each, To, What, Call);
}

void FlowBuilder::use(const Flows &Values, FlowUse::Kind What, const Expr &At,
                      const llvm::Twine &How, uint64_t Bytes,
                      std::string Type) {
  for (const FlowId Each : Values)
    if (llvm::none_of(Graph[Each].Uses, [&](const FlowUse &Old) {
          return Old.What == What && Old.Bytes == Bytes && Old.Type == Type;
        }))
      Graph[Each].Uses.push_back(
          {What, Bytes, Type, noteAt(At.getSourceRange(), How.str(), AST)});
}

Flows FlowBuilder::unknown(const Expr &At, const llvm::Twine &From) {
  const FlowId Id = Graph.add();
  Graph[Id].Origin = {"", noteAt(At.getSourceRange(), From.str(), AST)};
  return {Id};
}

} // namespace tma::analysis
