// Loops: which of them count, and between which bounds.
#include "rules/analysis/effects/Evaluator.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// The 2 of `i += 2`, the -1 of `i--`, the 4 of `i = i + 4`.
std::optional<int64_t> incrementOf(const Expr *E, const VarDecl *Counter,
                                   const ASTContext &AST) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Unary = dyn_cast<UnaryOperator>(E)) {
    if (!Unary->isIncrementDecrementOp() ||
        variableOf(Unary->getSubExpr()) != Counter)
      return std::nullopt;
    return Unary->isIncrementOp() ? 1 : -1;
  }
  const auto *Step = dyn_cast<BinaryOperator>(E);
  if (!Step || !Step->isAssignmentOp() || variableOf(Step->getLHS()) != Counter)
    return std::nullopt;
  if (Step->getOpcode() == BO_Assign)
    Step = dyn_cast<BinaryOperator>(Step->getRHS()->IgnoreParenImpCasts());
  Expr::EvalResult Amount;
  if (!Step || variableOf(Step->getLHS()) != Counter ||
      !Step->getRHS()->EvaluateAsInt(Amount, AST))
    return std::nullopt;
  const std::optional<int64_t> Size = Amount.Val.getInt().tryExtValue();
  if (!Size || *Size == 0 || !llvm::isInt<24>(*Size))
    return std::nullopt;
  if (llvm::is_contained({BO_Add, BO_AddAssign}, Step->getOpcode()))
    return Size;
  if (llvm::is_contained({BO_Sub, BO_SubAssign}, Step->getOpcode()))
    return -*Size;
  return std::nullopt;
}

/// For `for (i = n; i-- > limit;)`, the limit; null for a bare `i--`.
std::optional<const Expr *> countdownLimit(const ForStmt &For,
                                           const VarDecl *Counter) {
  const auto *Test = dyn_cast<BinaryOperator>(For.getCond()->IgnoreParens());
  if (For.getInc() || (Test && Test->getOpcode() != BO_GT))
    return std::nullopt;
  const auto *Decrement =
      dyn_cast<UnaryOperator>(Test ? Test->getLHS()->IgnoreParens()
                                   : For.getCond()->IgnoreParenImpCasts());
  if (!Decrement || Decrement->getOpcode() != UO_PostDec ||
      variableOf(Decrement->getSubExpr()) != Counter)
    return std::nullopt;
  return Test ? Test->getRHS() : nullptr;
}

/// `x < min(a, b)` as `x < a` and `x < b`.
void addFlattened(const Polynomial &Bound, Conjunction &Bounds) {
  for (const auto &[Product, Factor] : Bound.terms())
    if (Product.size() == 1 &&
        Product.front()->Kind == (Factor > 0 ? Symbol::Min : Symbol::Max)) {
      for (const Polynomial &Operand : Product.front()->Operands)
        addFlattened(Bound.substitute(Product.front(), Operand), Bounds);
      return;
    }
  Bounds.push_back(Bound);
}

/// Only a signed counter of full rank is sure not to wrap and come again.
bool wraps(QualType Counter, const ASTContext &AST) {
  return Counter->isUnsignedIntegerType() ||
         AST.isPromotableIntegerType(Counter);
}

bool isUnknown(const Polynomial &Value) {
  return Value.anySymbol(
      [](const Symbol &S) { return S.Kind == Symbol::Unknown; });
}

/// Whether a value that was taken not to wrap is more than a plain size.
bool canWrap(const Polynomial &Value) {
  return llvm::any_of(Value.terms(), [](const auto &Term) {
    return Term.second < 0 || llvm::any_of(
                                  Term.first,
                                  [](const Symbol *S) {
                                    return S->Kind != Symbol::Constant &&
                                           !S->Type.isNull() &&
                                           S->Type->isSignedIntegerType();
                                  });
  });
}

} // namespace

std::vector<const VarDecl *> Evaluator::temporariesOf(const Stmt *Loop) const {
  std::vector<const VarDecl *> Temporaries;
  const Stmt *Body = bodyOf(Loop);
  for (const VarDecl *Var : assignedIn(Body))
    if (!llvm::is_contained(Temporaries, Var) && !Vars.isLiveIn(Var, Loop) &&
        !Vars.isLiveAfter(Var, Loop) &&
        countUses(Var, Loop) == countUses(Var, Body))
      Temporaries.push_back(Var);
  return Temporaries;
}

