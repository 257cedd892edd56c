#include "rules/analysis/columns/walk/Walker.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::analysis::columns {

namespace {

class Collector : public ConstDynamicRecursiveASTVisitor {
public:
  explicit Collector(Inventory &Found) : Found(Found) {
    ShouldVisitTemplateInstantiations = ShouldVisitImplicitCode = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  bool TraverseDecl(const Decl *D) override {
    const auto *Function = dyn_cast_or_null<FunctionDecl>(D);
    if (!D || isInLibrary(*D) || (isa<FieldDecl>(D) && D->isImplicit()) ||
        (Function && Function->isImplicit() &&
         Function->getOverloadedOperator() != OO_Call))
      return true;
    const llvm::SaveAndRestore Enter(Scope, isa<DeclContext>(D) &&
                                                    !isa<CapturedDecl>(D)
                                                ? cast<DeclContext>(D)
                                                : Scope);
    if (Seen.insert(D).second && !D->isTemplated() && !isa<ParmVarDecl>(D)) {
      if (const auto *Declared = dyn_cast<DeclaratorDecl>(D))
        Found.Declarations.push_back(Declared);
      else if (isa<TypeDecl>(D))
        Found.TypeDeclarations.push_back(cast<NamedDecl>(D));
      if (Function)
        llvm::append_range(Found.Declarations, Function->parameters());
    }
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool VisitTypeLoc(TypeLoc Type) override {
    Found.Types.emplace_back(Type, Scope);
    return true;
  }

private:
  Inventory &Found;
  const DeclContext *Scope = nullptr;
  llvm::DenseSet<const Decl *> Seen;
};

} // namespace

Inventory::Inventory(const ASTContext &AST) {
  Collector(*this).TraverseAST(AST);
}

} // namespace tma::analysis::columns
