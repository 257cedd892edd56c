#include "rules/analysis/nest/Names.h"

using namespace clang;

namespace tma::analysis {

VarSet namedIn(const Stmt *S) {
  return VarSet(llvm::from_range, llvm::map_range(usesIn(S), variableOf));
}

VarSet namedInHeader(const Node &Loop) {
  const std::vector<const DeclRefExpr *> InBody = usesIn(Loop.Loop->Body);
  VarSet Named;
  for (const DeclRefExpr *Use : usesIn(Loop.Source))
    if (!llvm::is_contained(InBody, Use))
      Named.insert(variableOf(Use));
  return Named;
}

VarSet sharedBy(const Node &N) {
  if (!N.Loop)
    return namedIn(N.Source);
  VarSet Shared = namedInHeader(N);
  for (const Node *Child : N.Children)
    Shared.insert_range(sharedBy(*Child));
  Shared.remove_if([&](const VarDecl *Var) {
    return (Var == N.Loop->Variable && !N.Loop->CounterIsReadLater) ||
           llvm::is_contained(N.Temporaries, Var);
  });
  return Shared;
}

std::vector<const VarDecl *> declaredBy(const Stmt *S) {
  std::vector<const VarDecl *> Declared;
  if (const auto *Declaration = dyn_cast<DeclStmt>(S))
    for (const Decl *D : Declaration->decls())
      Declared.push_back(dyn_cast<VarDecl>(D));
  return Declared;
}

llvm::Error checkNames(const LoopNest &Nest, const LoopSet &Crossed) {
  std::multimap<std::string, const NamedDecl *> Inside;
  forEachStmt(Nest.root().Source, [&](const Stmt *S) {
    for (const VarDecl *Var : declaredBy(S))
      if (Var && !Var->isImplicit())
        Inside.emplace(Var->getNameAsString(), Var);
  });
  for (const Node &N : Nest.nodes())
    if (N.Loop && Nest.isDeclaredInside(N.Loop->Variable))
      Inside.emplace(N.Loop->Variable->getNameAsString(), N.Loop->Variable);
  const auto ScopeOf = [&](const NamedDecl *Named) {
    const Node *Scope = nullptr;
    for (const Node &N : Nest.nodes())
      if (N.Loop &&
          isWithin(Named->getLocation(), N.Source, Nest.AST.getSourceManager()))
        Scope = &N;
    return Scope;
  };
  std::vector<const NamedDecl *> Names(llvm::make_second_range(Inside).begin(),
                                       llvm::make_second_range(Inside).end());
  forEachStmt(Nest.root().Source, [&](const Stmt *S) {
    if (const auto *Use = dyn_cast<DeclRefExpr>(S); Use && !Use->hasQualifier())
      Names.push_back(Use->getDecl());
    if (const auto *Use = dyn_cast<MemberExpr>(S);
        Use && Use->isImplicitAccess())
      Names.push_back(Use->getMemberDecl());
  });
  for (const auto &[Name, Var] : Inside)
    llvm::copy_if(Nest.AST.getTranslationUnitDecl()->lookup(Var->getDeclName()),
                  std::back_inserter(Names), llvm::IsaPred<TypeDecl>);
  for (const NamedDecl *Outer : Names)
    for (const auto &[Name, Inner] :
         llvm::make_range(Inside.equal_range(Outer->getNameAsString()))) {
      const Node *Scope = ScopeOf(Outer);
      const bool Moves =
          !Scope || Scope == &Nest.root() || Crossed.contains(Scope);
      if (Inner != Outer && Moves &&
          (!Scope ||
           (Scope != ScopeOf(Inner) && ScopeOf(Inner)->isWithin(*Scope))))
        return Nest.refuse(ScopeOf(Inner)->Source,
                           "'" + Name +
                               "' names two different things in these loops");
    }
  return llvm::Error::success();
}

} // namespace tma::analysis
