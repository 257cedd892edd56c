// Expressions, but for those that reach memory or call.
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/latency/ahead/Slicer.h"

using namespace clang;
using namespace tma::arrays;
using namespace tma::analysis;

namespace tma::latency {
namespace {

/// A step of no more leaves a walk dense enough for the hardware.
constexpr int64_t SmallFactor = 64;

std::optional<llvm::APSInt> constantOf(const Expr *E, const Program &Code) {
  Expr::EvalResult Value;
  if (!Code.knows(E) || !E->EvaluateAsInt(Value, Code.contextOf(E)))
    return std::nullopt;
  return Value.Val.getInt();
}

/// Whether the operands are so narrow that no sum or product of two overflows.
bool areNarrow(const BinaryOperator &E, const Program &Code) {
  const ASTContext &AST = Code.contextOf(&E);
  const auto Bits = [&](const Expr *Operand) -> uint64_t {
    const std::optional<llvm::APSInt> Value = constantOf(Operand, Code);
    const QualType Type = Operand->IgnoreParenImpCasts()->getType();
    return Value ? Value->getSignificantBits()
                 : AST.getTypeSize(Type) + Type->isUnsignedIntegerType();
  };
  return Bits(E.getLHS()) + Bits(E.getRHS()) <= AST.getTypeSize(E.getType());
}

} // namespace

bool Slicer::vouch(Fact &F) const {
  if (F.StaleBy || F.UnknownAt)
    return false;
  if (F.isStill() && Here.IsCurrent)
    return true;
  if (!Here.Unreached)
    F += {.Level = Here.Guards.Level, .Needs = Here.Guards.Needs};
  return !Here.Unreached;
}

bool Slicer::check(Fact &F, llvm::function_ref<std::string()> Test) {
  const std::string Text = Here.Sum || F.UnknownAt ? "" : Test();
  if (!Text.empty())
    F.Needs.insert(add({Line::Scope, "if (" + Text + ")"}));
  return !Text.empty();
}

Fact Slicer::refused(Fact F, const Stmt *At) const {
  const Stmt *Cause = F.StaleBy        ? F.StaleBy
                      : Here.Unreached ? Here.Unreached
                                       : At;
  StringRef Why = "this may change what a later iteration reads, so a "
                  "look-ahead could read out of bounds";
  if (Cause == Does.Opaque)
    Why = "this may do anything, so a look-ahead could read what the loop "
          "never does";
  else if (Cause == Does.Exit || Cause == Pace.OtherTest)
    Why = "this may end the loop early, so a look-ahead could read what the "
          "loop never does";
  else if (!F.StaleBy)
    Why = "whether a later iteration gets past this is not known in advance";
  const Motion Moves = F.Outer;
  F += Fact::unknown(Cause, Why);
  F.Outer = Moves;
  return F;
}

Fact Slicer::risky(Fact F, const Stmt *At) const {
  return vouch(F) ? F : refused(std::move(F), At);
}

Fact Slicer::read(const Expr *E) {
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E->IgnoreParens()))
    return choice(Choice, Choice->getCond(), Choice->getTrueExpr(),
                  Choice->getFalseExpr());
  Fact F = evaluate(E);
  if (E->isGLValue() && !F.IsPrivate)
    return load(F, E, Memory.of(E));
  F.IsPrivate = F.IsScratch = false;
  return F;
}

