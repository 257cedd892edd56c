#include "rules/analysis/selects/Hazards.h"

#include "rules/analysis/layout/Calls.h"
#include "rules/analysis/selects/Changes.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

/// The values that an integer may have. No product of two overflows the type.
struct Range {
  using Number = __int128;
  static constexpr Number Huge = Number(1) << 62;
  Number Low, High;

  bool isIn(Range Other) const {
    return Other.Low <= Low && High <= Other.High;
  }
  bool has(Number N) const { return Low <= N && N <= High; }
};

Range rangeOf(QualType Type, const ASTContext &AST) {
  const Range::Number Count = Range::Number(1)
                              << std::min(AST.getIntWidth(Type), 100U);
  return Type->isSignedIntegerOrEnumerationType()
             ? Range{-Count / 2, Count / 2 - 1}
             : Range{0, Count - 1};
}

Range rangeOf(const Expr *E, const ASTContext &AST);

/// As if nothing wrapped around.
std::optional<Range> resultOf(const BinaryOperator &E, const ASTContext &AST) {
  if (E.isComparisonOp() || E.isLogicalOp())
    return Range{0, 1};
  if (!E.getLHS()->getType()->isIntegerType() ||
      !E.getRHS()->getType()->isIntegerType())
    return std::nullopt;
  const Range A = rangeOf(E.getLHS(), AST), B = rangeOf(E.getRHS(), AST);
  const bool AreSmall = A.isIn({-Range::Huge, Range::Huge}) &&
                        B.isIn({-Range::Huge, Range::Huge});
  const bool IsCount = B.isIn({0, 62});
  switch (E.getOpcode()) {
  case BO_Add:
    return Range{A.Low + B.Low, A.High + B.High};
  case BO_Sub:
    return Range{A.Low - B.High, A.High - B.Low};
  case BO_Mul:
    if (!AreSmall)
      return std::nullopt;
    return std::make_from_tuple<Range>(std::minmax(
        {A.Low * B.Low, A.Low * B.High, A.High * B.Low, A.High * B.High}));
  case BO_Div:
    if (B.Low <= 0)
      return std::nullopt;
    return Range{std::min<Range::Number>(A.Low / B.Low, 0),
                 std::max<Range::Number>(A.High / B.Low, 0)};
  case BO_Rem:
    if (B.Low <= 0)
      return std::nullopt;
    return Range{A.Low < 0 ? 1 - B.High : 0, B.High - 1};
  case BO_And:
    if (A.Low < 0 && B.Low < 0)
      return std::nullopt;
    return Range{0, A.Low < 0 || (B.Low >= 0 && B.High < A.High) ? B.High
                                                                 : A.High};
  case BO_Shr:
    if (!IsCount)
      return std::nullopt;
    return Range{std::min<Range::Number>(A.Low >> B.Low, 0),
                 std::max<Range::Number>(A.High >> B.Low, 0)};
  case BO_Shl:
    if (!IsCount || !AreSmall || A.Low < 0)
      return std::nullopt;
    return Range{0, A.High << B.High};
  default:
    return std::nullopt;
  }
}

Range rangeOf(const Expr *E, const ASTContext &AST) {
  if (const std::optional<int64_t> Known = integerOf(E, AST))
    return {*Known, *Known};
  E = E->IgnoreParens();
  const Range All = rangeOf(E->getType(), AST);
  std::optional<Range> Exact;
  if (const auto *Binary = dyn_cast<BinaryOperator>(E)) {
    Exact = resultOf(*Binary, AST);
  } else if (const auto *Cast = dyn_cast<CastExpr>(E)) {
    if (Cast->getSubExpr()->getType()->isIntegralOrEnumerationType() &&
        !Cast->isGLValue())
      Exact = rangeOf(Cast->getSubExpr(), AST);
  }
  return Exact && Exact->isIn(All) ? *Exact : All;
}

