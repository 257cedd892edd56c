// rows.push_back(row);                ->  rows.push_back(std::move(row));
// Job job = todo.front(); todo.pop(); ->  Job job = std::move(todo.front());
// ...
#include "rules/analysis/copies/cures/References.h"

#include "rules/analysis/arrays/values/Changes.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::copies {
namespace {

/// The operands that a statement copies, and would move if they were rvalues.
llvm::SmallVector<const Expr *, 4> copiedBy(const Stmt &S,
                                            const arrays::Program &Code) {
  const std::optional<Call> Made = Call::of(&S);
  if (!Made || !Made->Callee)
    return {};
  if (const auto *Maker = dyn_cast<CXXConstructorDecl>(Made->Callee);
      Maker && Maker->isCopyConstructor()) {
    // The elements of an initializer_list are const, and so are copied anyway.
    const Stmt *Parent = Code.parentOf(&S);
    while (isa_and_nonnull<CXXBindTemporaryExpr>(Parent))
      Parent = Code.parentOf(Parent);
    const auto *List = dyn_cast_or_null<InitListExpr>(Parent);
    if (isa_and_nonnull<LambdaExpr>(Parent) ||
        (List && List->getType()->isArrayType()))
      return {};
    // With an rvalue, another overload could be called.
    if (const std::optional<Call> Takes = Call::of(Parent);
        Takes && Takes->Callee && !Takes->IsLibrary &&
        !isa<CXXConstructorDecl>(Takes->Callee) &&
        !Takes->Callee->getDeclContext()
             ->getRedeclContext()
             ->lookup(Takes->Callee->getDeclName())
             .isSingleResult())
      return {};
    return {Made->Arguments.front()};
  }
  const auto *Method = dyn_cast<CXXMethodDecl>(Made->Callee);
  const QualType Result = cast<Expr>(S).getType();
  const bool Stores =
      (Method && Method->isCopyAssignmentOperator() &&
       Survey::isModelled(*Made)) ||
      Made->is({"make_pair", "make_tuple"}) ||
      (isa<CXXConstructExpr>(S) && libraryName(Result) == "pair") ||
      (isContainer(objectType(*Made)) && !isString(objectType(*Made)) &&
       Made->is({"push_back", "push_front", "push", "emplace_back", "emplace",
                 "insert", "insert_or_assign"}));
  if (!Stores)
    return {};
  return Made->Arguments;
}

/// Whether \p E is the end of a container, and the next statement removes it.
bool isPoppedNext(const Expr *E, const arrays::Program &Code) {
  const Stmt *Own = statementAround(E, Code);
  const auto *Next = dyn_cast_or_null<Expr>(statementAfter(Own, Code));
  const std::optional<Call> Takes = Call::of(E);
  const std::optional<Call> Pops =
      Call::of(Next ? arrays::bare(Next) : nullptr);
  const auto *Declaration = dyn_cast<DeclStmt>(Own);
  const auto *Var = Declaration && Declaration->isSingleDecl()
                        ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
                        : nullptr;
  const Expr *From = Var ? originalOf(Var->getInit()) : nullptr;
  if (!From || arrays::bare(From) != E || !Var->hasLocalStorage() || !Takes ||
      !Pops || !Takes->Object || !Pops->Object ||
      !isa<DeclRefExpr, MemberExpr>(arrays::bare(Takes->Object)) ||
      Takes->Object->HasSideEffects(Code.contextOf(E)) ||
      !areAlike(Takes->Object, Pops->Object, Code.contextOf(E)))
    return false;
  return (Takes->is({"front"}) && Pops->is({"pop", "pop_front"})) ||
         (Takes->is({"back"}) && Pops->is({"pop_back"})) ||
         (Takes->is({"top"}) && Pops->is({"pop"}));
}

bool move(Cure &C, const Expr *E, const VarDecl *Var, const Stmt &At) {
  if (Var) {
    const Uses &Done = C.Facts.usesOf(*Var);
    if (const Stmt *Kept = Done.Escape ? Done.Escape : Done.Capture)
      return C.refuse(Kept, "this may still refer to " + quoted(*Var) +
                                " after the move");
    // Another fix may make a reference of a copy that is still in use.
    for (const Expr *Mention : Done.Mentions)
      if (const auto *Earlier =
              dyn_cast<DeclStmt>(statementAround(Mention, C.Code));
          Earlier && !C.Code.encloses(Earlier, E) &&
          C.Code.encloses(C.Code.parentOf(Earlier), E))
        for (const Decl *D : Earlier->decls())
          if (const auto *Copy = dyn_cast<VarDecl>(D);
              Copy && Copy->getType().getNonReferenceType()->isRecordType() &&
              Copy->hasInit() &&
              (originalOf(Copy->getInit()) ||
               !Call::of(arrays::bare(Copy->getInit()))
                    .value_or(Call())
                    .IsLibrary))
            return C.refuse(Earlier, "");
    C.claim(*Var);
  }
  // The user's constructor behind an emplace may have overloads.
  const Call Made = *Call::of(&At);
  if (Survey::isModelled(Made) &&
      llvm::StringRef(Made.Name).contains("emplace") &&
      llvm::any_of(C.Facts.callbacksOf(Made), [](const FunctionDecl *Each) {
        return isa<CXXConstructorDecl>(Each) &&
               llvm::any_of(Each->parameters(), [](const ParmVarDecl *P) {
                 return P->getType()->isReferenceType();
               });
      }))
    return C.refuse(&At, "");
  const QualType Type = Var ? Var->getType() : E->getType();
  const auto Text = C.regionOf(E);
  if (!Text || !C.isPlain(Type, Skipped::Destructions) ||
      !C.hidesCapacity(E->getType()) ||
      !C.include({"<utility>", "<bits/stdc++.h>"}, E))
    return false;
  C.Text.replace(Text->start(), "std::move(");
  C.Text.replace(Text->end(), ")");
  C.Made.Title = "move " + quoted(E, C.Code);
  C.Made.Justification = "nothing uses it afterwards";
  return true;
}

} // namespace

