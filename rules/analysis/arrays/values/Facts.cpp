// What holds at a statement: the tests that were passed on the way to it, how
// loops move their counters, and the values that never differ.
#include "rules/analysis/arrays/values/Values.h"

#include "rules/analysis/effects/Exits.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::arrays {
namespace {

const Expr *testOf(const Stmt *Loop) {
  const auto *For = dyn_cast<ForStmt>(Loop);
  const auto *While = dyn_cast<WhileStmt>(Loop);
  return For ? For->getCond() : While ? While->getCond() : nullptr;
}

void addFlattened(const Polynomial &Fact, Conjunction &Facts) {
  const Symbol *Both = Fact.asSymbol();
  if (!Both || Both->Kind != Symbol::Min)
    return Facts.push_back(Fact);
  for (const Polynomial &Each : Both->Operands)
    addFlattened(Each, Facts);
}

void collectSymbols(const Polynomial &Value,
                    llvm::SetVector<const Symbol *> &Found) {
  Value.anySymbol([&](const Symbol &S) {
    if (S.Kind == Symbol::Counter)
      Found.insert(&S);
    return false;
  });
}

} // namespace

Polynomial Values::comparison(const BinaryOperator &E, bool Truth,
                              const Frame &In) {
  const BinaryOperatorKind Op =
      Truth ? E.getOpcode() : BinaryOperator::negateComparisonOp(E.getOpcode());
  const Polynomial Left = exact(of(E.getLHS(), In), E.getLHS());
  Polynomial Right = of(E.getRHS(), In);
  // No loop ever reaches a limit that has wrapped.
  const Stmt *Parent = Code.parentOf(&E);
  bool IsLimit = Parent && bodyOf(Parent) && (Op == BO_LT || Op == BO_LE);
  Code.forEach(IsLimit ? Parent : nullptr, [&](const Stmt *S) {
    IsLimit &= !isa<BreakStmt, ReturnStmt, GotoStmt>(S);
  });
  if (!IsLimit)
    Right = exact(Right, E.getRHS());
  Polynomial Excess = Left - Right;
  switch (Op) {
  case BO_LT:
    return -Excess - 1;
  case BO_LE:
    return -Excess;
  case BO_GT:
    return Excess - 1;
  case BO_GE:
    return Excess;
  case BO_EQ:
    return Symbols.apply(Symbol::Min, {Excess, -Excess}, {});
  default:
    return Symbols.apply(Symbol::Max, {Excess - 1, -Excess - 1}, {});
  }
}

Polynomial Values::condition(const Expr *E, bool Truth, const Frame &In) {
  E = E->IgnoreParens();
  const auto *Cast = dyn_cast<CastExpr>(E);
  if (Cast && (Cast->getSubExpr()->isKnownToHaveBooleanValue() ||
               Cast->getCastKind() == CK_IntegralToBoolean))
    return condition(Cast->getSubExpr(), Truth, In);
  if (const auto *Not = dyn_cast<UnaryOperator>(E);
      Not && Not->getOpcode() == UO_LNot)
    return condition(Not->getSubExpr(), !Truth, In);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E)) {
    if (Binary->isLogicalOp())
      return Symbols.apply(
          (Binary->getOpcode() == BO_LAnd) == Truth ? Symbol::Min : Symbol::Max,
          {condition(Binary->getLHS(), Truth, In),
           condition(Binary->getRHS(), Truth, In)},
          {});
    if ((Binary->isRelationalOp() || Binary->isEqualityOp()) &&
        Binary->getLHS()->getType()->isIntegerType())
      return comparison(*Binary, Truth, In);
  }
  if (const Framed Result = resultOf(bare(E), In);
      Result.E && E->getType()->isIntegerType())
    return condition(Result.E, Truth, *Result.In);
  const Polynomial Value =
      E->getType()->isIntegerType() && !isa<BinaryOperator>(E)
          ? exact(of(E, In), E)
          : opaque(E, In);
  return Truth ? Symbols.apply(Symbol::Max, {Value - 1, -Value - 1}, {})
               : Symbols.apply(Symbol::Min, {Value, -Value}, {});
}

