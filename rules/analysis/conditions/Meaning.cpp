// Works backwards, from the values that are wanted of an expression to those
// of its operand, until it arrives at something unknown.
#include "rules/analysis/conditions/Meaning.h"

#include "rules/analysis/conditions/Effort.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTContext.h"

using namespace clang;

namespace tma::conditions {
namespace {

constexpr unsigned MaxDepth = 6;
constexpr unsigned MaxStatements = 20'000;
constexpr Number MaxEnumerated = 256;
/// Beyond the ranks of all numbers.
constexpr Number NaN = Number{1} << 64;

Values satisfying(BinaryOperatorKind Op, Number Bound) {
  switch (Op) {
  case BO_LT:
    return {-Huge, Bound - 1};
  case BO_LE:
    return {-Huge, Bound};
  case BO_EQ:
    return Values::only(Bound);
  default:
    return ~satisfying(BinaryOperator::negateComparisonOp(Op), Bound);
  }
}

/// Integers that are ordered as the doubles are.
std::optional<Number> rankOf(Term T) {
  llvm::APFloat Value(0.0);
  bool IsInexact = false;
  if (!T.E->EvaluateAsFloat(Value, T.context()) || Value.isNaN())
    return std::nullopt;
  Value.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmTowardZero,
                &IsInexact);
  const Number Size = abs(Value).bitcastToAPInt().getZExtValue();
  return IsInexact ? std::nullopt
                   : std::optional(Value.isNegative() ? -Size : Size);
}

Term withoutWidening(Term T) {
  T = T.resolved();
  const auto *Cast = T.as<CastExpr>();
  return Cast && Cast->getCastKind() == CK_FloatingCast &&
                 T.context().getFloatingTypeOrder(
                     T.type(), Cast->getSubExpr()->getType()) >= 0
             ? withoutWidening(T(Cast->getSubExpr()))
             : T;
}

std::optional<Number> apply(BinaryOperatorKind Op, Number Left, Number Right) {
  if (Op == BO_And || Op == BO_Or || Op == BO_Xor)
    return Op == BO_And  ? Left & Right
           : Op == BO_Or ? Left | Right
                         : Left ^ Right;
  if (Op == BO_Shr && Right >= 0 && Right < 32)
    return Left >> Right;
  if ((Op == BO_Div || Op == BO_Rem) && Right > 0)
    return Op == BO_Div ? Left / Right : Left % Right;
  return std::nullopt;
}

/// For an element of a small constant table, where the wanted values are in it.
std::optional<Values> indicesOf(Term T, const Values &Wanted) {
  const auto *Subscript = T.as<ArraySubscriptExpr>();
  const VarDecl *Table =
      Subscript ? analysis::variableOf(Subscript->getBase()) : nullptr;
  if (!Table || Table->isWeak() || !Table->getType()->isConstantArrayType() ||
      !Table->getType().isConstant(T.context()) ||
      !Table->getAnyInitializer(Table))
    return std::nullopt;
  const APValue *All = Table->evaluateValue();
  if (!All || !All->isArray() || All->getArraySize() > MaxEnumerated)
    return std::nullopt;
  Values Indices;
  for (const unsigned Index : llvm::seq(All->getArraySize())) {
    const APValue &Each = Index < All->getArrayInitializedElts()
                              ? All->getArrayInitializedElt(Index)
                              : All->getArrayFiller();
    if (!Each.isInt() || !Each.getInt().isRepresentableByInt64())
      return std::nullopt;
    if (Wanted.contains(Each.getInt().getExtValue()))
      Indices = Indices | Values::only(Index);
  }
  return Indices;
}

bool assigns(const FunctionDecl &Function) {
  bool Found = false;
  analysis::forEachStmt(Function.getBody(), [&](const Stmt *S) {
    const auto *Operator = dyn_cast<CXXOperatorCallExpr>(S);
    const auto *Unary = dyn_cast<UnaryOperator>(S);
    // The address of a parameter is not that of its argument.
    Found |= analysis::assignmentTarget(S) ||
             (Operator && Operator->getOperator() == OO_PlusPlus) ||
             (Unary && Unary->getOpcode() == UO_AddrOf &&
              analysis::variableOf(Unary->getSubExpr()));
  });
  return Found;
}

} // namespace