const VarDecl *usedLastBy(const Expr *E, Survey &Facts) {
  const arrays::Program &Code = Facts.Code;
  const Expr *Root = arrays::bare(E);
  for (const MemberExpr *Member;
       (Member = dyn_cast<MemberExpr>(Root)) && !Member->isArrow() &&
       isa<FieldDecl>(Member->getMemberDecl()) &&
       !Member->getMemberDecl()->getType()->isReferenceType();)
    Root = arrays::bare(Member->getBase());
  const VarDecl *Var = analysis::variableOf(Root);
  const FunctionDecl *Function = Code.functionOf(E);
  if (!Var || !Var->hasLocalStorage() || Var->getType()->isReferenceType() ||
      arrays::functionOf(*Var) != Function ||
      arrays::hasLabel(Function->getBody(), Code))
    return nullptr;
  const Stmt *Own = statementAround(E, Code);
  const Stmt *Declaration = Facts.statementOf(Var);
  const std::vector<const Expr *> &Mentions = Facts.usesOf(*Var).Mentions;
  for (const Stmt *Outer = Own; Outer; Outer = Code.parentOf(Outer)) {
    if (!analysis::bodyOf(Outer) && !isa<OMPExecutableDirective>(Outer))
      continue;
    // What a loop's header declares serves all its iterations.
    if (!Facts.isDeclaredIn(Var, Outer) ||
        (isa<DeclStmt>(Declaration) && Code.parentOf(Declaration) == Outer))
      return nullptr;
  }
  const SourceManager &SM = Var->getASTContext().getSourceManager();
  const auto IsOver = [&](const Expr *Other) {
    // The initialisers of a constructor do not run as they are written.
    return Other == Root || Code.functionOf(Other) != Function ||
           (Code.encloses(Function->getBody(), E) &&
            SM.isBeforeInTranslationUnit(
                SM.getExpansionLoc(Other->getBeginLoc()),
                SM.getExpansionLoc(Own->getBeginLoc())));
  };
  return llvm::all_of(Mentions, IsOver) ? Var : nullptr;
}

void spotLastCopy(const Stmt &S, Survey &Facts, std::vector<Waste> &Found) {
  const ASTContext &AST = Facts.Code.contextOf(&S);
  for (const Expr *Operand : copiedBy(S, Facts.Code)) {
    const Expr *E = arrays::bare(Operand);
    if (!AST.getLangOpts().CPlusPlus11 || !E->isLValue() ||
        !Facts.Code.knows(E) || E->getType().isConstQualified() ||
        !E->getType()->isRecordType() ||
        E->getType().isTriviallyCopyableType(AST) ||
        !AST.hasSameUnqualifiedType(E->getType(), Operand->getType()))
      continue;
    const VarDecl *Var = usedLastBy(E, Facts);
    if (!Var && !isPoppedNext(E, Facts.Code))
      continue;
    const NamedDecl *Subject =
        Var ? static_cast<const NamedDecl *>(Var)
            : cast<VarDecl>(cast<DeclStmt>(statementAround(E, Facts.Code))
                                ->getSingleDecl());
    Found.push_back({&S,
                     Subject,
                     quoted(E, Facts.Code) + " is copied, and then never used",
                     {{statementAround(&S, Facts.Code)->getSourceRange(),
                       costOfCopying(E->getType(), AST)}},
                     [E, Var, &S](Cure &C) { return move(C, E, Var, S); }});
  }
}

} // namespace tma::copies
