// Statements other than loops, and the joining of paths.
#include "rules/analysis/effects/Evaluator.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// Whether \p S ends in a throw or an abort, whatever it prints before that.
bool endsInFailure(const Stmt *S) {
  if (const auto *Block = dyn_cast_or_null<CompoundStmt>(S))
    return !Block->body_empty() && endsInFailure(Block->body_back());
  const auto *E = dyn_cast_or_null<Expr>(S);
  if (!E)
    return false;
  const auto *Call = dyn_cast<CallExpr>(E->IgnoreImplicit());
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  return isa<CXXThrowExpr>(E->IgnoreImplicit()) ||
         (Callee && Callee->isNoReturn() &&
          Callee->getBuiltinID() != Builtin::BI__builtin_unreachable);
}

} // namespace

void Evaluator::run(const Stmt *S) {
  if (!S || isa<NullStmt>(S))
    return;
  const llvm::SaveAndRestore Inside(Current, Callees.empty() ? S : Current);
  if (const auto *E = dyn_cast<Expr>(S))
    return discard(E);
  if (bodyOf(S))
    return runLoop(S, [&](const CountedLoop *) { run(bodyOf(S)); });
  if (const auto *If = dyn_cast<IfStmt>(S))
    return reduce(If) ? void() : runIf(*If);
  if (const auto *Switch = dyn_cast<SwitchStmt>(S))
    return runSwitch(*Switch);
  if (const auto *Attributed = dyn_cast<AttributedStmt>(S))
    return run(Attributed->getSubStmt());
  if (isa<ReturnStmt, BreakStmt, ContinueStmt>(S))
    return leave(*S);
  if (const auto *Block = dyn_cast<CompoundStmt>(S)) {
    for (const Stmt *Child : Block->body())
      run(Child);
    return;
  }
  if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Declaration->decls())
      if (const auto *Var = dyn_cast<VarDecl>(D))
        declare(*Var, Var->getInit());
    return;
  }
  obstacle("the effects of this statement are not known");
}

void Evaluator::discard(const Expr *E) {
  if (!reduce(E))
    evaluate(E);
}

void Evaluator::declare(const VarDecl &Var, const Expr *Init) {
  const QualType Type = Var.getType();
  if (!Var.hasLocalStorage()) {
    if (Callees.empty() && !Type.isConstant(AST))
      obstacle("a copy of the loop would have a static variable of its own");
    if (Init && !Init->isConstantInitializer(AST, Type->isReferenceType()))
      obstacle("a static variable is initialised by whichever iteration comes "
               "first");
    return;
  }
  if (Type->isVariablyModifiedType() || Var.hasAttr<CleanupAttr>())
    obstacle("the effects of this declaration are not known");
  if (!Type->isReferenceType()) {
    const Place Where = Bindings[&Var] = newPrivate(&Var, Type);
    Privates[Where.PrivateId].IsUnderConstruction = true;
    if (Init)
      initialize(Where, Type, Init);
    Privates[Where.PrivateId].IsUnderConstruction = false;
    return;
  }
  const Place Target = place(Init);
  Bindings[&Var] = Target;
  if (Target.Root == Place::Private && Privates[Target.PrivateId].IsSnapshot)
    obstacle("this reference names one of several objects");
}

void Evaluator::fork(const Polynomial &Condition,
                     llvm::function_ref<void()> Then,
                     llvm::function_ref<void()> Else) {
  const Occasion Before = Now;
  const Locals Start = Values;
  const bool WasReachable = IsReachable;
  const auto CountExits = [&] {
    size_t Exits = 0;
    for (const Region *Active : Regions)
      Exits += Active->AtExits.size();
    return Exits;
  };
  const size_t ExitsBefore = CountExits();
  const auto Take = [&](const Polynomial &Test,
                        llvm::function_ref<void()> Arm) {
    Now = Before;
    Now.Domain.push_back(Test);
    Now.IsConditional = true;
    Values = Start;
    IsReachable = WasReachable;
    Arm();
    return IsReachable;
  };
  const bool ThenGoesOn = Take(Condition, Then);
  Locals AfterThen = std::move(Values);
  const bool ElseGoesOn = Take(negated(Condition), Else);

  Now = Before;
  // A failure does not count as an exit: no edit applies where one happens.
  Now.IsConditional |= CountExits() != ExitsBefore;
  IsReachable = ThenGoesOn || ElseGoesOn;
  if (ThenGoesOn == ElseGoesOn)
    return Values.merge(Condition, AfterThen, Symbols);
  if (ThenGoesOn)
    Values = std::move(AfterThen);
  if (CountExits() != ExitsBefore)
    Now.Domain.push_back(ThenGoesOn ? Condition : negated(Condition));
}

