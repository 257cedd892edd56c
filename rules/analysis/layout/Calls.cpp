#include "rules/analysis/layout/Calls.h"

using namespace clang;

namespace tma::analysis {

const Expr *essenceOf(const Expr *E) {
  for (const Expr *Before = nullptr; Before != E;) {
    E = (Before = E)->IgnoreImplicit()->IgnoreParenCasts();
    if (const auto *Copy = dyn_cast<CXXConstructExpr>(E))
      if (Copy->getNumArgs() == 1 && Copy->getConstructor()->isTrivial())
        E = Copy->getArg(0);
  }
  return E;
}

const Expr *objectOf(const CallExpr &Call) {
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call))
    return Member->getImplicitObjectArgument();
  return isa<CXXOperatorCallExpr>(Call) &&
                 isa_and_nonnull<CXXMethodDecl>(Call.getDirectCallee())
             ? Call.getArg(0)
             : nullptr;
}

llvm::ArrayRef<const Expr *> argumentsOf(const CallExpr &Call) {
  return llvm::ArrayRef(Call.getArgs(), Call.getNumArgs())
      .drop_front(isa<CXXOperatorCallExpr>(Call) && objectOf(Call));
}

std::vector<const FunctionDecl *> callbacksIn(const Expr &Argument) {
  const Expr *Bare = essenceOf(&Argument);
  if (const auto *Address = dyn_cast<UnaryOperator>(Bare))
    Bare = essenceOf(Address->getSubExpr());
  const auto *Named = dyn_cast<DeclRefExpr>(Bare);
  if (Named && isa<FunctionDecl>(Named->getDecl()))
    return {cast<FunctionDecl>(Named->getDecl())};
  const CXXRecordDecl *Class = Argument.getType()->getAsCXXRecordDecl();
  std::vector<const FunctionDecl *> Found;
  if (!Class || !Class->hasDefinition())
    return Found;
  for (const Decl *Member : Class->decls()) {
    const FunctionDecl *Function = Member->getAsFunction();
    if (!Function || Function->getOverloadedOperator() != OO_Call)
      continue;
    if (const auto *Generic = dyn_cast<FunctionTemplateDecl>(Member))
      llvm::append_range(Found, Generic->specializations());
    else
      Found.push_back(Function);
  }
  return Found;
}

} // namespace tma::analysis