Formula Interpreter::isAmong(Term T, const Values &Wanted) {
  if (const std::optional<Number> Fixed = T.constant())
    return Wanted.contains(*Fixed);
  T = T.resolved();
  if (const std::optional<Formula> Holds = truthOf(T))
    return choose(*Holds, Wanted.contains(1), Wanted.contains(0));

  std::optional<Formula> Found;
  if (const auto Call = LibraryCall::of(T.E))
    Found = libraryGives(T, *Call, Wanted);
  else if (const auto *Choice = T.as<ConditionalOperator>())
    Found = choose(truth(T(Choice->getCond())),
                   isAmong(T(Choice->getTrueExpr()), Wanted),
                   isAmong(T(Choice->getFalseExpr()), Wanted));
  else if (const auto *Cast = T.as<CastExpr>();
           Cast && Cast->getCastKind() == CK_IntegralCast)
    Found = convertsTo(T, Wanted);
  else if (T.as<BinaryOperator>() && T.type()->isIntegerType())
    Found = computes(T, Wanted);
  else if (const auto Indices = indicesOf(T, Wanted))
    Found = isAmong(T(T.as<ArraySubscriptExpr>()->getIdx()), *Indices);
  else if (T.as<CallExpr>())
    Found = inCall(
        T, [&](Term Result) { return isAmong(Result, Wanted); },
        [](Term) { return Formula(); });
  // A floating-point number is true if its rank is not zero.
  return Found ? *Found : Formula(T.key(), Wanted, T.range());
}

/// Only for what is 0 or 1.
std::optional<Formula> Interpreter::truthOf(Term T) {
  if (const auto *Not = T.as<UnaryOperator>();
      Not && Not->getOpcode() == UO_LNot)
    return !truth(T(Not->getSubExpr()));
  if (const auto *Cast = T.as<CastExpr>();
      Cast && llvm::is_contained({CK_IntegralToBoolean, CK_PointerToBoolean},
                                 Cast->getCastKind()))
    return truth(T(Cast->getSubExpr()));
  const auto *Binary = T.as<BinaryOperator>();
  if (!Binary || Binary->getOpcode() == BO_Cmp)
    return std::nullopt;
  const Term Left = T(Binary->getLHS()), Right = T(Binary->getRHS());
  if (Binary->isComparisonOp())
    return compares(Left, Binary->getOpcode(), Right);
  if (!Binary->isLogicalOp())
    return std::nullopt;
  return Binary->getOpcode() == BO_LAnd ? truth(Left) && truth(Right)
                                        : truth(Left) || truth(Right);
}

Formula Interpreter::compares(Term Left, BinaryOperatorKind Op, Term Right) {
  const bool IsReal = Left.type()->isRealFloatingType();
  const auto BoundOf = [&](Term T) {
    if (!IsReal)
      return T.constant();
    return T.context().getTypeSize(T.type()) <= 64 ? rankOf(T) : std::nullopt;
  };
  if (!BoundOf(Right) && (BoundOf(Left) || Right.key() < Left.key())) {
    std::swap(Left, Right);
    Op = BinaryOperator::reverseComparisonOp(Op);
  }
  const std::optional<Number> Bound = BoundOf(Right);
  if (Bound && !IsReal)
    return isAmong(Left, satisfying(Op, *Bound));
  // Two unknowns are in one order, or in none.
  const Values Unordered = Values::only(NaN);
  const Values Ordered = satisfying(Op, Bound.value_or(0)) & ~Unordered;
  return {Bound ? withoutWidening(Left).key()
                : "order " + Left.key() + " " + Right.key(),
          Op == BO_NE ? Ordered | Unordered : Ordered,
          Left.type()->isIntegralOrEnumerationType() ? Values(-1, 1)
                                                     : Values::all()};
}

