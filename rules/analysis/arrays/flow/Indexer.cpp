// Fills a Program from one unit. The tree that it records is the code as the
// user wrote it: a range-based loop has no hidden variables, an OpenMP region
// is its statement, and a lambda's body is a function of its own.
#include "rules/analysis/arrays/flow/Program.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/StmtOpenMP.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::arrays {

class Program::Indexer : public DynamicRecursiveASTVisitor {
public:
  Indexer(Program &Code, ASTContext &AST) : Code(Code), AST(AST) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  bool TraverseStmt(Stmt * /*S*/) override { return true; }
  bool TraverseType(QualType /*Type*/, bool /*Qualifier*/) override {
    return true;
  }
  bool TraverseTypeLoc(TypeLoc /*Type*/, bool /*Qualifier*/) override {
    return true;
  }

  bool TraverseDecl(Decl *D) override {
    if (const auto *Function = dyn_cast_or_null<FunctionDecl>(D)) {
      addFunction(*Function);
      return true;
    }
    if (isa_and_nonnull<VarDecl, FieldDecl>(D) && isUsers(*D)) {
      const llvm::SaveAndRestore Outside(
          Here, {.AST = &AST, .IsPattern = D->isTemplated()});
      addValue(*cast<ValueDecl>(D), nullptr);
      return true;
    }
    return DynamicRecursiveASTVisitor::TraverseDecl(D);
  }

private:
  bool isUsers(const Decl &D) const {
    return !AST.getSourceManager().isInSystemHeader(D.getLocation());
  }

