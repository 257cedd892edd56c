#pragma once

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/Basic/SourceManager.h"

namespace tma {

/// Visits all but the system's headers, with the instantiations of templates
/// and the code that the compiler adds.
class UserCodeVisitor : public clang::ConstDynamicRecursiveASTVisitor {
public:
  explicit UserCodeVisitor(const clang::ASTContext &AST)
      : AST(AST), SM(AST.getSourceManager()) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  bool TraverseDecl(const clang::Decl *D) override {
    return !D || SM.isInSystemHeader(D->getLocation()) ||
           clang::ConstDynamicRecursiveASTVisitor::TraverseDecl(D);
  }

protected:
  const clang::ASTContext &AST;
  const clang::SourceManager &SM;
};

} // namespace tma
