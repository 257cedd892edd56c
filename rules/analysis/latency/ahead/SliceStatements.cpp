// Statements: what they do to the local variables, and on which conditions.
#include "rules/analysis/effects/Exits.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/latency/ahead/Slicer.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace tma::arrays;
using namespace tma::analysis;

namespace tma::latency {

std::string Slicer::declarationOf(const VarDecl &Var, QualType Type,
                                  StringRef Name) {
  PrintingPolicy Policy = Var.getASTContext().getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  std::string Text;
  llvm::raw_string_ostream Stream(Text);
  Type.print(Stream, Policy, Name);
  return Text;
}

void Slicer::run(const Stmt *S) {
  if (!S)
    return;
  if (isa<CompoundStmt, AttributedStmt>(S)) {
    llvm::for_each(Code.childrenOf(S), [&](const Stmt *Part) { run(Part); });
    return;
  }
  if (const auto *If = dyn_cast<IfStmt>(S))
    return runIf(*If);
  if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
    forget(S);
    for (const Decl *D : Declaration->decls())
      if (const auto *Var = dyn_cast<VarDecl>(D))
        declare(*Var, *Declaration);
      else if (const auto *Named = dyn_cast<NamedDecl>(D))
        In->Hidden.insert(Named->getNameAsString());
    return;
  }
  if (const auto *E = dyn_cast<Expr>(S)) {
    if (!assign(bare(E))) {
      forget(S);
      evaluate(E);
    }
    return;
  }
  if (const auto *Return = dyn_cast<ReturnStmt>(S);
      Return && Return->getRetValue()) {
    forget(S);
    In->Results.push_back(evaluate(Return->getRetValue()));
  } else if (bodyOf(S)) {
    runLoop(S);
  } else {
    // A switch, a label, a try block: any part may run, after any other.
    forget(S);
    for (const Stmt *Part : Code.childrenOf(S))
      if (const auto *Switch = dyn_cast<SwitchStmt>(S);
          Switch && Part != Switch->getBody())
        run(Part);
      else
        for (const Stmt *Each : statementsOf(Part))
          under(nullptr, Fact::unknown(S, ""), true, [&] { run(Each); });
  }
  Here.IsCurrent &= !Does.mayLeave(S);
  if (const Stmt *Jump = jumpOutOf(S, Code))
    assume(nullptr, Fact::unknown(Jump, ""), true);
}

void Slicer::assume(const Expr *Test, Fact Value, bool Outcome) {
  Here.IsCurrent = false;
  ++Scopes;
  std::string Text;
  if (const auto *Not = Test ? dyn_cast<UnaryOperator>(bare(Test)) : nullptr;
      Not && Not->getOpcode() == UO_LNot && !Outcome)
    Text = copy(Not->getSubExpr()->IgnoreParens(), Value);
  else if (Test)
    Text = Outcome ? copy(Test, Value) : "!" + operand(Test, Value);
  const Stmt *Doubt = Value.UnknownAt ? Value.UnknownAt : Value.StaleBy;
  Here.IsDoubtful |= Doubt || Here.Unreached || Value.Level > 0;
  doubt(Doubt);
  if (Here.Unreached)
    return;
  Here.Guards += Value;
  Here.Guards.Needs.insert(add({Line::Scope, "if (" + Text + ")"}));
}

void Slicer::under(const Expr *Test, const Fact &Value, bool Outcome,
                   llvm::function_ref<void()> Walk) {
  const llvm::SaveAndRestore Around(Here);
  const llvm::SaveAndRestore Values(In->Locals);
  const auto Before = std::tuple(Result.Lines.size(), Scopes, In->Taken);
  const size_t Known = Anchors.size();
  assume(Test, Value, Outcome);
  Walk();
  // Without an address in it, nothing needs its lines or its names.
  if (Anchors.size() == Known) {
    std::tie(std::ignore, Scopes, In->Taken) = Before;
    Result.Lines.resize(std::get<0>(Before));
  }
}

