// A plugin for scripts/lint that keeps clang-tidy's checks to the project's own
// declarations, as clangd does. Otherwise they walk all of Clang's headers for
// each file, which takes several times as long as the rest.
#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

class OwnDeclarations final : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &AST) override {
    std::vector<Decl *> Own;
    for (Decl *D : AST.getTranslationUnitDecl()->noload_decls())
      if (!D->isImplicit() &&
          !AST.getSourceManager().isInSystemHeader(D->getLocation()))
        Own.push_back(D);
    AST.setTraversalScope(Own);
  }
};

class LintScope final : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 llvm::StringRef) override {
    return std::make_unique<OwnDeclarations>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<LintScope>
    Entry("lint-scope", "Lint only the project's declarations");

} // namespace
