#include "rules/advice/Subject.h"

#include "rules/advice/Locations.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/Index/USRGeneration.h"

using namespace clang;

namespace tma {
namespace {

const NamedDecl &mainDeclaration(const NamedDecl &D) {
  if (const auto *Tag = dyn_cast<TagDecl>(&D); Tag && Tag->getDefinition())
    return *Tag->getDefinition();
  return *cast<NamedDecl>(D.getCanonicalDecl());
}

class Search : public ConstDynamicRecursiveASTVisitor {
public:
  Search(const Subject &Wanted, const SourceManager &SM)
      : Wanted(Wanted), SM(SM) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  const NamedDecl *Found = nullptr;

  bool TraverseDecl(const Decl *D) override {
    return !D || SM.isInSystemHeader(D->getLocation()) ||
           ConstDynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool VisitNamedDecl(const NamedDecl *D) override {
    if (D->isImplicit() || nameOf(*D) != Wanted.Name || keyOf(*D) != Wanted.Key)
      return true;
    // Units may give one tag to different types.
    const auto *Tag = dyn_cast<TagDecl>(&mainDeclaration(*D));
    if (Tag && (!Tag->isCompleteDefinition() ||
                positionOf(Tag->getLocation(), SM) != Wanted.Where))
      return true;
    Found = &mainDeclaration(*D);
    return false;
  }

private:
  const Subject &Wanted;
  const SourceManager &SM;
};

} // namespace

std::string keyOf(const Decl &D) {
  if (const auto *Parameter = dyn_cast<ParmVarDecl>(&D))
    if (const auto *Function = dyn_cast<FunctionDecl>(D.getDeclContext()))
      return keyOf(*Function) + "#" +
             std::to_string(Parameter->getFunctionScopeIndex());
  llvm::SmallString<128> Usr;
  const bool IsNameless = index::generateUSRForDecl(&D, Usr);
  const auto *Named = dyn_cast<NamedDecl>(&D);
  // A field belongs to its type, and a tag means the same in C and C++.
  if (!IsNameless && Named &&
      (Named->isExternallyVisible() ||
       (isa<TagDecl, FieldDecl>(D) && !D.getParentFunctionOrMethod() &&
        !D.isInAnonymousNamespace())))
    return Usr.str().str();
  // A USR holds only the last part of a path.
  const SourcePosition At = positionOf(D.getCanonicalDecl()->getLocation(),
                                       D.getASTContext().getSourceManager());
  return llvm::formatv("{0} {1}:{2}:{3}", Usr, At.File, At.Line, At.Column);
}

std::string nameOf(const NamedDecl &D) {
  if (const auto *Tag = dyn_cast<TagDecl>(&D))
    if (const TypedefNameDecl *Alias = Tag->getTypedefNameForAnonDecl())
      return Alias->getName().str();
  return D.getIdentifier() ? D.getName().str() : D.getNameAsString();
}

Subject::Subject(const NamedDecl &D)
    : Key(keyOf(D)), Name(nameOf(D)),
      Where(positionOf(mainDeclaration(D).getLocation(),
                       D.getASTContext().getSourceManager())),
      HasLinkage(D.isExternallyVisible()) {}

const NamedDecl *Subject::in(const ASTContext &AST) const {
  Search Finder(*this, AST.getSourceManager());
  Finder.TraverseAST(AST);
  return Finder.Found;
}

} // namespace tma