Conjunction Values::progressOf(const Cell &C, const Polynomial &Now,
                               const Stmt *Loop, const Frame &In) {
  const auto *For = dyn_cast<ForStmt>(Loop);
  const Stmt *Start = For ? For->getInit() : nullptr;
  const Changes &Known = changesTo(*C.Of);
  if (C.Within || isa<CXXForRangeStmt>(Loop) || hasLabel(Loop, Code))
    return {};
  // What each write within the loop adds.
  std::vector<std::pair<const Stmt *, Polynomial>> Steps;
  bool IsPlain = true;
  Code.forEach(Loop, [&](const Stmt *S) {
    if (!Known.Dirty.has(S) || (Start && Code.encloses(Start, S)))
      return;
    const Expr *Target = Known.Writes.lookup(S);
    if (Target && assignmentTarget(S))
      Steps.emplace_back(S, unwrapped(written(C, {Reached::Written, S, &In}) -
                                      of(Target, In)));
    else if (Known.Writes.contains(S))
      IsPlain = false;
    else if (Call::of(S) && !isAutomatic(*C.Of))
      IsPlain &= Call::of(S)->IsLibrary;
  });
  if (IsPlain && Steps.size() == 1)
    Opaques[Now.asSymbol()].Step = Steps.front().second;
  const auto AllGo = [&](int Direction) {
    return IsPlain && llvm::all_of(Steps, [&](const auto &Step) {
             return !mayBeNegative(resolved(Step.second) * Direction);
           });
  };
  const int Direction = AllGo(1) ? 1 : AllGo(-1) ? -1 : 0;
  const Expr *Test = testOf(Loop);
  // Only its own test keeps an unsigned counter from passing zero.
  if (Direction == 0 ||
      (Direction < 0 && Now.asSymbol()->Type->isUnsignedIntegerType() &&
       countUses(C.Of->decl().getCanonicalDecl(), Test) == 0))
    return {};
  const Polynomial First =
      valueOf(C, Start ? after(C, Start, In) : before(C, Loop, In));
  Conjunction Axioms{(Now - First) * Direction};
  if (Steps.size() != 1 || Code.loopAround(Steps.front().first) != Loop)
    return Axioms;
  const std::optional<Coefficient> Step =
      resolved(Steps.front().second).asConstant();
  if (Step && *Step != Direction)
    llvm::append_range(
        Axioms, equal(Now - First, symbol(tagOf(Now.asSymbol()), Types.LongTy,
                                          {bodyOf(Loop), &In}) *
                                       *Step));
  // A counter that moves by one cannot skip the end that it is tested against.
  const auto *Differs = Test ? dyn_cast<BinaryOperator>(bare(Test)) : nullptr;
  if (Step == Direction && Differs && Differs->getOpcode() == BO_NE &&
      unwrapped(of(Differs->getLHS(), In)) == Now)
    if (const Polynomial End = of(Differs->getRHS(), In);
        !variesIn(End, Loop, In))
      Axioms.push_back(Symbols.select((End - First) * Direction,
                                      (End - Now) * Direction, 0));
  return Axioms;
}

void Values::addSurvival(const Stmt *Earlier, const Frame &In,
                         Conjunction &Facts) {
  if (const auto *E = dyn_cast<Expr>(Earlier))
    Earlier = bare(bare(E)->IgnoreParenCasts());
  const auto Passed = [&](const Expr *Test, const Stmt *Then,
                          const Stmt *Else) {
    if (Test && leaves(Then) != leaves(Else))
      addFlattened(condition(Test, leaves(Else), In), Facts);
  };
  const auto *Binary = dyn_cast<BinaryOperator>(Earlier);
  if (const auto *If = dyn_cast<IfStmt>(Earlier)) {
    Passed(If->getCond(), If->getThen(), If->getElse());
  } else if (const auto *Choice = dyn_cast<ConditionalOperator>(Earlier)) {
    Passed(Choice->getCond(), Choice->getTrueExpr(), Choice->getFalseExpr());
  } else if (isa<StmtExpr>(Earlier) || (Binary && Binary->isCommaOp())) {
    // As in the C library's assert().
    const Stmt *Last = Code.childrenOf(Earlier).back();
    if (const auto *Block = dyn_cast<CompoundStmt>(Last);
        Block && Block->size() == 1)
      Last = Block->body_front();
    addSurvival(Last, In, Facts);
  }
}

