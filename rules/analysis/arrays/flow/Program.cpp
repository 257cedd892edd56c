#include "rules/analysis/arrays/flow/Program.h"

#include "rules/advice/Locations.h"
#include "rules/advice/Subject.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

std::string spellingOf(DeclarationName Name) {
  if (const OverloadedOperatorKind Op = Name.getCXXOverloadedOperator())
    return getOperatorSpelling(Op);
  return Name.isIdentifier() ? Name.getAsString() : "";
}

bool isFromLibrary(const Decl &D) {
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  return (Function && Function->getBuiltinID()) ||
         D.getASTContext().getSourceManager().isInSystemHeader(
             D.getCanonicalDecl()->getLocation());
}

} // namespace

const FunctionDecl *functionOf(const Decl &D) {
  const DeclContext *Scope = D.getParentFunctionOrMethod();
  while (isa_and_nonnull<CapturedDecl>(Scope))
    Scope = Scope->getParent();
  return dyn_cast_or_null<FunctionDecl>(Scope);
}

const Expr *bare(const Expr *E) {
  for (const Expr *Before = nullptr; E != Before;) {
    Before = E;
    E = E->IgnoreImplicit()->IgnoreParens();
    if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E))
      E = Default->getExpr();
    else if (const auto *Member = dyn_cast<CXXDefaultInitExpr>(E))
      E = Member->getExpr();
  }
  return E;
}

llvm::SmallVector<const Expr *, 2> dimensionsOf(TypeLoc Written) {
  llvm::SmallVector<const Expr *, 2> Sizes;
  while (Written) {
    Written = Written.getUnqualifiedLoc();
    const auto Template = Written.getAs<TemplateSpecializationTypeLoc>();
    if (const auto Array = Written.getAs<ArrayTypeLoc>()) {
      Sizes.push_back(Array.getSizeExpr());
    } else if (Written.getAs<PointerTypeLoc>()) {
      Sizes.push_back(nullptr);
    } else if (const auto Alias = Written.getAs<TypedefTypeLoc>()) {
      const TypeSourceInfo *Meant = Alias.getDecl()->getTypeSourceInfo();
      Written = Meant ? Meant->getTypeLoc() : TypeLoc();
      continue;
    } else if (Template && Template.getNumArgs() == 2 &&
               analysis::containerName(Written.getType()) == "array" &&
               Template.getArgLoc(0).getTypeSourceInfo() &&
               Template.getArgLoc(1).getArgument().getKind() ==
                   TemplateArgument::Expression) {
      Sizes.push_back(Template.getArgLoc(1).getSourceExpression());
      Written = Template.getArgLoc(0).getTypeSourceInfo()->getTypeLoc();
      continue;
    }
    Written = Written.getNextTypeLoc();
  }
  return Sizes;
}

llvm::SmallVector<const Expr *, 2> dimensionsOf(const ValueDecl &Value) {
  if (const auto *Function = dyn_cast<FunctionDecl>(&Value)) {
    const FunctionTypeLoc Signature = Function->getFunctionTypeLoc();
    return dimensionsOf(Signature ? Signature.getReturnLoc() : TypeLoc());
  }
  const auto *Declared = dyn_cast<DeclaratorDecl>(&Value);
  const TypeSourceInfo *Written =
      Declared ? Declared->getTypeSourceInfo() : nullptr;
  return dimensionsOf(Written ? Written->getTypeLoc() : TypeLoc());
}

std::string textKeyOf(SourceLocation Loc, const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  const auto [File, Offset] = SM.getDecomposedExpansionLoc(Loc);
  return pathOf(File, SM) + ":" + llvm::utostr(Offset) + ":" +
         llvm::utostr(SM.getFileOffset(SM.getSpellingLoc(Loc)));
}

std::optional<Call> Call::of(const Stmt *S) {
  Call Result;
  if (const auto *Construct = dyn_cast_or_null<CXXConstructExpr>(S)) {
    Result.Callee = Construct->getConstructor();
    Result.Arguments.assign(Construct->arg_begin(), Construct->arg_end());
    Result.IsLibrary = isFromLibrary(*Result.Callee);
    return Result;
  }
  const auto *E = dyn_cast_or_null<CallExpr>(S);
  if (!E)
    return std::nullopt;
  Result.Callee = E->getDirectCallee();
  Result.Arguments.assign(E->arg_begin(), E->arg_end());
  const Expr *Target = E->getCallee()->IgnoreParenImpCasts();
  if (Result.Callee) {
    Result.Name = spellingOf(Result.Callee->getDeclName());
    Result.IsLibrary = isFromLibrary(*Result.Callee);
  }
  if (const auto *Member = dyn_cast<MemberExpr>(Target);
      Member && Result.Callee) {
    Result.Object = Member->getBase();
  } else if (isa<CXXOperatorCallExpr>(E) &&
             isa_and_nonnull<CXXMethodDecl>(Result.Callee)) {
    Result.Object = Result.Arguments.front();
    Result.Arguments.erase(Result.Arguments.begin());
  } else if (const auto *Later = dyn_cast<CXXDependentScopeMemberExpr>(Target);
             Later && !Later->isImplicitAccess()) {
    Result.Object = Later->getBase();
    Result.Name = spellingOf(Later->getMember());
    Result.IsLibrary = true;
  } else if (const auto *Set = dyn_cast<UnresolvedLookupExpr>(Target)) {
    Result.Name = spellingOf(Set->getName());
    Result.IsLibrary = llvm::all_of(
        Set->decls(), [](const NamedDecl *D) { return isFromLibrary(*D); });
  }
  return Result;
}