  void addFunction(const FunctionDecl &Function) {
    if (!Seen.insert(&Function).second)
      return;
    const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function);
    const bool HasBody = Function.doesThisDeclarationHaveABody();
    if (!isUsers(Function) || Function.isDefaulted() ||
        (Function.isImplicit() && !isLambdaCallOperator(&Function))) {
      if (!HasBody || Function.isDependentContext())
        return;
      noteUnseenCalls(Function.getBody());
      if (Constructor)
        for (const CXXCtorInitializer *Init : Constructor->inits())
          noteUnseenCalls(Init->getInit());
      return;
    }
    Entity &Self = Code.intern(&Function);
    const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
    Self.HasUnseenCallers |=
        Method && (Method->isVirtual() || isa<CXXDestructorDecl>(Method));
    const llvm::SaveAndRestore Inside(
        Here, {.Function = HasBody ? &Function : nullptr,
               .AST = &AST,
               .IsPattern = Function.isDependentContext()});
    for (const ParmVarDecl *Parameter : Function.parameters())
      addValue(*Parameter, nullptr);
    addSizes(dimensionsOf(Function), Function, nullptr);
    if (!HasBody || !Function.getBody())
      return;
    Self.Definition = &Function;
    if (Function.isTemplateInstantiation() && !Here.IsPattern)
      Code.InstantiatedBodies.insert(
          textKeyOf(Function.getBody()->getBeginLoc(), AST));
    if (Constructor)
      for (const CXXCtorInitializer *Init : Constructor->inits())
        addInitializer(Init->getInit(), Init->getAnyMember(), nullptr);
    add(Function.getBody(), nullptr);
  }

  void noteUnseenCalls(const Stmt *S) {
    if (!S)
      return;
    const Decl *Named = nullptr;
    if (const auto *Name = dyn_cast<DeclRefExpr>(S))
      Named = Name->getDecl();
    else if (const auto *Member = dyn_cast<MemberExpr>(S))
      Named = Member->getMemberDecl();
    else if (const auto *Construct = dyn_cast<CXXConstructExpr>(S))
      Named = Construct->getConstructor();
    if (const auto *Callee = dyn_cast_or_null<FunctionDecl>(Named);
        Callee && isUsers(*Callee))
      Code.intern(Callee).HasUnseenCallers = true;
    for (const Stmt *Child : S->children())
      noteUnseenCalls(Child);
  }

  void addValue(const ValueDecl &Value, const Stmt *Parent) {
    Code.intern(&Value);
    const auto *Parameter = dyn_cast<ParmVarDecl>(&Value);
    addSizes(dimensionsOf(Value), Value, Parent);
    if (const auto *Whole = dyn_cast<DecompositionDecl>(&Value))
      for (const BindingDecl *Part : Whole->bindings())
        add(Part->getBinding(), Parent);
    if (const auto *Field = dyn_cast<FieldDecl>(&Value))
      addInitializer(Field->getInClassInitializer(), Field, Parent);
    else if (Parameter)
      add(Parameter->getInit(), Parent);
    else
      addInitializer(cast<VarDecl>(Value).getInit(), &Value, Parent);
  }

  void addSizes(llvm::ArrayRef<const Expr *> Sizes, const ValueDecl &Of,
                const Stmt *Parent) {
    for (const Expr *Size : Sizes)
      if (Size) {
        add(Size, Parent);
        Code.ByText["[" + textKeyOf(Size->getBeginLoc(), AST)].insert(
            &Code.intern(&Of));
      }
  }

  void addInitializer(const Expr *Init, const ValueDecl *Of,
                      const Stmt *Parent) {
    add(Init, Parent);
    if (Init && Of && !isa<CXXDefaultInitExpr>(Init))
      noteInitializer(Init, *Of);
  }

  void noteInitializer(const Expr *Init, const ValueDecl &Of) {
    Entity &Target = Code.intern(&Of);
    if (std::exchange(Code.Info[Init].Initializes, &Target) != &Target)
      Target.Initializers.push_back(Init);
  }

  void add(const Stmt *S, const Stmt *Parent) {
    if (!S || Code.knows(S))
      return;
    (Code.Info[S] = Here).Parent = Parent;
    Code.All.push_back(S);
    if (Parent)
      Code.Children[Parent].push_back(S);
    addParts(S);
    noteRoles(S);
  }

  void addParts(const Stmt *S) {
    if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
      for (const Decl *D : Declaration->decls())
        if (const auto *Var = dyn_cast<VarDecl>(D))
          addValue(*Var, S);
        else
          TraverseDecl(const_cast<Decl *>(D));
    } else if (const auto *Range = dyn_cast<CXXForRangeStmt>(S)) {
      Code.intern(Range->getLoopVariable());
      add(Range->getInit(), S);
      add(Range->getRangeInit(), S);
      add(Range->getBody(), S);
      noteUnseenCalls(Range->getBeginStmt());
      noteUnseenCalls(Range->getEndStmt());
      noteUnseenCalls(Range->getLoopVarStmt());
    } else if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      addLambda(*Lambda);
    } else if (const auto *Region = dyn_cast<OMPExecutableDirective>(S)) {
      for (const OMPClause *Clause : Region->clauses())
        if (!Clause->isImplicit())
          for (const Stmt *Named : Clause->children())
            add(Named, S);
      if (Region->hasAssociatedStmt())
        add(Region->getRawStmt(), S);
    } else {
      for (const Stmt *Child : S->children())
        add(Child, S);
    }
  }

  void addLambda(const LambdaExpr &Lambda) {
    for (const auto &[Capture, Init] :
         llvm::zip(Lambda.captures(), Lambda.capture_inits()))
      if (Lambda.isInitCapture(&Capture))
        addValue(*Capture.getCapturedVar(), &Lambda);
      else if (Capture.isExplicit() && Capture.capturesVariable())
        add(Init, &Lambda);
    std::vector<const FunctionDecl *> Bodies{Lambda.getCallOperator()};
    if (const FunctionTemplateDecl *Generic = Lambda.getDependentCallOperator())
      llvm::append_range(Bodies, Generic->specializations());
    for (const FunctionDecl *Body : Bodies) {
      addFunction(*Body);
      // It stands for every call that is not in plain sight.
      Code.intern(Body).Mentions.push_back(&Lambda);
    }
  }

  void noteRoles(const Stmt *S) {
    const ValueDecl *Named = nullptr;
    if (const auto *Name = dyn_cast<DeclRefExpr>(S))
      Named = Name->getDecl();
    else if (const auto *Member = dyn_cast<MemberExpr>(S))
      Named = Member->getMemberDecl();
    if (Named && isUsers(*Named) && !isCallee(cast<Expr>(S)))
      Code.intern(Named).Mentions.push_back(cast<Expr>(S));

    if (const auto *Return = dyn_cast<ReturnStmt>(S);
        Return && Return->getRetValue())
      noteInitializer(Return->getRetValue(), *Here.Function);
    if (const auto *List = dyn_cast<InitListExpr>(S))
      noteFields(List->getType(), List->inits());
    if (const auto *List = dyn_cast<CXXParenListInitExpr>(S))
      noteFields(List->getType(), List->getInitExprs());
    const std::optional<Call> Made = Call::of(S);
    if (!Made || !Made->Callee || Made->IsLibrary)
      return;
    Code.intern(Made->Callee).Calls.push_back(cast<Expr>(S));
    for (const auto &[Argument, Parameter] :
         llvm::zip(Made->Arguments, Made->Callee->parameters()))
      noteInitializer(Argument, *Parameter);
  }

  void noteFields(QualType Type, llvm::ArrayRef<Expr *> Values) {
    const RecordDecl *Record = Type->getAsRecordDecl();
    if (!Record || Record->isUnion() || !isUsers(*Record))
      return;
    if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
      Values = Values.drop_front(
          std::min<size_t>(Class->getNumBases(), Values.size()));
    for (const FieldDecl *Field : Record->fields()) {
      if (Field->isUnnamedBitField() || Values.empty())
        continue;
      const Expr *Value = Values.consume_front();
      // `Matrix b{a}` copies the whole.
      if (Value && !isa<CXXDefaultInitExpr>(Value) &&
          !AST.hasSameUnqualifiedType(Value->getType(), Type))
        noteInitializer(Value, *Field);
    }
  }

  bool isCallee(const Expr *Name) const {
    const Stmt *Parent = Code.parentOf(Name);
    while (isa_and_nonnull<ImplicitCastExpr, ParenExpr>(Parent))
      Parent = Code.parentOf(Parent);
    const auto *E = dyn_cast_or_null<CallExpr>(Parent);
    return E && E->getDirectCallee() &&
           E->getCallee()->IgnoreParenImpCasts() == Name;
  }

  Program &Code;
  ASTContext &AST;
  Surroundings Here;
  llvm::DenseSet<const FunctionDecl *> Seen;
};

void Program::add(ASTContext &AST) { Indexer(*this, AST).TraverseAST(AST); }

} // namespace tma::arrays