Hazard hazardOf(const BinaryOperator &E, const ASTContext &AST) {
  const Expr *Left = E.getLHS(), *Right = E.getRHS();
  const QualType Type = E.getType();
  if (E.isAssignmentOp() || E.isPtrMemOp() || E.isCommaOp())
    return {Hazard::Unknown};
  if (E.isAdditiveOp() && Type->isPointerType())
    return {Hazard::BadOperand,
            Left->getType()->isPointerType() ? Right : Left};
  if (E.isAdditiveOp() && Left->getType()->isPointerType())
    return {Hazard::Unrelated};
  if (E.getOpcode() == BO_Div || E.getOpcode() == BO_Rem) {
    const bool IsSafe = Type->isIntegerType() ? !rangeOf(Right, AST).has(0) &&
                                                    !rangeOf(Right, AST).has(-1)
                                              : Right->isEvaluatable(AST);
    return IsSafe ? Hazard() : Hazard{Hazard::BadOperand, Right, "1"};
  }
  if (!Type->isIntegerType())
    return {};
  const bool IsSigned = Type->isSignedIntegerType() &&
                        !AST.getLangOpts().isSignedOverflowDefined();
  const std::optional<Range> Result = resultOf(E, AST);
  const bool Fits = Result && Result->isIn(rangeOf(Type, AST));
  if (E.isShiftOp()) {
    const bool IsCount =
        rangeOf(Right, AST).isIn({0, AST.getIntWidth(Type) - 1});
    if (E.getOpcode() == BO_Shl && Type->isSignedIntegerType() && !Fits &&
        !AST.getLangOpts().CPlusPlus20)
      return {Hazard::Overflow, IsCount ? nullptr : Right};
    return IsCount ? Hazard() : Hazard{Hazard::BadOperand, Right};
  }
  return {IsSigned && !Fits && (E.isAdditiveOp() || E.getOpcode() == BO_Mul)
              ? Hazard::Overflow
              : Hazard::None};
}

Hazard hazardOf(const CastExpr &E) {
  switch (E.getCastKind()) {
  case CK_FloatingToIntegral:
    return {Hazard::BadOperand, E.getSubExpr()};
  case CK_IntegralCast:
    if (const auto *Enum = E.getType()->getAsEnumDecl())
      if (!Enum->isFixed() && Enum->getLangOpts().CPlusPlus)
        return {Hazard::BadOperand, E.getSubExpr()};
    return {};
  case CK_BaseToDerived:
  case CK_Dynamic:
  case CK_LValueBitCast:
  case CK_LValueToRValueBitCast:
  case CK_AtomicToNonAtomic:
    return {Hazard::Unknown};
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase:
    return {llvm::any_of(E.path(), std::mem_fn(&CXXBaseSpecifier::isVirtual))
                ? Hazard::Unknown
                : Hazard::None};
  default:
    return {};
  }
}

Hazard hazardOf(const CallExpr &E, const ASTContext &AST) {
  const FunctionDecl *Callee = E.getDirectCallee();
  if (!Callee)
    return {Hazard::Unknown};
  StringRef Name = nameOf(E);
  Name.consume_front("__builtin_");
  if (Callee->getBuiltinID() || Callee->isInStdNamespace()) {
    if (Name.ends_with("abs") && E.getNumArgs() == 1 &&
        E.getType()->isIntegerType())
      return rangeOf(E.getArg(0), AST).has(rangeOf(E.getType(), AST).Low)
                 ? Hazard{Hazard::BadOperand, E.getArg(0)}
                 : Hazard();
    for (const StringRef Stem : {"abs", "fabs", "fmin", "fmax", "floor", "ceil",
                                 "copysign", "popcount", "bswap", "expect"})
      if (Name.starts_with(Stem) && !objectOf(E) &&
          E.getType()->isArithmeticType())
        return {};
    if (llvm::is_contained({"isalpha", "isalnum", "isdigit", "isspace",
                            "isupper", "islower", "toupper", "tolower"},
                           Name) &&
        E.getNumArgs() == 1)
      return rangeOf(E.getArg(0), AST).isIn({0, 255})
                 ? Hazard()
                 : Hazard{Hazard::BadOperand, E.getArg(0)};
  }
  if (isLibraryQuery(E))
    return {elementOf(&E) || Name == "min" || Name == "max" ||
                    (E.isPRValue() && !isa<CXXOperatorCallExpr>(E))
                ? Hazard::None
                : Hazard::Unknown};
  return {isTotal(*Callee) ? Hazard::None : Hazard::Unknown};
}