size_t Call::written() const {
  return llvm::count_if(Arguments,
                        [](const Expr *E) { return !E->isDefaultArgument(); });
}

Entity &Program::intern(const ValueDecl *D) const {
  if (Entity *Known = ByDecl.lookup(D))
    return *Known;
  const auto AddressOf = [](const void *Object) {
    return "@" + llvm::utostr(reinterpret_cast<uintptr_t>(Object));
  };
  const auto *Parameter = dyn_cast<ParmVarDecl>(D);
  const auto *Owner =
      Parameter ? dyn_cast<FunctionDecl>(D->getDeclContext()) : nullptr;
  std::string Key;
  if (Owner)
    Key = AddressOf(&intern(Owner)) + "#" +
          llvm::utostr(Parameter->getFunctionScopeIndex());
  else if (Parameter || !D->getDeclName() ||
           (D->getParentFunctionOrMethod() && !D->isLocalExternDecl()))
    Key = AddressOf(D->getCanonicalDecl());
  else
    Key = keyOf(*D);
  Entity *&Found = ByKey[Key];
  if (!Found)
    Found = &Storage.emplace_back();
  Found->Declarations.push_back(D);
  ByText[textKeyOf(D->getLocation(), D->getASTContext())].insert(Found);
  ByDecl[D] = Found;
  return *Found;
}

void Program::ask(const Entity &About) const {
  const NamedDecl *D = &About.decl();
  if (isa<ParmVarDecl>(D))
    D = dyn_cast<FunctionDecl>(D->getDeclContext());
  if (!D || isFromLibrary(*D))
    return;
  // A constructor or an operator has no name but that of its class.
  if (!D->getIdentifier() || isa<FieldDecl>(D))
    D = dyn_cast<RecordDecl>(D->getDeclContext());
  if (D && (D->isExternallyVisible() || isa<RecordDecl>(D)) &&
      !nameOf(*D).empty() && nameOf(*D) != "main")
    Asked.insert(nameOf(*D));
}

const Entity &Program::entity(const ValueDecl *D) const {
  const Entity &Found = intern(D);
  ask(Found);
  return Found;
}

const Entity *Program::named(const Expr *E) const {
  const ValueDecl *D = nullptr;
  if (const auto *Name = dyn_cast<DeclRefExpr>(E))
    D = Name->getDecl();
  else if (const auto *Member = dyn_cast<MemberExpr>(E))
    D = Member->getMemberDecl();
  return isa_and_nonnull<VarDecl, FieldDecl>(D) ? &entity(D) : nullptr;
}

Entities Program::twinsOf(const Entity &Of) const {
  Entities Twins;
  for (const ValueDecl *D : Of.Declarations)
    Twins.insert_range(ByText[textKeyOf(D->getLocation(), D->getASTContext())]);
  return Twins;
}

Entities Program::sizedBy(const Expr *Size) const {
  return ByText["[" + textKeyOf(Size->getBeginLoc(), contextOf(Size))];
}

bool Program::encloses(const Stmt *Outer, const Stmt *S) const {
  while (S && S != Outer)
    S = parentOf(S);
  return S != nullptr;
}

const Stmt *Program::loopAround(const Stmt *S) const {
  for (const Stmt *Parent = parentOf(S); Parent;
       S = std::exchange(Parent, parentOf(Parent))) {
    const auto *For = dyn_cast<ForStmt>(Parent);
    const auto *Range = dyn_cast<CXXForRangeStmt>(Parent);
    if (analysis::bodyOf(Parent) && !(For && For->getInit() == S) &&
        !(Range && Range->getRangeInit() == S))
      return Parent;
  }
  return nullptr;
}

llvm::ArrayRef<const Stmt *> Program::childrenOf(const Stmt *S) const {
  const auto Found = Children.find(S);
  return Found == Children.end() ? llvm::ArrayRef<const Stmt *>()
                                 : Found->second;
}

void Program::forEach(const Stmt *Root,
                      llvm::function_ref<void(const Stmt *)> Visit) const {
  if (!Root)
    return;
  Visit(Root);
  for (const Stmt *Child : childrenOf(Root))
    forEach(Child, Visit);
}

bool Program::isInstantiated(const Stmt *S) const {
  const FunctionDecl *Function = functionOf(S);
  return isPattern(S) &&
         (!Function || InstantiatedBodies.contains(textKeyOf(
                           Function->getBody()->getBeginLoc(), contextOf(S))));
}

const FunctionDecl *Program::definitionOf(const Expr *Call) const {
  const std::optional<arrays::Call> Made = arrays::Call::of(Call);
  if (!Made || !Made->Callee || Made->IsLibrary)
    return nullptr;
  const auto *Method = dyn_cast<CXXMethodDecl>(Made->Callee);
  const Entity &Callee = entity(Made->Callee);
  if ((Method && Method->isVirtual()) || !Callee.Definition)
    return nullptr;
  // The copy in the caller's own unit, if there is one.
  const FunctionDecl *Own = Made->Callee->getDefinition();
  return Own && knows(Own->getBody()) ? Own : Callee.Definition;
}

bool Program::isOpen(const Entity &Function) const {
  return Function.HasUnseenCallers || !Function.Mentions.empty();
}

Note Program::noteAt(const Stmt *S, const llvm::Twine &Message) const {
  return tma::noteAt(S->getSourceRange(), Message.str(), contextOf(S));
}

} // namespace tma::arrays