void Slicer::runIf(const IfStmt &If) {
  run(If.getInit());
  run(If.getConditionVariableDeclStmt());
  if (If.isConsteval())
    return assume(nullptr, Fact::unknown(&If, ""), true);
  if (const auto Kept = If.getNondiscardedCase(Code.contextOf(&If)))
    return run(*Kept);
  forget(If.getCond());
  const Fact Test = read(If.getCond());
  under(If.getCond(), Test, true, [&] { run(If.getThen()); });
  if (leaves(If.getThen())) {
    assume(If.getCond(), Test, false);
    return run(If.getElse());
  }
  if (If.getElse())
    under(If.getCond(), Test, false, [&] { run(If.getElse()); });
  const std::vector<const ValueDecl *> Changed = changedBy(&If);
  const Stmt *Jump = jumpOutOf(&If, Code);
  if (Changed.size() == 1 && isa<VarDecl>(Changed.front()) && !Jump &&
      !If.getInit() && !If.getConditionVariable())
    mutate(*llvm::cast<VarDecl>(Changed.front()), &If);
  else
    forget(&If);
  Here.IsCurrent &= !Does.mayLeave(&If);
  if (Jump)
    assume(nullptr, Fact::unknown(Jump, ""), true);
}

void Slicer::bind(const ValueDecl &Var, Fact Value, std::string Name) {
  if (const auto *Whole = dyn_cast<DecompositionDecl>(&Var))
    for (const BindingDecl *Part : Whole->bindings()) {
      bind(*Part, Value, Part->getNameAsString());
      if (!Here.Sum && nameFor(*Part, true) != Part->getName())
        In->Locals[Part].Value +=
            Fact::unknown(In->Text, "a name is declared twice");
    }
  const Entity &Known = Code.entity(&Var);
  if (Value.IsPrivate && !Value.IsScratch && !Known.Mentions.empty() &&
      Memory.All.values().changesTo(Known).Escapes)
    Value += Fact::unknown(Known.Mentions.front(),
                           "this may change in ways that cannot be followed");
  In->Locals[&Var] = {std::move(Value), std::move(Name), Scopes};
}

void Slicer::declare(const VarDecl &Var, const DeclStmt &Whole) {
  const QualType Type = Var.getType();
  const ASTContext &Unit = Var.getASTContext();
  const Expr *Init = Var.getInit();
  if (!Var.hasLocalStorage() &&
      !(Type->isScalarType() && Type.isConstQualified() && Init &&
        Init->isConstantInitializer(const_cast<ASTContext &>(Unit), false))) {
    In->Hidden.insert(Var.getNameAsString());
    return;
  }
  // Writes of an array's elements are not followed.
  const bool IsArray = Type->isArrayType() || containerName(Type) == "array";
  const bool IsFewConstants =
      IsArray && (Type.isConstQualified() || isa<DecompositionDecl>(Var)) &&
      !Type->isArrayType() &&
      Unit.getTypeSizeInChars(Type).getQuantity() <= CacheLineBytes;
  Fact Value = !Init ? Fact::unknown(&Whole, "this has no value yet")
               : Type->isReferenceType() ? evaluate(Init)
                                         : read(Init);
  if (!Type->isReferenceType() &&
      (!Type.isTriviallyCopyConstructibleType(Unit) ||
       (IsArray && !IsFewConstants) || Type.isVolatileQualified() ||
       Var.hasAttr<CleanupAttr>()))
    Value += Fact::unknown(&Whole, "this would cost too much to make twice");
  // A reference would see what the look-ahead's copy does not.
  if (Type->isReferenceType() && Value.IsPrivate &&
      !isa<MaterializeTemporaryExpr>(Init->IgnoreParens()) &&
      bare(Init)->isGLValue())
    Value += Fact::unknown(&Whole, "this refers to another local variable");
  Value.IsPrivate |= !Type->isReferenceType();
  if (Value.UnknownAt)
    return bind(Var, Value, Var.getNameAsString());

  const std::string Name =
      isa<DecompositionDecl>(Var) ? "" : nameFor(Var, true);
  std::string Text;
  if (&Var == *Whole.decl_begin()) {
    const std::optional<Span> Own = In->Source.spanOf(Var.getLocation());
    Touchups Changes;
    if (Name != Var.getName() && Own)
      Changes[*Own] = Name;
    Text = copy(Var.getSourceRange(), Init, Value, Changes);
  } else if (Type->isScalarType()) {
    Text = declarationOf(Var, Type, Name) + " = " + copy(Init, Value);
  } else {
    Value += Fact::unknown(&Whole, "this is declared along with others");
  }
  Value.Needs.insert(add({Line::Statement, Text + ";"}));
  bind(Var, Value, Name);
}