void Evaluator::addStart(CountedLoop &Loop) {
  const Symbol *Start = Loop.Start.asSymbol();
  if (Start && Start->Kind == Symbol::Wrapped && Symbols.isWide(Start->Type)) {
    // From a wrapped start, a loop goes up not at all and down forever.
    Loop.Start = Start->Operands.front();
    if (Loop.Increment > 0)
      Loop.Restrictions.push_back(Loop.Start);
    else
      Loop.MayRunAway |= canWrap(Loop.Start);
  }
  const Polynomial Distance = Polynomial::of(Loop.Counter) - Loop.Start;
  addFlattened(Loop.Increment > 0 ? Distance : -Distance, Loop.Bounds);
  if (Loop.Increment != 1 && Loop.Increment != -1)
    llvm::append_range(Loop.Restrictions,
                       equal(Distance, Symbols.unknown() * Loop.Increment));
}

bool Evaluator::addLimits(CountedLoop &Loop, const Expr *Test) {
  const Polynomial Counter = Polynomial::of(Loop.Counter);
  const Coefficient Direction = Loop.Increment > 0 ? 1 : -1;
  Conjunction Limits;
  const auto *Compare = dyn_cast<BinaryOperator>(Test->IgnoreParenImpCasts());
  if (Compare && Compare->getOpcode() == BO_NE && Loop.Increment == Direction &&
      variableOf(Compare->getLHS()) == Loop.Variable) {
    const Polynomial End = integer(Compare->getRHS());
    Limits = {(End - Counter) * Direction - 1};
    Loop.MayRunAway = true;
    if (wraps(Loop.Counter->Type, AST) && !Symbols.isWide(Loop.Counter->Type))
      failIf({(Loop.Start - End) * Direction - 1});
  } else if (const auto Cases = casesOf({condition(Test)});
             Cases && Cases->size() == 1) {
    Limits = Cases->front();
  }

  for (const Polynomial &Limit : Limits) {
    const Polynomial Simple = Limit.substitute([&](const Symbol &S) {
      if (S.Kind != Symbol::Wrapped || Direction < 0)
        return Polynomial::of(&S);
      const Polynomial &Operand = S.Operands.front();
      // On the way up, a counter meets its limit before it could wrap.
      if ((Operand - Counter).asConstant() && S.Type->isUnsignedIntegerType()) {
        Loop.Restrictions.push_back(Operand - Counter + Loop.Start);
        return Operand;
      }
      // No loop ever reaches a wrapped 64-bit limit, if that is its only end.
      if (Symbols.isWide(S.Type) && Limits.size() == 1 && !Loop.Breaks) {
        Loop.MayRunAway |= canWrap(Operand);
        return Operand;
      }
      Loop.MayRunAway |= S.Type->isUnsignedIntegerType() && canWrap(Operand);
      return Polynomial::of(&S);
    });
    if ((Simple + Counter * Direction).mentions(Loop.Counter))
      return false;
    // With `i <= last`, a counter that wraps may never pass its limit.
    Loop.MayRunAway |= wraps(Loop.Counter->Type, AST) && Direction > 0 &&
                       Simple.constantTerm() >= 0 &&
                       !(Simple + Counter).folded().asConstant();
    addFlattened(Simple, Loop.Bounds);
  }
  return !Limits.empty();
}