void Values::addFacts(const Stmt *At, const Frame &In, Conjunction &Facts) {
  for (const Stmt *S = At; const Stmt *Parent = Code.parentOf(S); S = Parent) {
    if (isa<LabelStmt>(Parent))
      break;
    const auto Assume = [&](const Expr *Test, bool Truth) {
      if (Test && S != Test && !hasLabel(S, Code))
        addFlattened(condition(Test, Truth, In), Facts);
    };
    const auto *If = dyn_cast<IfStmt>(Parent);
    const auto *Binary = dyn_cast<BinaryOperator>(Parent);
    if (If && (S == If->getThen() || S == If->getElse()))
      Assume(If->getCond(), S == If->getThen());
    else if (const auto *Choice = dyn_cast<ConditionalOperator>(Parent))
      Assume(Choice->getCond(), S == Choice->getTrueExpr());
    else if (Binary && Binary->isLogicalOp())
      Assume(Binary->getLHS(), Binary->getOpcode() == BO_LAnd);
    else if (bodyOf(Parent) == S)
      Assume(testOf(Parent), true);
    if (!isa<CompoundStmt>(Parent) || hasLabel(S, Code))
      continue;
    for (const Stmt *Earlier : llvm::reverse(Code.childrenOf(Parent).take_until(
             [&](const Stmt *Part) { return Part == S; }))) {
      if (hasLabel(Earlier, Code))
        break;
      addSurvival(Earlier, In, Facts);
    }
  }
  if (In.Caller)
    addFacts(In.Entry, *In.Caller, Facts);
}

bool Values::proves(const Conjunction &Goals, const Stmt *At, const Frame &In,
                    const Conjunction &Given) {
  Conjunction Unused = Given;
  addFacts(At, In, Unused);
  Conjunction Wanted;
  llvm::SetVector<const Symbol *> Relevant;
  for (const Polynomial &Goal : Goals)
    collectSymbols(Wanted.emplace_back(resolved(Goal, true)), Relevant);
  for (Polynomial &Fact : Unused)
    Fact = resolved(Fact, true);

  // The solver gives up on many cases, so it gets only what bears on the goals.
  Conjunction Premise;
  size_t Next = 0;
  while (Next < Relevant.size()) {
    const Symbol *S = Relevant[Next++];
    for (const Polynomial &Axiom : Conjunction(Opaques[S].Axioms))
      Unused.push_back(resolved(Axiom, true));
    const auto Bearing = std::ranges::stable_partition(
        Unused, [&](const Polynomial &Fact) { return !Fact.mentions(S); });
    for (const Polynomial &Fact : Bearing)
      collectSymbols(Premise.emplace_back(Fact), Relevant);
    Unused.erase(Bearing.begin(), Bearing.end());
  }
  return llvm::all_of(Wanted, [&](const Polynomial &Goal) {
    return Solve.implies(Premise, Goal);
  });
}

bool Values::isUnreachable(const Stmt *At, const Frame &In) {
  Conjunction Facts;
  addFacts(At, In, Facts);
  return !Facts.empty() && proves({negated(Facts.front())}, At, In);
}

