#include "rules/analysis/vectors/Callees.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace tma::analysis {
namespace {

constexpr size_t MaxParts = 20'000;

/// A builtin that a compiler understands: not printf, say, or malloc.
bool isOpenBook(const FunctionDecl &Callee) {
  const unsigned Id = Callee.getBuiltinID();
  const Builtin::Context &All = Callee.getASTContext().BuiltinInfo;
  return Id != 0 &&
         (!All.isPredefinedLibFunction(Id) || All.isConst(Id) ||
          All.isConstWithoutErrnoAndExceptions(Id) ||
          All.isConstWithoutExceptions(Id) || All.isInStdNamespace(Id) ||
          Callee.getMemoryFunctionKind() == Id);
}

} // namespace

bool callsLambda(const Stmt *S) {
  const auto *Call = dyn_cast<CallExpr>(S);
  return Call && isLambdaCallOperator(Call->getDirectCallee());
}

bool staysACall(const Stmt *S) {
  const auto *Call = dyn_cast<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  const unsigned Id = Callee ? Callee->getBuiltinID() : 0;
  if (Id == 0)
    return false;
  const ASTContext &AST = Callee->getASTContext();
  return Id == Builtin::BIstrlen ||
         (AST.BuiltinInfo.isConstWithoutErrnoAndExceptions(Id) &&
          (AST.getLangOpts().MathErrno || !Callee->getName().contains("sqrt")));
}

Inlinable inlinableInto(const Stmt *Code) {
  Inlinable Found;
  const auto Add = [&](const Stmt *Root) {
    forEachStmt(Root, [&](const Stmt *S) { Found.Parts.push_back(S); });
  };
  Add(Code);
  llvm::SmallPtrSet<const FunctionDecl *, 16> Seen;
  for (size_t Next = 0; Next < Found.Parts.size(); ++Next) {
    const Stmt *S = Found.Parts[Next];
    const FunctionDecl *Callee = nullptr;
    if (const auto *Call = dyn_cast<CallExpr>(S))
      Callee = Call->getDirectCallee();
    else if (const auto *Construction = dyn_cast<CXXConstructExpr>(S))
      Callee = Construction->getConstructor();
    else if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(S))
      Add(Default->getExpr());
    else if (const auto *Argument = dyn_cast<CXXDefaultArgExpr>(S))
      Add(Argument->getExpr());
    // No statement shows the call of a destructor.
    if (const auto *E = dyn_cast<Expr>(S);
        !Found.Opaque && isa<CallExpr, CXXConstructExpr, InitListExpr>(S) &&
        E->isPRValue() && E->getType().isDestructedType())
      Found.Opaque = S;
    if (!isa<CallExpr, CXXConstructExpr, CXXNewExpr, CXXDeleteExpr>(S) ||
        (Callee &&
         (Callee->isTrivial() || Callee->isNoReturn() || isOpenBook(*Callee))))
      continue;
    const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
    if (!Callee || !Callee->hasBody(Callee) ||
        (Method && Method->isVirtual()) || Found.Parts.size() > MaxParts) {
      Found.Opaque = Found.Opaque ? Found.Opaque : S;
      continue;
    }
    if (!Seen.insert(Callee).second)
      continue;
    Add(Callee->getBody());
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Callee))
      for (const CXXCtorInitializer *Init : Constructor->inits())
        Add(Init->getInit());
  }
  return Found;
}

} // namespace tma::analysis