/// Gives a variable a new value under a new name, so that the look-ahead can
/// use the old one too.
void Slicer::define(const VarDecl &Var, Fact Value, const std::string &Init) {
  const bool IsInside =
      isWithin(Var.getLocation(), In == &Top ? bodyOf(Loop) : In->Text,
               Var.getASTContext().getSourceManager());
  const std::string Name =
      Value.UnknownAt ? Var.getNameAsString() : nameFor(Var, IsInside);
  const QualType Type = Var.getType().getUnqualifiedType();
  Value.Needs.insert(add(
      {Line::Statement, declarationOf(Var, Type, Name) + " = " + Init + ";"}));
  Value.IsPrivate = true;
  bind(Var, Value, Name);
}

bool Slicer::assign(const Expr *E) {
  if (const auto *Both = dyn_cast<BinaryOperator>(E);
      Both && Both->isCommaOp()) {
    run(Both->getLHS());
    run(Both->getRHS());
    return true;
  }
  const Expr *Target = assignmentTarget(E);
  const VarDecl *Var = Target ? variableOf(Target) : nullptr;
  if (!Var || cursorOf(Target) || !Var->getType()->isScalarType() ||
      !Memory.isOutOfReach(Code.entity(Var)) || changedBy(E).size() != 1 ||
      writesIn(Var, E, Memory.All).size() != 1)
    return false;
  const auto *Binary = dyn_cast<BinaryOperator>(E);
  if (Binary && Binary->getOpcode() == BO_Assign) {
    Fact Value = read(Binary->getRHS());
    const std::string Text = copy(Binary->getRHS(), Value);
    define(*Var, Value, Text);
  } else {
    if (Binary)
      read(Binary->getRHS());
    mutate(*Var, E);
  }
  return true;
}

/// Takes over a statement that does nothing but change one variable.
void Slicer::mutate(const VarDecl &Var, const Stmt *By) {
  const auto Known = In->Locals.find(&Var);
  if (Known == In->Locals.end() || Known->second.Value.UnknownAt ||
      !Var.getType()->isScalarType())
    return forget(By);
  if (const Local Old = Known->second; Old.Born != Scopes)
    define(Var, Old.Value, Old.Name);
  const auto Before = In->Locals;
  In->Locals[&Var].Value.IsScratch = true;
  Fact Value = replayed([&] {
    *Here.Sum += In->Locals[&Var].Value;
    replay(By);
    return Fact();
  });
  In->Locals = Before;
  std::string Text = copy(By, Value);
  if (!StringRef(Text).ends_with("}"))
    Text += ";";
  Value.Needs.insert(add({Line::Statement, Text}));
  Value.IsPrivate = true;
  In->Locals[&Var].Value = Value;
}

std::vector<const ValueDecl *> Slicer::changedBy(const Stmt *S) {
  llvm::SetVector<const ValueDecl *, std::vector<const ValueDecl *>> Found;
  Code.forEach(S, [&](const Stmt *Part) {
    const auto *Use = dyn_cast<DeclRefExpr>(Part);
    const ValueDecl *Var = Use ? Use->getDecl() : nullptr;
    const auto Known = In->Locals.find(Var);
    const bool IsPrivate = Known != In->Locals.end()
                               ? Known->second.Value.IsPrivate
                               : isa_and_nonnull<VarDecl>(Var) &&
                                     Memory.isOutOfReach(Code.entity(Var));
    if (!IsPrivate || isWithin(Var->getLocation(), S,
                               Var->getASTContext().getSourceManager()))
      return;
    for (const Stmt *Write : llvm::make_first_range(
             Memory.All.values().changesTo(Code.entity(Var)).Writes))
      if (Code.encloses(S, Write) && !(cursorOf(Use) && isa<Expr, DeclStmt>(S)))
        Found.insert(Var);
  });
  return Found.takeVector();
}