void Evaluator::runIf(const IfStmt &If) {
  run(If.getInit());
  run(If.getConditionVariableDeclStmt());
  if (If.isConsteval())
    return run(If.isNegatedConsteval() ? If.getThen() : If.getElse());
  if (const std::optional<const Stmt *> Kept = If.getNondiscardedCase(AST))
    return run(*Kept);
  const auto Arm = [&](const Stmt *S) {
    if (!endsInFailure(S))
      return run(S);
    failIf({});
    IsReachable = false;
  };
  const Polynomial Test = condition(If.getCond());
  if (bool Always = false;
      If.getCond()->EvaluateAsBooleanCondition(Always, AST))
    return Arm(Always ? If.getThen() : If.getElse());
  fork(Test, [&] { Arm(If.getThen()); }, [&] { Arm(If.getElse()); });
}

void Evaluator::runSwitch(const SwitchStmt &Switch) {
  run(Switch.getInit());
  run(Switch.getConditionVariableDeclStmt());
  const Polynomial Choice = Symbols.unknown({modular(Switch.getCond())});
  const auto *Block = dyn_cast<CompoundStmt>(Switch.getBody());
  if (!Block)
    return obstacle("the effects of this statement are not known");
  within(&Switch, [&] {
    Now.Domain.push_back(Choice);
    Now.IsConditional = true;
    const Occasion Entry = Now;
    for (const Stmt *S : Block->body()) {
      for (; const auto *Label = dyn_cast<SwitchCase>(S);
           S = Label->getSubStmt()) {
        blurChangesOf(&Switch, Choice);
        Now = Entry;
        IsReachable = true;
      }
      run(S);
    }
    blurChangesOf(&Switch, Choice);
    IsReachable = true;
  });
}

void Evaluator::leave(const Stmt &Jump) {
  const auto *Return = dyn_cast<ReturnStmt>(&Jump);
  const Expr *Returned = Return ? Return->getRetValue() : nullptr;
  Value Result = Returned ? evaluate(Returned) : Value{};

  for (Region *Left : llvm::reverse(Regions)) {
    const bool IsSwitch = isa<SwitchStmt>(Left->Source);
    const bool IsCall = !IsSwitch && !bodyOf(Left->Source);
    if (bodyOf(Left->Source) && !isa<ContinueStmt>(Jump))
      Known.LeftEarly.insert(Left->Source);
    // Which iteration returns is not known, so neither is the result.
    if (Return && bodyOf(Left->Source) && Returned)
      Result = unknownValue(Returned->getType());
    if (Return ? !IsCall : IsSwitch && isa<ContinueStmt>(Jump))
      continue;
    if (Left->Loop)
      Left->Loop->Continues |= isa<ContinueStmt>(Jump);
    Polynomial Taken = 0;
    for (const Polynomial &Test :
         llvm::drop_begin(Now.Domain, Left->DomainSize))
      Taken = Taken == 0 ? Test : Symbols.select(Test, Taken, -1);
    Left->Results.emplace_back(Taken, std::move(Result));
    Left->AtExits.push_back(Values);
    IsReachable = false;
    return;
  }
  obstacle("this leaves the loop early, so which iterations have run by then "
           "depends on their order");
}

Evaluator::Region Evaluator::within(const Stmt *Source,
                                    llvm::function_ref<void()> Body) {
  Region Entered{Source, Now.Domain.size()};
  const auto OuterExits = [&] {
    return llvm::map_to_vector(
        Regions, [](const Region *Outer) { return Outer->AtExits.size(); });
  };
  const auto ExitsBefore = OuterExits();
  const Occasion Before = Now;
  const bool WasReachable = IsReachable;
  Regions.push_back(&Entered);
  Body();
  Regions.pop_back();

  for (const Locals &AtExit : Entered.AtExits) {
    if (IsReachable)
      Values.merge(Symbols.unknown(), AtExit, Symbols);
    else
      Values = AtExit;
    IsReachable = true;
  }
  IsReachable = WasReachable;
  Now = Before;
  Now.IsConditional |= OuterExits() != ExitsBefore;
  return Entered;
}

bool Evaluator::isChangedBy(const Stmt *Loop, unsigned PrivateId) const {
  return Known.Changed.contains({Loop, Privates[PrivateId].Creator});
}

void Evaluator::blurChangesOf(const Stmt *Loop, const Polynomial &Cause) {
  Values.blur([&](unsigned Id) { return isChangedBy(Loop, Id); }, Cause,
              Symbols);
}

} // namespace tma::analysis