/// Far from the new type's range, the result is an unknown of its own.
std::optional<Formula> Interpreter::convertsTo(Term T, const Values &Wanted) {
  const Term Operand = T(T.as<CastExpr>()->getSubExpr());
  const Values After = valuesOf(T.type(), T.context()), Kept = Wanted & After;
  const Number Count = After.last() - After.first() + 1;
  if (After.last() == Huge)
    return std::nullopt;
  return choose(
      isAmong(Operand, {After.first() - Count, After.last() + Count}),
      isAmong(Operand, Kept | Kept.shifted(Count) | Kept.shifted(-Count)),
      Formula(T.key(), Wanted, After));
}

std::optional<Formula> Interpreter::computes(Term T, const Values &Wanted) {
  const auto &Binary = *T.as<BinaryOperator>();
  const Term Operand = T(Binary.getLHS());
  const std::optional<Number> Fixed = T(Binary.getRHS()).constant();
  const Values Range = Operand.range(), Results = T.range();
  if (!Fixed || Range.last() == Huge)
    return std::nullopt;
  if (Binary.isAdditiveOp()) {
    const Number Step = Binary.getOpcode() == BO_Add ? *Fixed : -*Fixed;
    const Number Count = Results.last() - Results.first() + 1;
    const Values Unwrapped = (Wanted & Results).shifted(-Step);
    return isAmong(Operand, Unwrapped | Unwrapped.shifted(Count) |
                                Unwrapped.shifted(-Count));
  }
  if (Range.last() - Range.first() >= MaxEnumerated)
    return std::nullopt;
  Values Fitting;
  for (Number Each = Range.first(); Each <= Range.last(); ++Each) {
    const std::optional<Number> Result =
        apply(Binary.getOpcode(), Each, *Fixed);
    if (!Result)
      return std::nullopt;
    if (Wanted.contains(*Result))
      Fitting = Fitting | Values::only(Each);
  }
  return isAmong(Operand, Fitting);
}

std::optional<Formula> Interpreter::inCall(Term T, Reading OfResult,
                                           Reading OfStep) {
  const auto &Call = *T.as<CallExpr>();
  const FunctionDecl *Callee = definitionCalledBy(Call);
  if (!Callee || T.In->Depth == MaxDepth || assigns(*Callee) ||
      !Callee->hasPrototype() ||
      Callee->hasCXXExplicitFunctionObjectParameter())
    return std::nullopt;
  Scope &Inner = Scopes.emplace_back(
      Scope{T.context(), " in " + T.key(), T.In->Depth + 1});
  llvm::ArrayRef<const Expr *> Arguments(Call.getArgs(), Call.getNumArgs());
  if (const auto *Method = dyn_cast<CXXMemberCallExpr>(&Call))
    Inner.Object = T(Method->getImplicitObjectArgument());
  else if (Arguments.size() > Callee->getNumParams())
    Inner.Object = T(Arguments.consume_front());
  for (const auto [Parameter, Argument] :
       llvm::zip(Callee->parameters(), Arguments))
    Inner.Names.insert({Parameter, T(Argument)});
  return inBody({Callee->getBody()}, Inner, OfResult, OfStep);
}

