#include "rules/analysis/sharing/Spot.h"

#include "rules/advice/UserCodeVisitor.h"

#include "clang/AST/StmtOpenMP.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

class Walker : public UserCodeVisitor {
public:
  Walker(const ASTContext &AST, llvm::function_ref<void(const Spot &)> Visit,
         llvm::function_ref<void(const Decl &)> OnDecl)
      : UserCodeVisitor(AST), Visit(Visit), OnDecl(OnDecl) {}

  bool TraverseDecl(const Decl *D) override {
    if (!D || isFromLibrary(*D) || !Seen.insert(D).second)
      return true;
    if (D->isTemplated() && !isa<TemplateDecl>(D))
      return true;
    if (OnDecl)
      OnDecl(*D);
    const auto *Inner = dyn_cast<FunctionDecl>(D);
    if (!Inner)
      return UserCodeVisitor::TraverseDecl(D);
    const llvm::SaveAndRestore InFunction(Function, Inner);
    const llvm::SaveAndRestore Outside(Around, {});
    return UserCodeVisitor::TraverseDecl(D);
  }

  bool TraverseStmt(const Stmt *S) override {
    // An initialiser list comes twice, and the written form has less to say.
    const auto *List = dyn_cast_or_null<InitListExpr>(S);
    if (List && !List->isSemanticForm())
      S = List = List->getSemanticForm();
    if (!S)
      return true;
    Visit({S, Around, Function});
    Around.push_back(S);
    if (List)
      for (const Stmt *Part : List->children())
        TraverseStmt(Part);
    else
      ConstDynamicRecursiveASTVisitor::TraverseStmt(S);
    Around.pop_back();
    return true;
  }

private:
  llvm::function_ref<void(const Spot &)> Visit;
  llvm::function_ref<void(const Decl &)> OnDecl;
  llvm::DenseSet<const Decl *> Seen;
  std::vector<const Stmt *> Around;
  const FunctionDecl *Function = nullptr;
};

} // namespace

Spot Spot::parent() const {
  return Around.empty() ? Spot{}
                        : Spot{Around.back(), Around.drop_back(), Function};
}

Spot Spot::wrapped() const {
  Spot Outer = *this;
  while (isa_and_nonnull<ParenExpr, ImplicitCastExpr, FullExpr,
                         MaterializeTemporaryExpr, CXXBindTemporaryExpr>(
      Outer.parent().Node))
    Outer = Outer.parent();
  return Outer;
}

bool Spot::isCapture() const {
  Spot Outer = wrapped();
  if (isa_and_nonnull<CXXConstructExpr>(Outer.parent().Node))
    Outer = Outer.parent().wrapped();
  const Stmt *User = Outer.parent().Node;
  if (const auto *Lambda = dyn_cast_or_null<LambdaExpr>(User))
    return llvm::any_of(Lambda->captures(), [&](const LambdaCapture &C) {
      return C.capturesVariable() && C.getCapturedVar() == namedBy(Node);
    });
  return isa_and_nonnull<CapturedStmt, OMPExecutableDirective>(User);
}

void walk(const Decl &Root, llvm::function_ref<void(const Spot &)> Visit,
          llvm::function_ref<void(const Decl &)> VisitDecl) {
  Walker(Root.getASTContext(), Visit, VisitDecl).TraverseDecl(&Root);
}

const ValueDecl *namedBy(const Stmt *S) {
  const ValueDecl *Named = nullptr;
  if (const auto *Use = dyn_cast_or_null<DeclRefExpr>(S))
    Named = Use->getDecl();
  else if (const auto *Member = dyn_cast_or_null<MemberExpr>(S))
    Named = Member->getMemberDecl();
  return isa_and_nonnull<VarDecl, FieldDecl>(Named) ? Named : nullptr;
}

llvm::StringRef calleeName(const Stmt *S) {
  const auto *Call = dyn_cast_or_null<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  return Callee && Callee->getIdentifier() ? Callee->getName() : "";
}

bool isSame(const Expr *A, const Expr *B, const ASTContext &AST) {
  llvm::FoldingSetNodeID OfA, OfB;
  if (A->getStmtClass() != B->getStmtClass())
    return false;
  A->Profile(OfA, AST, /*Canonical=*/true);
  B->Profile(OfB, AST, /*Canonical=*/true);
  return OfA == OfB;
}

bool isFromLibrary(const Decl &D) {
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  return (Function && Function->getBuiltinID() && !Function->hasBody()) ||
         D.getASTContext().getSourceManager().isInSystemHeader(D.getLocation());
}

} // namespace tma::analysis::sharing
