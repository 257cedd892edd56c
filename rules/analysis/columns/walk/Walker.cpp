#include "rules/analysis/columns/walk/Walker.h"

#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// The code that belongs to a declaration, unless that is in a function.
std::vector<const Stmt *> rootsOf(const DeclaratorDecl &D) {
  std::vector<const Stmt *> Roots;
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&D))
    for (const CXXCtorInitializer *Init : Constructor->inits())
      Roots.push_back(Init->getInit());
  if (const auto *Function = dyn_cast<FunctionDecl>(&D);
      Function && Function->doesThisDeclarationHaveABody() &&
      !Function->isDefaulted())
    Roots.push_back(Function->getBody());
  if (const auto *Field = dyn_cast<FieldDecl>(&D))
    Roots.push_back(Field->getInClassInitializer());
  if (const auto *Variable = dyn_cast<VarDecl>(&D);
      Variable && !Variable->isLocalVarDecl())
    Roots.push_back(Variable->getInit());
  llvm::erase(Roots, nullptr);
  return Roots;
}

/// What it does with its operand, to follow "this".
std::string deedOf(const Stmt *Consumer) {
  const auto *Call = dyn_cast_or_null<CallExpr>(Consumer);
  const auto *Made = dyn_cast_or_null<CXXConstructExpr>(Consumer);
  const NamedDecl *Callee = Call   ? Call->getDirectCallee()
                            : Made ? Made->getConstructor()
                                   : nullptr;
  if (Callee)
    return "goes to '" + nameOf(*Callee) + "', which needs whole elements";
  if (Call)
    return "goes to a function that is called through a pointer";
  if (isa_and_nonnull<CastExpr>(Consumer))
    return "is cast to another type, which shows how the elements are stored";
  return "is used in a way that cannot be rewritten";
}

} // namespace

Walker::Walker(ASTContext &AST, const Subject &Record, const Shape &Form,
               Facts &Known)
    : Scribe(AST, Record, Known), Form(Form) {}

void Walker::run(llvm::ArrayRef<const Site *> Hot, const UnitContext &Unit) {
  const Inventory All(AST);
  const std::function<void(const Stmt *)> Index = [&](const Stmt *S) {
    const auto *Region = dyn_cast<CapturedStmt>(S);
    for (const Stmt *Child :
         Region ? llvm::SmallVector<const Stmt *>{Region->getCapturedStmt()}
                : llvm::SmallVector<const Stmt *>(S->children()))
      if (Child && Parents.try_emplace(Child, S).second)
        Index(Child);
  };
  for (const DeclaratorDecl *D : All.Declarations)
    llvm::for_each(rootsOf(*D), Index);

  for (const Site *Each : Hot)
    findHotCode(Each->isLoop() ? bodyOf(Each->Node) : Each->Node);
  for (const std::unique_ptr<Site> &Each : Unit.Sites)
    if (Each->Measured.Share >= Unit.Opts.MinShare)
      WarmCode.insert_range(Reach(Each->Node, *this).Code);
  findViews();
  for (const DeclaratorDecl *D : All.Declarations)
    walkDeclaration(*D);
  blockLeftovers();
  const bool IsForClang =
      llvm::any_of(Unit.Recorded.Units, [](const auto &Each) {
        return StringRef(Each.Producer).contains("clang");
      });
  for (const Site *Each : Hot) {
    enter(nullptr);
    plantSeeds(Each->Node);
    enter(Each->Function);
    helpVectoriser(Each->Node, !IsForClang);
  }

  retypeAll(All.Declarations);
  for (const NamedDecl *D : All.TypeDeclarations)
    visitTypeDeclaration(*D);
  for (const auto &[Type, Within] : All.Types) {
    enter(Within);
    visitType(Type);
  }
}

void Walker::enter(const DeclContext *Inner) {
  Scope = Inner;
  Method = nullptr;
  for (; Inner && !Method; Inner = Inner->getParent())
    if (isa<CXXMethodDecl>(Inner) && isRecord(Inner->getParent()))
      Method = cast<CXXMethodDecl>(Inner);
}