CountedLoop *Evaluator::countFor(const ForStmt &For) {
  const auto [Var, Start] = counterOf(For);
  if (!Var || !Start || !For.getCond() || !Var->getType()->isIntegerType() ||
      Var->getType()->isBooleanType() || Var->getType().isVolatileQualified() ||
      AST.getIntWidth(Var->getType()) > 64)
    return nullptr;
  const std::optional<const Expr *> Countdown = countdownLimit(For, Var);
  const std::optional<int64_t> Increment =
      For.getInc() ? incrementOf(For.getInc(), Var, AST) : std::nullopt;
  if ((!Increment && !Countdown) || For.getConditionVariable() ||
      assignedIn(For.getCond()).size() != (Countdown ? 1 : 0) ||
      llvm::is_contained(assignedIn(For.getBody()), Var))
    return nullptr;

  CountedLoop &Loop = Words.Loops.emplace_back(
      CountedLoop{.Source = &For,
                  .Body = For.getBody(),
                  .Variable = Var,
                  .Counter = Symbols.counter(Var->getName(), Var->getType()),
                  .Start = integer(Start) - (Countdown ? 1 : 0),
                  .Increment = Increment.value_or(-1),
                  .Breaks = Known.LeftEarly.contains(&For)});
  const Polynomial Counter = Polynomial::of(Loop.Counter);

  if (!isa<DeclStmt>(For.getInit())) {
    const Place Shared = name(Var).Target;
    Loop.CounterIsReadLater = Vars.isLiveAfter(Var, &For);
    Loop.CounterOutlives =
        Loop.CounterIsReadLater && Shared.Root != Place::Private;
    if (Shared.Root == Place::Private)
      store(Shared, Var->getType(), unknownValue(Var->getType()));
    else if (Loop.CounterOutlives)
      record(Shared, Var->getType(), true, Reduction{Reduction::Count});
  }
  const Place Home = Bindings[Var] = newPrivate(&For, Var->getType());
  Privates.back().IsCounter = true;
  Values.set(Home, {Counter});
  // In `for (int i = 0, n = size(); ...)`, n is a name for the limit.
  if (const auto *Declaration = dyn_cast<DeclStmt>(For.getInit()))
    for (const Decl *Other : llvm::drop_begin(Declaration->decls()))
      declare(*llvm::cast<VarDecl>(Other),
              llvm::cast<VarDecl>(Other)->getInit());
  const Locals Entry = Values;
  blurChangesOf(&For, Counter);
  const Locals BeforeTest = Values;

  addStart(Loop);
  if (Countdown) {
    addFlattened(Counter - (*Countdown ? integer(*Countdown) : 0), Loop.Bounds);
    // From below zero, a bare `i--` goes all the way round.
    if (!*Countdown && Var->getType()->isSignedIntegerType()) {
      Loop.MayRunAway = true;
      if (wraps(Var->getType(), AST))
        failIf({negated(Loop.Start + 1)});
    }
  } else if (!addLimits(Loop, For.getCond())) {
    Loop.Bounds.push_back(Symbols.unknown());
  }

  if (!Values.keeps(BeforeTest))
    obstacle("this loop's test changes a variable");
  Values = Entry;

  const QualType Type = Loop.Counter->Type;
  const bool CanSkipItsLimit =
      Loop.Breaks || std::abs(Increment.value_or(1)) > 1;
  if (CanSkipItsLimit && wraps(Type, AST) &&
      !(Symbols.isWide(Type) && Loop.Increment > 0)) {
    const auto [Least, Greatest] = Symbols.rangeOf(Type);
    const Polynomial Next = Counter + Loop.Increment;
    failIf(Loop.Bounds + Loop.Restrictions +
           Conjunction{Loop.Increment > 0 ? Next - Greatest - 1
                                          : Least - 1 - Next});
  }
  return &Loop;
}

CountedLoop *Evaluator::countRange(const CXXForRangeStmt &For) {
  run(For.getInit());
  const Expr *Range = For.getRangeInit();
  const Place Container = place(Range);
  auto Elements = elementsOf(Container, Range->getType());
  // A view holds a pointer, and owns nothing.
  if (llvm::is_contained({"span", "basic_string_view"},
                         containerName(Range->getType())) &&
      Container.Root != Place::Private && !Known.isWritten(Container))
    for (const FieldDecl *Field : Range->getType()->getAsRecordDecl()->fields())
      if (Field->getType()->isPointerType())
        Elements = {load(Container.field(Field), Field->getType()).Target,
                    noted(Symbols.length(Container))};
  const VarDecl *Var = For.getLoopVariable();
  if (For.getInit())
    obstacle("this loop's header declares more than its element");
  if (!Elements || Elements->first.Steps.empty() ||
      isa<DecompositionDecl>(Var)) {
    obstacle("this iterates over something other than an array or a vector");
    return nullptr;
  }
  const Symbol *Position = Symbols.counter(Var->getName(), AST.getSizeType());
  const Polynomial Counter = Polynomial::of(Position);
  CountedLoop &Loop = Words.Loops.emplace_back(CountedLoop{
      .Source = &For,
      .Body = For.getBody(),
      .Variable = Var,
      .Counter = Position,
      .Bounds = {Counter, Elements->second - 1 - Counter},
      .MayRunAway = Elements->first.prefix(Elements->first.Steps.size() - 1)
                        .mayBeInvalid(),
      .Breaks = Known.LeftEarly.contains(&For)});

  const llvm::SaveAndRestore Iterating(Now);
  llvm::append_range(Now.Domain, Loop.Bounds);
  Now.Loops.push_back(&Loop);
  const Place Element = offset(Elements->first, Counter);
  const QualType Type = Var->getType();
  const bool IsSameType = plain(Type.getNonReferenceType()) == Element.type();
  if (IsSameType && Type->isReferenceType()) {
    Bindings[Var] = Element;
    return &Loop;
  }
  const Place Copy = Bindings[Var] = newPrivate(Var, Type);
  if (IsSameType && Type->isRecordType() && Type.isTriviallyCopyableType(AST))
    copyObject(Copy, Element, Type);
  else if (const Value V = load(Element, Element.type()); IsSameType)
    Values.set(Copy, V);
  if (!Type->isScalarType() &&
      !(IsSameType && Type.isTriviallyCopyableType(AST)))
    obstacle("this converts each element, with effects that are not known");
  return &Loop;
}