std::optional<Polynomial> Values::onlyValueOf(const Entity &Value) {
  if (const auto [Known, IsNew] = OnlyValues.try_emplace(&Value); !IsNew)
    return Known->second;
  const Changes &Known = changesTo(Value);
  if (!isa<FieldDecl>(Value.decl())) {
    if (Known.Writes.empty() && !Value.Initializers.empty())
      return OnlyValues[&Value] =
                 of(Value.Initializers.front(), anyCallOf(nullptr));
    for (const Stmt *S : Code.statements())
      if (const FunctionDecl *Main = Code.functionOf(S);
          Main && Main->isMain() && S == Main->getBody() && Known.Dirty.has(S))
        OnlyValues[&Value] =
            valueOf({&Value}, after({&Value}, S, anyCallOf(Main)));
    return OnlyValues[&Value];
  }

  std::vector<const Expr *> Given = Value.Initializers;
  for (const auto &[Write, Mention] : Known.Writes) {
    const auto *Assign = dyn_cast<BinaryOperator>(Write);
    const std::optional<Call> Made = Call::of(Write);
    if (Mention && Assign && Assign->getOpcode() == BO_Assign)
      Given.push_back(Assign->getRHS());
    else if (Mention && Made && Made->is({"swap"}))
      llvm::append_range(Given, Made->Arguments);
    else if (Mention || (Made && Made->is({"fread", "read", "memcpy"})))
      return std::nullopt;
  }
  std::optional<Polynomial> Only;
  const auto Agrees = [&](const Expr *E) {
    return Code.isPattern(E) || always(E, [&](const Frame &In) {
             const Polynomial Number = resolved(of(E, In));
             const Symbol *Copied = Number.asSymbol();
             // An object of size zero has no elements to get wrong.
             if (Number == 0 || (Copied && Opaques[Copied].Of == &Value))
               return true;
             if (!isFixed(Number) || (Only && *Only != Number))
               return false;
             Only = Number;
             return true;
           });
  };
  return OnlyValues[&Value] =
             !Known.isUnpredictable() && llvm::all_of(Given, Agrees)
                 ? Only
                 : std::nullopt;
}

Polynomial Values::resolved(const Polynomial &Value) {
  return resolved(Value, /*KeepsWrapping=*/false);
}

Polynomial Values::resolved(const Polynomial &Value, bool KeepsWrapping) {
  return Value.substitute([&](const Symbol &S) {
    const Polynomial Itself = Polynomial::of(&S);
    if (S.Kind == Symbol::Counter) {
      const Opaque About = Opaques[&S];
      const std::optional<Polynomial> Only =
          About.IsFinal || (About.Of && isa<FieldDecl>(About.Of->decl()))
              ? onlyValueOf(*About.Of)
              : std::nullopt;
      return Only && !Only->mentions(&S) ? resolved(*Only, KeepsWrapping)
                                         : Itself;
    }
    std::vector<Polynomial> Operands;
    Operands.reserve(S.Operands.size());
    for (const Polynomial &Each : S.Operands)
      Operands.push_back(resolved(Each, KeepsWrapping));
    if (S.Kind == Symbol::Constant)
      return Operands.front();
    if (S.Kind == Symbol::Wrapped)
      return KeepsWrapping || Types.getIntWidth(S.Type) < 32
                 ? Symbols.wrapped(Operands.front(), S.Type)
                 : Operands.front();
    if (S.Kind == Symbol::Select)
      return Symbols.select(Operands[0], Operands[1], Operands[2]);
    if (S.Kind == Symbol::Quotient && Operands[0].asConstant() &&
        Operands[1].asConstant().value_or(0) != 0)
      return Polynomial(*Operands[0].asConstant() / *Operands[1].asConstant());
    return Symbols.apply(S.Kind, std::move(Operands), S.Type, S.Name);
  });
}

bool Values::isFixed(const Polynomial &Value) {
  return !resolved(Value).anySymbol([&](const Symbol &S) {
    if (S.Kind != Symbol::Counter)
      return false;
    const Opaque &About = Opaques[&S];
    return !About.IsFinal && !(About.In && runsOnce(About.At, *About.In));
  });
}

bool Values::variesIn(const Polynomial &Value, const Stmt *Loop,
                      const Frame &In) {
  return Value.anySymbol([&](const Symbol &S) {
    if (S.Kind != Symbol::Counter)
      return false;
    const Opaque &About = Opaques[&S];
    const Stmt *At = About.At;
    const Frame *Where = About.In;
    for (; Where && Where != &In; Where = Where->Caller)
      At = Where->Entry;
    if (!Where || !At)
      return false;
    do
      At = Code.loopAround(At);
    while (At && At != Loop);
    return At != nullptr;
  });
}

} // namespace tma::arrays