void Walker::walkDeclaration(const DeclaratorDecl &D) {
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  enter(Function ? Function : D.getDeclContext());
  if (Function)
    checkFunction(*Function);
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&D)) {
    initialiseFields(*Constructor);
    for (const CXXCtorInitializer *Init : Constructor->inits())
      if (Init->isAnyMemberInitializer())
        bind(*Init->getAnyMember(), Init->getInit());
  }
  for (const Stmt *Root : rootsOf(D)) {
    if (!Function)
      bind(D, cast<Expr>(Root));
    walk(Root);
  }
}

void Walker::walk(const Stmt *S) {
  if (!S || Skipped.contains(S))
    return;
  if (const auto *Loop = dyn_cast<CXXForRangeStmt>(S))
    return walkRangeFor(*Loop);
  if (const auto *Region = dyn_cast<CapturedStmt>(S))
    return walk(Region->getCapturedStmt());
  if (const auto *Lambda = dyn_cast<LambdaExpr>(S))
    return visitLambda(*Lambda);
  if (const auto *Declaration = dyn_cast<DeclStmt>(S))
    for (const Decl *D : Declaration->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(D)) {
        if (!Variable->getInit())
          initialiseLocal(*Variable);
        else if (!turnIntoIndex(*Variable, *Declaration))
          bind(*Variable, Variable->getInit());
      }
  if (const auto *Return = dyn_cast<ReturnStmt>(S);
      Return && Return->getRetValue())
    bind(*cast<FunctionDecl>(Scope), Return->getRetValue());
  if (const auto *Catch = dyn_cast<CXXCatchStmt>(S);
      Catch && Catch->getExceptionDecl())
    if (const auto *Class =
            Catch->getCaughtType().getNonReferenceType()->getAsCXXRecordDecl();
        Class &&
        llvm::is_contained({"bad_alloc", "length_error"}, Class->getName()))
      block(Vectors, Catch->getExceptionDecl()->getSourceRange(),
            "if memory runs out, one column may have grown and the next not");
  if (const auto *E = dyn_cast<Expr>(S); E && !Covered.contains(E))
    visit(E);
  if (!Skipped.contains(S))
    for (const Stmt *Child : S->children())
      walk(Child);
}