/// \p Rest has the next statement last.
std::optional<Formula> Interpreter::inBody(std::vector<const Stmt *> Rest,
                                           Scope &In, Reading OfResult,
                                           Reading OfStep) {
  if (Rest.empty() || ++Statements > MaxStatements)
    return std::nullopt;
  const Stmt *S = Rest.back();
  Rest.pop_back();
  const auto GoOn = [&](llvm::ArrayRef<const Stmt *> With) {
    std::vector<const Stmt *> Next = Rest;
    llvm::append_range(Next, llvm::reverse(With));
    return inBody(std::move(Next), In, OfResult, OfStep);
  };
  const auto Either = [&](const Formula &If, std::optional<Formula> Then,
                          std::optional<Formula> Else) {
    return Then && Else ? std::optional(choose(If, *Then, *Else))
                        : std::nullopt;
  };
  const auto After = [&](const Expr *Step, std::optional<Formula> Then) {
    return Then ? std::optional(OfStep({Step, &In}) && *Then) : Then;
  };

  if (!S || isa<NullStmt>(S))
    return GoOn({});
  if (const auto *Block = dyn_cast<CompoundStmt>(S))
    return GoOn({Block->body_begin(), Block->body_end()});
  if (const auto *Case = dyn_cast<SwitchCase>(S))
    return GoOn(Case->getSubStmt());
  if (const auto *Return = dyn_cast<ReturnStmt>(S);
      Return && Return->getRetValue())
    return OfResult({Return->getRetValue(), &In});
  if (const auto *If = dyn_cast<IfStmt>(S);
      If && If->getCond() && !If->hasInitStorage() && !If->hasVarStorage())
    return After(If->getCond(),
                 Either(truth({If->getCond(), &In}), GoOn(If->getThen()),
                        GoOn(If->getElse())));
  if (const auto *Declared = dyn_cast<DeclStmt>(S)) {
    const auto *Var = Declared->isSingleDecl()
                          ? dyn_cast<VarDecl>(Declared->getSingleDecl())
                          : nullptr;
    if (!Var || !Var->getInit() || !Var->hasLocalStorage() ||
        isa<DecompositionDecl>(Var) ||
        analysis::countUses(Var, Var->getInit()) > 0)
      return std::nullopt;
    In.Names.insert({Var, {Var->getInit(), &In}});
    return After(Var->getInit(), GoOn({}));
  }

  const auto *Switch = dyn_cast<SwitchStmt>(S);
  const auto *Cases =
      Switch ? dyn_cast<CompoundStmt>(Switch->getBody()) : nullptr;
  if (!Cases || Switch->hasInitStorage() || Switch->hasVarStorage())
    return std::nullopt;
  // The labels of each statement, as the values that lead there.
  std::vector<std::pair<llvm::ArrayRef<const Stmt *>, Values>> Entries;
  llvm::ArrayRef<const Stmt *> Default;
  llvm::SmallPtrSet<const Stmt *, 16> Labels;
  for (llvm::ArrayRef<const Stmt *> From(Cases->body_begin(),
                                         Cases->body_end());
       !From.empty(); From.consume_front()) {
    Values Leading;
    for (const auto *Label = dyn_cast<SwitchCase>(From.front()); Label;
         Label = dyn_cast<SwitchCase>(Label->getSubStmt())) {
      Labels.insert(Label);
      const auto *Case = dyn_cast<CaseStmt>(Label);
      const auto Value = Case && !Case->getRHS()
                             ? Term{Case->getLHS(), &In}.constant()
                             : std::nullopt;
      if (Case && !Value)
        return std::nullopt;
      Leading = Value ? Leading | Values::only(*Value) : Leading;
      Default = Case ? Default : From;
    }
    if (!Leading.empty())
      Entries.emplace_back(From, Leading);
  }
  for (const SwitchCase *Label = Switch->getSwitchCaseList(); Label;
       Label = Label->getNextSwitchCase())
    if (!Labels.contains(Label))
      return std::nullopt;
  std::optional<Formula> Result = GoOn(Default);
  for (const auto &[From, Leading] : Entries)
    Result =
        Either(isAmong({Switch->getCond(), &In}, Leading), GoOn(From), Result);
  return After(Switch->getCond(), Result);
}

} // namespace tma::conditions