/// Whether it lies in what \p Function is given, in its own variables, or in a
/// constant.
bool isAtHand(const Expr *Object, const FunctionDecl &Function) {
  const ASTContext &AST = Function.getASTContext();
  const Expr *Part = bare(Object);
  if (const auto *Choice = dyn_cast<ConditionalOperator>(Part))
    return isAtHand(Choice->getTrueExpr(), Function) &&
           isAtHand(Choice->getFalseExpr(), Function);
  if (const auto *Call = dyn_cast<CallExpr>(Part); Call && selectionOf(*Call))
    return llvm::all_of(Call->arguments(), [&](const Expr *Each) {
      return !bare(Each)->isGLValue() || isAtHand(Each, Function);
    });
  for (; wholeOf(Part); Part = wholeOf(Part))
    if (!isInBounds(Part, AST))
      return false;
  const VarDecl *Var = variableOf(Part);
  if (!Var)
    return pointerOf(Part) && isa<CXXThisExpr>(bare(pointerOf(Part))) &&
           !Function.getParent()->getParent()->isFunctionOrMethod() &&
           !(isa<MemberExpr>(Part) && cast<MemberExpr>(Part)
                                          ->getMemberDecl()
                                          ->getType()
                                          ->isReferenceType());
  return isConstant(Object, AST) ||
         (Var->hasLocalStorage() && Var->getDeclContext() == &Function &&
          (isa<ParmVarDecl>(Var) ||
           (Var->hasInit() && Var->getType()->isScalarType())));
}

bool isTotal(const Stmt *S, const FunctionDecl &Function) {
  if (const auto *E = dyn_cast<Expr>(S)) {
    if (E->isPRValue() && E->isEvaluatable(Function.getASTContext()))
      return true;
    const auto *Call = dyn_cast<CallExpr>(E);
    const auto IsGiven = [&](const Expr *Operand) {
      return !Operand || !Operand->isGLValue() || isAtHand(Operand, Function);
    };
    if (selects::hazardOf(E, Function.getASTContext()).Kind != Hazard::None ||
        !IsGiven(readBy(E)) ||
        (Call && !selectionOf(*Call) &&
         (!llvm::all_of(Call->arguments(), IsGiven) ||
          !IsGiven(objectOf(*Call)))) ||
        (pointerOf(E) && !isa<CXXThisExpr>(bare(pointerOf(E)))) ||
        (elementOf(E) && !(wholeOf(E) && IsGiven(E))))
      return false;
  } else if (!isa<CompoundStmt, ReturnStmt, IfStmt, DeclStmt, NullStmt>(S)) {
    return false;
  }
  return llvm::all_of(
      operandsOf(S), [&](const Stmt *Part) { return isTotal(Part, Function); });
}

/// Whether it cannot run off its end.
bool returns(const Stmt *S) {
  if (const auto *If = dyn_cast<IfStmt>(S))
    return If->getElse() && returns(If->getThen()) && returns(If->getElse());
  const auto *Block = dyn_cast<CompoundStmt>(S);
  return Block ? llvm::any_of(Block->body(), returns) : isa<ReturnStmt>(S);
}

} // namespace

std::optional<int64_t> integerOf(const Expr *E, const ASTContext &AST) {
  Expr::EvalResult Result;
  return E->EvaluateAsInt(Result, AST) ? Result.Val.getInt().tryExtValue()
                                       : std::nullopt;
}