Fact Slicer::evaluate(const Expr *E) {
  if (Budget == 0)
    return Fact::unknown(Loop,
                         "the loop and its callees are too large to analyse");
  --Budget;
  E = E->IgnoreParens();
  if (Result.Work && E == Result.Work->Front)
    return {.Outer = Motion::Scattered, .IsPrivate = true};
  if (const auto *Full = dyn_cast<FullExpr>(E))
    return evaluate(Full->getSubExpr());
  if (E->isPRValue() && Code.knows(E) &&
      (isa<FloatingLiteral, CXXNullPtrLiteralExpr, GNUNullExpr,
           ImplicitValueInitExpr, CXXScalarValueInitExpr>(E) ||
       constantOf(E, Code)))
    return {};
  if (isa<StringLiteral, PredefinedExpr>(E))
    return {.IsPrivate = true};
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E))
    return Default->getExpr()->isEvaluatable(
               Default->getParam()->getASTContext())
               ? Fact{.IsPrivate = E->isGLValue()}
               : Fact::unknown(E, "this has a default argument");
  if (const Cursor *Moved = E == bare(E) ? cursorOf(E) : nullptr) {
    const Fact Later{.Outer = Motion::Steady, .IsPrivate = true};
    // Only the bounded one is known to stay within its type or its array.
    const bool IsSafe = Moved->Var->getType()->isUnsignedIntegerType() ||
                        (Moved->Var == Pace.Bounded &&
                         (std::abs(Moved->Step) == 1 || !isPastUpdate(E)));
    return IsSafe ? Later : risky(Later, E);
  }
  if (const auto *Use = dyn_cast<DeclRefExpr>(E))
    return name(*Use);
  if (isa<CXXThisExpr>(E))
    return In->This;
  if (const auto *Member = dyn_cast<MemberExpr>(E))
    return member(*Member);
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
    return element(E, Element->getBase(), Element->getIdx());
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return cast(*Cast);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return unary(*Unary);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return binary(*Binary);
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(E))
    return evaluate(Rewritten->getSemanticForm());
  if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E)) {
    Fact Value = evaluate(Temporary->getSubExpr());
    Value.IsPrivate = true;
    return Value;
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E)) {
    const Fact Value = choice(E, Choice->getCond(), Choice->getTrueExpr(),
                              Choice->getFalseExpr());
    return E->isGLValue()
               ? Value + Fact::unknown(E, "this is one of two objects")
               : Value;
  }
  if (const std::optional<Call> Made = Call::of(E))
    return call(E, *Made);
  if (const auto *Block = dyn_cast<StmtExpr>(E);
      Block && Here.Sum && E->getType()->isVoidType()) {
    replay(Block->getSubStmt());
    return {};
  }
  Fact All;
  if (!isa<UnaryExprOrTypeTraitExpr, StmtExpr>(E))
    for (const Stmt *Part : Code.childrenOf(E))
      if (const auto *Operand = dyn_cast<Expr>(Part))
        All += read(Operand);
  const bool HasReference =
      E->getType()->isRecordType() &&
      llvm::any_of(E->getType()->getAsRecordDecl()->fields(),
                   [](auto *F) { return F->getType()->isReferenceType(); });
  return isa<InitListExpr>(E) && !HasReference && E->isPRValue()
             ? All
             : Fact::unknown(E, "this has effects") += All;
}

Fact Slicer::name(const DeclRefExpr &E) {
  const ValueDecl *Var = E.getDecl();
  if (const auto Known = In->Locals.find(Var); Known != In->Locals.end()) {
    Fact Value = Known->second.Value;
    blame(Value, &E);
    if (Value.IsScratch && Here.Sum) {
      const Changes &Made = Memory.All.values().changesTo(Code.entity(Var));
      if (Made.Escapes || !Made.Writes.empty())
        (Value += *Here.Sum).Anchor.reset();
    }
    return Value;
  }
  if (!isa<VarDecl, BindingDecl>(Var))
    return {.IsPrivate = true};
  const auto *Plain = dyn_cast<VarDecl>(Var);
  const bool IsStatic = Plain && !Plain->hasLocalStorage();
  if (!IsStatic && In != &Top &&
      isWithin(Var->getLocation(), In->Text,
               Var->getASTContext().getSourceManager()))
    return Fact::unknown(&E,
                         "this is declared where the look-ahead does not go");
  if (&Var->getASTContext() != &AST || IsStatic)
    return Plain && Plain->getTLSKind() != VarDecl::TLS_Dynamic
               ? Fact()
               : Fact::unknown(&E, "this has effects");
  const SourceManager &SM = AST.getSourceManager();
  if (isWithin(Var->getLocation(), bodyOf(Loop), SM) ||
      (!Var->getType()->isReferenceType() && Var->getType()->isScalarType() &&
       !writesIn(Var, Loop, Memory.All).empty()))
    return Fact::unknown(&E, llvm::all_of(writesIn(Var, Loop, Memory.All),
                                          [&](const Stmt *Write) {
                                            return stepOf(
                                                llvm::cast<Expr>(Write), Code);
                                          })
                                 ? StringRef(NoCursor)
                                 : StringRef(Carried));
  if (Request.Rows && isWithin(Var->getLocation(), Request.Rows->Outer, SM))
    return {.StaleBy = &E};
  // It may have a value only where the loop uses it.
  if (Plain && Plain->getType()->isScalarType() && !Plain->hasInit() &&
      !isa<ParmVarDecl>(Plain))
    return risky({}, &E);
  return {};
}