void Walker::visit(const Expr *E) {
  if (isa<Expr>(E) && isa_and_nonnull<CompoundStmt>(Parents.lookup(E)) &&
      runOnRows(E))
    return;
  checkPartAccess(E);
  checkHolderAccess(E);
  if (const auto *Cast = dyn_cast<CXXFunctionalCastExpr>(E))
    visitDeducedType(Cast->getTypeInfoAsWritten(), E->getType());
  if (const auto *Made = dyn_cast<CXXTemporaryObjectExpr>(E))
    visitDeducedType(Made->getTypeSourceInfo(), E->getType());
  const Kind Is = kindOf(E);
  if (bare(E) != E)
    return;
  if (const Slot Of = slotOf(E); !Of.empty() && slotOfAll(Is).empty()) {
    Uses.emplace_back(E, Of);
    if (isDiscarded(E))
      accept(E);
    else if (Is == Kind::Pointer && isTested(E))
      visitTest(E);
  }

  if (const auto *Name = dyn_cast<DeclRefExpr>(E)) {
    if (!Name->hasQualifier())
      qualifyMember(*Name->getDecl(), Name->getLocation());
    if (const auto *Function = dyn_cast<FunctionDecl>(Name->getDecl());
        Function && !Accepted.contains(E))
      visitFunctionAddress(*Name, *Function);
    visitElement(E);
  } else if (const auto *Member = dyn_cast<MemberExpr>(E)) {
    if (asField(Member))
      visitField(*Member);
  } else if (isa<ArraySubscriptExpr>(E)) {
    visitElement(E);
  } else if (const auto *Unary = dyn_cast<UnaryOperator>(E)) {
    if (Unary->getOpcode() == UO_AddrOf)
      visitAddress(*Unary);
    else if (Unary->getOpcode() == UO_Deref)
      visitElement(E);
    else if (Unary->isIncrementDecrementOp())
      visitPointerOperator(E, UnaryOperator::getOpcodeStr(Unary->getOpcode()),
                           Unary->getSubExpr(), nullptr);
  } else if (const auto *Binary = dyn_cast<BinaryOperator>(E)) {
    if (Binary->getOpcode() == BO_Assign && Is == Kind::Element)
      scatter(E, Binary->getLHS(), Binary->getRHS());
    else if (!visitLength(*Binary) && !Binary->isLogicalOp() &&
             !Binary->isCommaOp())
      visitPointerOperator(E, Binary->getOpcodeStr(), Binary->getLHS(),
                           Binary->getRHS());
  } else if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(E);
             Rewritten && isCursor(Rewritten->getLHS())) {
    Skipped.insert(E);
    visitPointerOperator(E, Rewritten->getOpcodeStr(), Rewritten->getLHS(),
                         Rewritten->getRHS());
    walk(Rewritten->getLHS());
    walk(Rewritten->getRHS());
  } else if (const auto *Cast = dyn_cast<CastExpr>(E)) {
    if (Cast->getCastKind() == CK_LValueToRValue)
      gather(Cast->getSubExpr());
    else if (Cast->getCastKind() == CK_ArrayToPointerDecay)
      visitDecay(*Cast);
    else if (!IsCxx && Is == Kind::Pointer && isCursor(Cast->getSubExpr()))
      visitQualifyingCast(*Cast);
    else
      visitAllocation(*Cast);
  } else if (const auto *Choice = dyn_cast<ConditionalOperator>(E)) {
    visitChoice(*Choice);
  } else if (const auto *Call = dyn_cast<CallExpr>(E)) {
    visitCall(*Call);
  } else if (const auto *Made = dyn_cast<CXXConstructExpr>(E)) {
    visitConstruction(*Made);
  } else if (const auto *List = dyn_cast<InitListExpr>(E)) {
    visitInitList(*List);
  } else if (const auto *New = dyn_cast<CXXNewExpr>(E)) {
    visitNew(*New);
  } else if (const auto *Delete = dyn_cast<CXXDeleteExpr>(E)) {
    visitDelete(*Delete);
  } else if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(E)) {
    visitSize(*Size);
  }
}

void Walker::cover(const Expr *E) { Covered.insert(bare(E)); }

void Walker::blockLeftovers() {
  for (const auto &[E, Of] : Uses) {
    const StringRef What = kindOf(E) == Kind::Element ? "this element"
                           : kindOf(E) == Kind::Array ? "this array"
                                                      : "this pointer";
    const Stmt *Consumer = consumerOf(E);
    // A pointer that becomes a `void *` does so for the sake of a call.
    if (isa_and_nonnull<ImplicitCastExpr>(Consumer) &&
        isa_and_nonnull<CallExpr>(consumerOf(Consumer)))
      Consumer = consumerOf(Consumer);
    if (!Accepted.contains(E))
      block(Of, E->getSourceRange(), What + " " + deedOf(Consumer));
    if (Of == own(E) && !Explained.contains(E))
      block(Of, E->getSourceRange(),
            What + " comes from storage that cannot be divided into columns");
  }
}

const Stmt *Walker::consumerOf(const Stmt *S) const {
  const Stmt *Outer = Parents.lookup(S);
  while (isa_and_nonnull<Expr>(Outer) && bare(cast<Expr>(Outer)) != Outer)
    Outer = Parents.lookup(Outer);
  return Outer;
}