void Evaluator::enterAnyIteration(const CountedLoop &Loop) {
  const Polynomial Counter = Polynomial::of(Loop.Counter);
  const Locals Entry = Values;
  Locals Before = Entry;
  Before.generalize([&](unsigned Id) { return isChangedBy(Loop.Source, Id); },
                    Symbols);
  // `p += stride` is as good as a subscript, and a trial run shows the step.
  std::optional<Locals> After;
  if (!IsProbing && !Before.keeps(Entry) &&
      (Loop.Increment == 1 || Loop.Increment == -1)) {
    Effects Ignored;
    const llvm::SaveAndRestore Probing(IsProbing, true);
    const llvm::SaveAndRestore Unrecorded(Out, &Ignored);
    const llvm::SaveAndRestore OwnOrigins(Words.Origins);
    const llvm::SaveAndRestore OwnNames(Bindings);
    const llvm::SaveAndRestore SameOccasion(Now);
    // A return must not add to the results of the function.
    Region Call{Function.getBody()};
    const llvm::SaveAndRestore OwnRegions(Regions, {&Call});
    Values = Before;
    within(Loop.Source, [&] { run(Loop.Body); });
    After = std::exchange(Values, Entry);
  }
  blurChangesOf(Loop.Source, Counter);
  if (After)
    Values.extrapolate(Entry, Before, *After,
                       (Counter - Loop.Start) * Loop.Increment);
}

void Evaluator::runLoop(const Stmt *Source,
                        llvm::function_ref<void(const CountedLoop *)> RunBody) {
  const llvm::SaveAndRestore Inside(Current,
                                    Callees.empty() ? Source : Current);
  const llvm::SaveAndRestore OwnNames(Bindings);
  const auto *For = dyn_cast<ForStmt>(Source);
  CountedLoop *Loop = For ? countFor(*For) : nullptr;
  if (const auto *Range = dyn_cast<CXXForRangeStmt>(Source))
    Loop = countRange(*Range);
  else if (For && !Loop)
    run(For->getInit());

  for (const VarDecl *Var : temporariesOf(Source))
    Bindings[Var] = newPrivate(Var, Var->getType());

  within(Source, [&] {
    Regions.back()->Loop = Loop;
    if (Loop) {
      enterAnyIteration(*Loop);
      llvm::append_range(Now.Domain, Loop->Bounds + Loop->Restrictions);
      Now.Loops.push_back(Loop);
      Now.IsConditional |= Loop->Breaks;
      const bool IsCounted = llvm::none_of(Loop->Bounds, isUnknown);
      return RunBody(IsCounted ? Loop : nullptr);
    }
    // Any part may run first, any number of times, so each starts afresh.
    const Polynomial Cause = Symbols.unknown();
    Now.IsConditional = true;
    Now.Domain.push_back(Cause);
    for (const Stmt *Part : Source->children()) {
      blurChangesOf(Source, Cause);
      if (Part == bodyOf(Source))
        RunBody(nullptr);
      else if (!isa<CXXForRangeStmt>(Source) &&
               !(For && Part == For->getInit()))
        run(Part);
      Now.Domain.resize(Regions.back()->DomainSize + 1);
      IsReachable = true;
    }
  });
  blurChangesOf(Source, Symbols.unknown());
}

} // namespace tma::analysis
