#include "rules/analysis/selects/Straightener.h"

#include "rules/analysis/effects/Exits.h"
#include "rules/analysis/layout/Calls.h"
#include "rules/analysis/selects/Cursors.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {

Straightener::Straightener(const Region &Code, const Surroundings &Around,
                           Script &Out)
    : Known(Around, *Code.Statements.front()), Spec(Out, Known, Around),
      Choose(Out, Spec, Around), Code(Code), Around(Around), AST(Around.AST),
      Out(Out) {
  prepare();
  for (const Action &Next : Code.Actions)
    if (!Out.Obstacle)
      write(Next);
  for (const Batch &Each : Batches)
    Out.add(Each.Check);
}

void Straightener::prepare() {
  Known.foresee(*Code.Statements.front());
  for (const Expr *Guard : Code.Guards)
    Known.learnFrom(*Guard);
  if (Code.Guards.empty())
    for (const Expr *Object :
         trailingElementsOf(*Code.Statements.front(), Known, Around))
      Known.learnOf(Object);
  for (const Expr *Step : Code.Steps) {
    const auto Whole = Out.Text.spanOf(Step->getSourceRange()),
               Target =
                   Out.Text.spanOf(updateOf(Step)->Target->getSourceRange());
    if (!Whole || !Target || Step->getExprLoc().isMacroID()) {
      Out.refuse(Step, "this is in a macro");
      return;
    }
    Spec.TakenOut.insert(Step);
    Spec.Always[updateOf(Step)->IsPostfix ? Span{Target->End, Whole->End}
                                          : Span{Whole->Begin, Target->Begin}];
  }
  std::vector<const Node *> Appends;
  for (const Action &Each : Code.Actions)
    if (Each.Kind == Action::Append)
      llvm::append_range(Appends, leavesOf(Each.Paths));
  while (!Appends.empty() && !Out.Obstacle) {
    const Expr *Container = Appends.back()->Target;
    const auto Own = std::ranges::stable_partition(
        Appends, [&](auto *Each) { return !isSame(Each->Target, Container); });
    if (std::optional<Batch> Made = batchOf(
            {Own.data(), Own.size()}, *Code.Statements.front(), Around, Out))
      Batches.push_back(std::move(*Made));
    Appends.erase(Own.begin(), Own.end());
  }
}

void Straightener::write(const Action &Next) {
  const Node &First = firstOf(Next.Paths);
  const bool StaysWhole = llvm::is_contained(
      {Action::Ask, Action::Keep, Action::Finish}, Next.Kind);
  Changes Made;
  for (const Node *Leaf : leavesOf(Next.Paths)) {
    if (StaysWhole && !leaves(Leaf->Source))
      Made.add(Around.changesOf(Leaf->Source));
    if (Next.Kind == Action::Assign || Next.Kind == Action::Swap)
      Made.add(Around.storeTo(Leaf->Target));
    if (Next.Kind == Action::Swap)
      Made.add(Around.storeTo(Leaf->Value));
    for (const Stmt *Operand : operandsOf(Leaf->Source))
      if (!StaysWhole && !Spec.isPure(Operand))
        Out.refuse(Operand, "this has effects that only one way may have");
  }
  if (Out.Obstacle)
    return;
  switch (Next.Kind) {
  case Action::Ask:
    Choose.ask(First.Value, Choose.where(Next.Paths));
    break;
  case Action::Declare:
    declare(Next.Paths);
    break;
  case Action::Assign:
    assign(Next.Paths, Next.Op);
    break;
  case Action::Swap:
    swap(Next.Paths);
    break;
  case Action::Append:
    append(Next.Paths);
    break;
  case Action::Keep:
    keep(Next.Paths);
    break;
  case Action::Finish:
    finish(First.Source);
    break;
  case Action::Return:
    giveBack(Next.Paths);
    break;
  }
  Known.forget(Made);
  Choose.forget(Made);
  if (Next.Kind == Action::Ask && !Next.Paths->Asks)
    Known.learnFrom(*First.Value);
}

void Straightener::declare(const Tree &Paths) {
  const auto &Declaration = *cast<DeclStmt>(firstOf(Paths).Source);
  const auto &Var = *cast<VarDecl>(Declaration.getSingleDecl());
  const bool IsReference = Var.getType()->isLValueReferenceType();
  if (!Var.hasLocalStorage() || !Var.hasInit() || Var.hasAttrs() ||
      isa<DecompositionDecl>(Var) || Var.getLocation().isMacroID() ||
      (IsReference ? !bare(Var.getInit())->isLValue()
                   : !isPlain(Var.getType(), AST)) ||
      !Spec.Declared.insert(&Var).second) {
    Out.refuse(&Declaration, "this variable cannot be made on every path");
    return;
  }
  // It is now in a wider scope, where its name may mean something else.
  std::vector<SourceRange> Uses{Var.getLocation()};
  for (const DeclRefExpr *Each : usesIn(Around.Function.getBody()))
    if (Each->getDecl() == &Var)
      Uses.emplace_back(Each->getLocation());
  if (llvm::count_if(Out.Text.identifiersIn(Out.scope()), [&](Span Word) {
        return Out.Text[Word] == Var.getName();
      }) != std::ssize(Uses)) {
    const std::string Name = Out.freshName(Var.getName());
    for (const SourceRange Each : Uses)
      if (const std::optional<Span> Own = Out.Text.spanOf(Each);
          Own && Out.Text[*Own] == Var.getName())
        Spec.Always[*Own] = Name;
      else
        Out.refuse(&Declaration, "a macro uses this variable");
  }
  Out.add(Spec.rewritten(
      &Declaration,
      {{Var.getInit(), Spec.value(Var.getInit(), Choose.where(Paths))}}));
}