Fact Slicer::cast(const CastExpr &E) {
  const Expr *Operand = E.getSubExpr();
  switch (E.getCastKind()) {
  case CK_LValueToRValue:
    return read(Operand);
  case CK_ArrayToPointerDecay: {
    const Fact Place = evaluate(Operand);
    return Place.IsPrivate &&
                   !isa<StringLiteral, PredefinedExpr>(Operand->IgnoreParens())
               ? Place + Fact::unknown(
                             &E, "this takes the address of a local variable")
               : Place;
  }
  case CK_FloatingToIntegral:
  case CK_BaseToDerived:
    return risky(evaluate(Operand), &E);
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase:
    // To find a virtual base reads the object.
    if (llvm::none_of(E.path(), std::mem_fn(&CXXBaseSpecifier::isVirtual)))
      return evaluate(Operand);
    [[fallthrough]];
  case CK_Dynamic:
  case CK_LValueToRValueBitCast:
  case CK_LValueBitCast:
  case CK_AtomicToNonAtomic:
    return read(Operand) + Fact::unknown(&E, "this cast reads memory");
  default:
    return evaluate(Operand);
  }
}

Fact Slicer::store(const Expr *E, const Fact &Place, const Fact &Value) {
  if (!Here.Sum || !Place.IsScratch)
    return Fact::unknown(
        E, "the address comes from code with effects, which cannot be run "
           "early; compute a batch of the values into an array first, and the "
           "loop over that can be prefetched");
  *Here.Sum += Place + Value;
  Fact Result = *Here.Sum;
  Result.IsPrivate = Result.IsScratch = true;
  return Result;
}

Fact Slicer::unary(const UnaryOperator &E) {
  const Expr *Operand = E.getSubExpr();
  if (E.getOpcode() == UO_Deref)
    return pointee(Operand);
  Fact F = evaluate(Operand);
  if (E.getOpcode() == UO_AddrOf)
    return F.IsPrivate
               ? F + Fact::unknown(&E,
                                   "this takes the address of a local variable")
               : F;
  const bool MayOverflow = !Operand->getType()->isUnsignedIntegerType() &&
                           !Operand->getType()->isFloatingType();
  if (E.isIncrementDecrementOp()) {
    touch(F, Operand);
    return store(&E, F, MayOverflow ? risky(F, &E) : F);
  }
  F = Fact() + F;
  return E.getOpcode() == UO_Minus && MayOverflow ? risky(F, &E) : F;
}

Fact Slicer::binary(const BinaryOperator &E) {
  if (E.isLogicalOp())
    return E.getOpcode() == BO_LAnd
               ? choice(&E, E.getLHS(), E.getRHS(), nullptr)
               : choice(&E, E.getLHS(), nullptr, E.getRHS());
  if (E.isAssignmentOp()) {
    const Fact Value = read(E.getRHS());
    const Fact Place = evaluate(E.getLHS());
    touch(Place, E.getLHS());
    return store(&E, Place,
                 E.isCompoundAssignmentOp() && Here.Sum
                     ? arithmetic(E, Place, Value)
                     : Value);
  }
  const Fact Left = evaluate(E.getLHS());
  Fact Right = evaluate(E.getRHS());
  if (E.isCommaOp())
    return Right += Left;
  return E.isPtrMemOp()
             ? Fact::unknown(&E, "this goes through a pointer to a member")
             : arithmetic(E, Left, Right);
}