void Slicer::forget(const Stmt *S) {
  for (const ValueDecl *Var : changedBy(S)) {
    Fact Lost = Fact::unknown(
        S, "the address depends on what this computes along the way");
    Lost.IsPrivate = true;
    In->Locals[Var] = {Lost, Var->getNameAsString()};
  }
}

Fact Slicer::replayed(llvm::function_ref<Fact()> Walk) {
  if (Here.Sum)
    return Walk();
  Fact Sum;
  const llvm::SaveAndRestore Around(Here);
  Here.Sum = &Sum;
  Fact Value = Walk();
  return Value += Sum;
}

/// The order does not matter here: a variable that changes is taken to depend
/// on all that was computed.
void Slicer::replay(const Stmt *S) {
  if (!S || isa<NullStmt, BreakStmt, ContinueStmt>(S))
    return;
  if (const auto *E = dyn_cast<Expr>(S)) {
    *Here.Sum += E->isGLValue() && !E->HasSideEffects(Code.contextOf(S))
                     ? read(E)
                     : evaluate(E);
  } else if (const auto *Return = dyn_cast<ReturnStmt>(S)) {
    if (Return->getRetValue())
      *Here.Sum += In->Results.emplace_back(evaluate(Return->getRetValue()));
  } else if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Declaration->decls())
      if (const auto *Var = dyn_cast<VarDecl>(D)) {
        const bool Refers = Var->getType()->isReferenceType();
        Fact Value = !Var->getInit() ? Fact()
                     : Refers        ? evaluate(Var->getInit())
                                     : read(Var->getInit());
        if (Var->getType().isDestructedType() ||
            Var->getType()->isVariablyModifiedType() ||
            Var->hasAttr<CleanupAttr>() ||
            (!Var->hasLocalStorage() &&
             !(Var->getType().isConstant(Var->getASTContext()) &&
               Value.isStill())))
          Value += Fact::unknown(S, "this has effects");
        *Here.Sum += Value;
        Value.IsPrivate |= !Refers;
        Value.IsScratch |= !Refers;
        bind(*Var, Value, Var->getNameAsString());
      }
  } else if (isa<CompoundStmt, AttributedStmt, SwitchCase>(S)) {
    llvm::for_each(Code.childrenOf(S), [&](const Stmt *Part) { replay(Part); });
  } else if (const auto *Range = dyn_cast<CXXForRangeStmt>(S)) {
    const Expr *All = bare(Range->getRangeInit());
    Fact Each = contents(All);
    if (pointeeOf(All->getType()).isNull() ||
        !pointeeOf(All->getType())->isIntegerType() || Range->getInit())
      Each += Fact::unknown(All, "this is no string or array of integers");
    *Here.Sum += Each.stir(Motion::Scattered);
    Each.IsPrivate = true;
    Each.IsScratch = !Range->getLoopVariable()->getType()->isReferenceType();
    bind(*Range->getLoopVariable(), Each,
         Range->getLoopVariable()->getNameAsString());
    for (int Pass = 0; Pass < 2; ++Pass) {
      Here.IsCurrent = false;
      doubt(Here.Sum->StaleBy);
      replay(Range->getBody());
    }
  } else if (isa<IfStmt, SwitchStmt>(S) || bodyOf(S)) {
    for (int Pass = 0; Pass < (bodyOf(S) ? 2 : 1); ++Pass)
      for (const Stmt *Part : Code.childrenOf(S)) {
        replay(Part);
        Here.IsCurrent = false;
        doubt(Here.Sum->StaleBy);
      }
    // Only the original's own run shows that a loop ends.
    if (bodyOf(S))
      *Here.Sum = risky(*Here.Sum, S);
  } else {
    *Here.Sum += Fact::unknown(S, "this has effects");
  }
}

} // namespace tma::latency