bool Walker::isTested(const Expr *E) const {
  const Stmt *Outer = consumerOf(E);
  const Expr *Test = nullptr;
  if (const auto *If = dyn_cast_or_null<IfStmt>(Outer))
    Test = If->getCond();
  else if (const auto *While = dyn_cast_or_null<WhileStmt>(Outer))
    Test = While->getCond();
  else if (const auto *Do = dyn_cast_or_null<DoStmt>(Outer))
    Test = Do->getCond();
  else if (const auto *For = dyn_cast_or_null<ForStmt>(Outer))
    Test = For->getCond();
  else if (const auto *Choice = dyn_cast_or_null<ConditionalOperator>(Outer))
    Test = Choice->getCond();
  const auto *Unary = dyn_cast_or_null<UnaryOperator>(Outer);
  const auto *Binary = dyn_cast_or_null<BinaryOperator>(Outer);
  const auto *Cast = dyn_cast_or_null<CastExpr>(Outer);
  return (Test && bare(Test) == E) || (Binary && Binary->isLogicalOp()) ||
         (Unary && Unary->getOpcode() == UO_LNot) ||
         (Cast && Cast->getCastKind() == CK_PointerToBoolean);
}

bool Walker::isDiscarded(const Expr *E) const {
  const Stmt *Outer = consumerOf(E);
  if (const auto *Comma = dyn_cast_or_null<BinaryOperator>(Outer))
    return Comma->isCommaOp() &&
           (bare(Comma->getLHS()) == E || isDiscarded(Comma));
  if (const auto *Cast = dyn_cast_or_null<CastExpr>(Outer))
    return Cast->getCastKind() == CK_ToVoid;
  if (const auto *Block = dyn_cast_or_null<CompoundStmt>(Outer))
    return !isa_and_nonnull<StmtExpr>(Parents.lookup(Block));
  return Outer && !isTested(E) &&
         (isa<IfStmt, SwitchCase, LabelStmt, AttributedStmt, CapturedStmt>(
              Outer) ||
          bodyOf(Outer));
}

bool Walker::isReadOnly(const Expr *E) const {
  for (;;) {
    const auto *Outer = dyn_cast_or_null<Expr>(Parents.lookup(E));
    const auto *Cast = dyn_cast_or_null<ImplicitCastExpr>(Outer);
    if (AST.getBaseElementType(E->getType()).isConstQualified() ||
        (Cast && Cast->getCastKind() == CK_LValueToRValue))
      return true;
    const auto *Member = dyn_cast_or_null<MemberExpr>(Outer);
    const auto *Subscript = dyn_cast_or_null<ArraySubscriptExpr>(Outer);
    if (!isa_and_nonnull<ParenExpr>(Outer) && !Cast &&
        !(Member && isa<FieldDecl>(Member->getMemberDecl())) &&
        !(Subscript && Subscript->getBase() == E))
      return false;
    E = Outer;
  }
}

bool Walker::isPure(const Expr *E) const {
  bool IsPure = true;
  forEachStmt(E, [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    const bool IsLookUp =
        Callee && isInLibrary(*Callee) && objectOf(*Call) &&
        !containerName(objectOf(*Call)->getType()).ends_with("map") &&
        (llvm::is_contained({"size", "front", "back"}, libraryName(Callee)) ||
         llvm::is_contained({OO_Subscript, OO_Arrow, OO_Star},
                            Callee->getOverloadedOperator()));
    const auto *Made = dyn_cast<CXXConstructExpr>(S);
    IsPure &= Call   ? IsLookUp || movedIn(Call)
              : Made ? Made->getConstructor()->isTrivial()
                     : !assignmentTarget(S) &&
                           !isa<CXXNewExpr, StmtExpr, CXXDefaultInitExpr>(S);
  });
  return IsPure;
}

Code Walker::loose(const Expr *E, const Code &New) const {
  const Stmt *Outer = Parents.lookup(E);
  while (isa_and_nonnull<ImplicitCastExpr, FullExpr>(Outer))
    Outer = Parents.lookup(Outer);
  const auto *Binary = dyn_cast_or_null<BinaryOperator>(Outer);
  const bool StandsAlone =
      !isa_and_nonnull<Expr>(Outer) ||
      isa<ParenExpr, InitListExpr, CXXConstructExpr>(Outer) ||
      (isa<CallExpr>(Outer) && !isa<CXXOperatorCallExpr>(Outer)) ||
      (Binary && (Binary->isAssignmentOp() || Binary->isCommaOp()));
  return StandsAlone ? New : "(" + New + ")";
}

} // namespace tma::analysis::columns