const Expr *readBy(const Expr *E) {
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return Cast->getCastKind() == CK_LValueToRValue ? Cast->getSubExpr()
                                                    : nullptr;
  const auto *Copy = dyn_cast<CXXConstructExpr>(E);
  return Copy && Copy->getNumArgs() == 1 && Copy->getConstructor()->isTrivial()
             ? Copy->getArg(0)
             : nullptr;
}

bool isInBounds(const Expr *Part, const ASTContext &AST) {
  const std::optional<Element> Indexed = elementOf(Part);
  if (!Indexed)
    return true;
  const QualType Type = bare(Indexed->Base)->getType();
  Range::Number Length = 0;
  if (const ConstantArrayType *Array = AST.getAsConstantArrayType(Type))
    Length = Array->getZExtSize();
  else if (containerName(Type) == "array")
    Length = cast<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl())
                 ->getTemplateArgs()[1]
                 .getAsIntegral()
                 .getZExtValue();
  return (Indexed->Index ? rangeOf(Indexed->Index, AST) : Range{0, 0})
      .isIn({0, Length - 1});
}

bool isConstant(const Expr *Object, const ASTContext &AST) {
  const VarDecl *Var = rootOf(Object);
  return Var && Var->hasGlobalStorage() && !Var->isWeak() &&
         Var->getType().isConstant(AST) && Object->getType().isConstQualified();
}

bool isTotal(const FunctionDecl &Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
  const FunctionDecl *Definition = nullptr;
  if (!Function.hasBody(Definition) || !Definition->getBody() ||
      Definition->isWeak() || (Method && Method->isVirtual()) ||
      !Function.getReturnType()->isScalarType())
    return false;
  // This also rules out recursion.
  return forEachRun(Definition->getBody(), [](const Stmt *) {}) &&
         returns(Definition->getBody()) &&
         isTotal(Definition->getBody(), *Definition);
}

Hazard hazardOf(const Expr *E, const ASTContext &AST) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return hazardOf(*Binary, AST);
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return hazardOf(*Cast);
  if (const auto *Call = dyn_cast<CallExpr>(E))
    return hazardOf(*Call, AST);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E)) {
    if (Unary->isIncrementDecrementOp())
      return {Hazard::Unknown};
    const bool Overflows =
        Unary->getOpcode() == UO_Minus && E->getType()->isSignedIntegerType() &&
        rangeOf(Unary->getSubExpr(), AST).has(rangeOf(E->getType(), AST).Low);
    return {Overflows ? Hazard::Overflow : Hazard::None};
  }
  if (const auto *Made = dyn_cast<CXXConstructExpr>(E))
    return {Made->getConstructor()->isTrivial() ||
                    (containerName(E->getType()) == "pair" &&
                     llvm::equal(Made->arguments(),
                                 E->getType()->getAsRecordDecl()->fields(),
                                 [](const Expr *A, const FieldDecl *B) {
                                   return A->getType()->isIntegerType() ||
                                          ASTContext::hasSameUnqualifiedType(
                                              A->getType(), B->getType());
                                 }))
                ? Hazard::None
                : Hazard::Unknown};
  const bool IsInert =
      isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, ParenExpr, FullExpr,
          ConditionalOperator, CXXThisExpr, IntegerLiteral, FloatingLiteral,
          CharacterLiteral, StringLiteral, CXXBoolLiteralExpr, InitListExpr,
          CXXNullPtrLiteralExpr, GNUNullExpr, UnaryExprOrTypeTraitExpr,
          MaterializeTemporaryExpr, CompoundLiteralExpr, ImplicitValueInitExpr,
          SubstNonTypeTemplateParmExpr, CXXDefaultInitExpr>(E);
  return {IsInert ? Hazard::None : Hazard::Unknown};
}

} // namespace tma::selects