Fact Slicer::arithmetic(const BinaryOperator &E, const Fact &Left, Fact Right) {
  const auto *Compound = dyn_cast<CompoundAssignOperator>(&E);
  const BinaryOperatorKind Op =
      Compound ? BinaryOperator::getOpForCompoundAssignment(E.getOpcode())
               : E.getOpcode();
  const QualType Type =
      Compound ? Compound->getComputationResultType() : E.getType();
  const std::optional<llvm::APSInt> Amount = constantOf(E.getRHS(), Code);
  const std::optional<llvm::APSInt> Factor =
      Amount ? Amount : constantOf(E.getLHS(), Code);
  const bool IsSigned = Type->isSignedIntegerType();
  const unsigned Bits = Code.contextOf(&E).getTypeSize(Type);

  Fact F = Left + Right;
  if (Op == BO_Mul && !(Factor && *Factor <= SmallFactor))
    F.stir(Left.isStill() || Right.isStill() ? Motion::Strided
                                             : Motion::Scattered);
  else if (Op == BO_Shl)
    F.stir(Motion::Strided);
  else if (Op == BO_Xor || Op == BO_Or)
    F.stir(Motion::Scattered);
  // What is left of a large multiple is a hash.
  for (Motion *Each : {&F.Outer, &F.Inner})
    if (*Each == Motion::Strided &&
        llvm::is_contained({BO_Rem, BO_And, BO_Shr}, Op))
      *Each = Motion::Scattered;

  if (Type->isFloatingType())
    return Compound && E.getType()->isIntegerType() ? risky(F, &E) : F;
  if (E.getLHS()->getType()->isPointerType() ||
      E.getRHS()->getType()->isPointerType())
    return E.isEqualityOp() ? F : risky(F, &E);
  const bool Divides = Op == BO_Div || Op == BO_Rem;
  const bool Shifts = Op == BO_Shl || Op == BO_Shr;
  const bool MayOverflow =
      IsSigned &&
      (Op == BO_Shl || ((Op == BO_Add || Op == BO_Sub || Op == BO_Mul) &&
                        (Compound || !areNarrow(E, Code))));
  if (MayOverflow)
    return risky(F, &E);
  if ((!Divides && !Shifts) ||
      (Amount && *Amount >= Divides && (Divides || *Amount < Bits)) || vouch(F))
    return F;
  // What is divided does not matter, but for the least integer over -1.
  if (!(Divides && IsSigned) && vouch(Right))
    return F += Right;
  const bool IsChecked = check(F, [&] {
    return Divides ? operand(E.getRHS(), F) + " > 0"
                   : asSize(E.getRHS(), F) + " < " + llvm::utostr(Bits);
  });
  return IsChecked ? F : refused(F, &E);
}

Fact Slicer::choice(const Expr *E, const Expr *Test, const Expr *Then,
                    const Expr *Else) {
  Fact All = read(Test);
  const Fact Outcome = All;
  for (const Expr *Arm : {Then, Else})
    if (Arm && !Here.Sum)
      under(Test, Outcome, Arm == Then, [&] { read(Arm); });
  // Its text is copied whole, so the arms can have no tests of their own.
  const bool WasCurrent = std::exchange(Here.IsCurrent, false);
  const Stmt *Unreached = Here.Unreached;
  Here.Unreached = Unreached ? Unreached : Outcome.StaleBy;
  for (const Expr *Arm : {Then, Else})
    if (Arm)
      All += replayed([&] { return read(Arm); });
  Here.Unreached = Unreached;
  Here.IsCurrent = WasCurrent && !Does.mayLeave(E);
  return All;
}

} // namespace tma::latency