void Straightener::append(const Tree &Paths) {
  const Node &First = firstOf(Paths);
  const Batch &Into = *llvm::find_if(Batches, [&](const Batch &Each) {
    return isSame(Each.Container, First.Target);
  });
  const std::string Next = Into.Buffer + "[" + Into.Count + "]";
  const size_t Parts = argumentsOf(*cast<CallExpr>(First.Source)).size();
  for (size_t Part = 0; Part < Parts; ++Part) {
    const auto Pick = [&](const Node &Leaf) {
      return argumentsOf(*cast<CallExpr>(Leaf.Source))[Part];
    };
    const QualType Type =
        Parts == 1 ? Into.Element : argumentOf(Into.Element, Part);
    // Such a conversion is made in the library, where no guard can go.
    for (const Node *Leaf : leavesOf(Paths))
      if (!ASTContext::hasSameUnqualifiedType(Pick(*Leaf)->getType(), Type) &&
          !(Pick(*Leaf)->getType()->isIntegerType() &&
            Type->isArithmeticType()))
        Out.refuse(Leaf->Source, "this converts its arguments");
    const std::string Place = Next + (Parts == 1  ? ""
                                      : Part == 0 ? ".first"
                                                  : ".second");
    Out.add(Place + " = " + valueOf(Paths, {Pick, Type, Place}) + ";");
  }
  const Guard When = Choose.where(Paths);
  Out.add(When.empty() ? "++" + Into.Count + ";"
                       : Into.Count + " += " + When + ";");
}

void Straightener::keep(const Tree &Paths) {
  const Stmt *Arm = firstOf(Paths).Source;
  const std::optional<Span> Own = Out.Text.statement(Arm);
  if (!Own || (!Batches.empty() && mayJumpOut(Arm))) {
    Out.refuse(Arm, Own ? "this jumps while elements wait to be appended"
                        : "this is in a macro");
    return;
  }
  const auto *Root = dyn_cast<IfStmt>(Code.Statements.front());
  if (Root && Root->getElse() == Arm)
    return Out.add((isa<CompoundStmt, IfStmt>(Arm)
                        ? "else "
                        : "else\n" + Out.Text.indented("")) +
                   Out.Text.code(*Own, Spec.Always));
  const Guard When = Choose.where(Paths);
  // Of a plain `a & b`, compilers would make two branches again.
  const std::string Head = "if (" + Out.select(When, "1", "0", AST.IntTy) + ")",
                    Body = Out.Text.code(*Own, Spec.Always);
  Out.add(isa<CompoundStmt>(Arm) ? Head + " " + Body
          : !isa<Expr, ReturnStmt, BreakStmt>(Arm)
              ? Out.Text.block(Head, Body)
              : Head + "\n" + Out.Text.indented(Body));
}

void Straightener::finish(const Stmt *Source) {
  if (const auto *E = dyn_cast<Expr>(Source))
    return Out.add(Spec.value(E, "") + ";");
  const llvm::SmallVector<const Stmt *> Operands = operandsOf(Source);
  const auto *Declaration = dyn_cast<DeclStmt>(Source);
  const auto *Var = Declaration && Declaration->isSingleDecl()
                        ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
                        : nullptr;
  if (Operands.size() != 1 ||
      (Declaration && (!Var || !Var->hasLocalStorage() || Var->isConstexpr() ||
                       countUses(Var, Source) > 0))) {
    Out.refuse(Source, "this is more than one plain variable");
    return;
  }
  const auto *E = cast<Expr>(Operands.front());
  Out.add(Spec.rewritten(Source, {{E, Spec.value(E, "")}}) +
          (Declaration ? "" : ";"));
}

void Straightener::giveBack(const Tree &Paths) {
  const QualType Type = Around.Function.getReturnType();
  const Expr *Model = bare(firstOf(Paths).Value);
  const std::string Like =
      Out.isInTemplate() && Type->isScalarType() &&
              ASTContext::hasSameUnqualifiedType(Model->getType(), Type)
          ? Spec.verbatim(Model)
          : "";
  const std::string Result = valueOf(Paths, {valueIn, Type, Like});
  // A deduced type must come out as before.
  const bool IsDeduced =
      Around.Function.getDeclaredReturnType()->getContainedAutoType() ||
      isLambdaCallOperator(&Around.Function);
  Out.add("return " +
          (IsDeduced && Type->isScalarType() ? Out.cast(Type, Result, Like)
                                             : Result) +
          ";");
}

} // namespace tma::selects
