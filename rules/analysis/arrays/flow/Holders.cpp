// Who can reach a holder.
#include "rules/analysis/arrays/flow/ArrayFlow.h"

#include "rules/advice/Locations.h"

using namespace clang;

namespace tma::arrays {

std::vector<const Expr *> mentionsOf(const Entity &Holder,
                                     const Program &Code) {
  std::vector<const Expr *> Found;
  llvm::copy_if(isa<FunctionDecl>(Holder.decl()) ? Holder.Calls
                                                 : Holder.Mentions,
                std::back_inserter(Found),
                [&](const Expr *E) { return !Code.isInstantiated(E); });
  return Found;
}

std::optional<Note> hiddenAccessTo(const Entity &Holder, const Program &Code) {
  const ValueDecl &D = Holder.decl();
  const auto Because = [&](const llvm::Twine &Why) {
    return noteAt(D.getLocation(), ("'" + Holder.name() + "' " + Why).str(),
                  D.getASTContext());
  };
  const auto *Function = dyn_cast<FunctionDecl>(
      isa<ParmVarDecl>(D) ? Decl::castFromDeclContext(D.getDeclContext()) : &D);
  if (Function && !D.isTemplated()) {
    const Entity &Callee = Code.entity(Function);
    if (!Callee.Definition)
      return Because("takes the array to code that is not in the project");
    // A lambda that captures cannot become a pointer to a function.
    if (Callee.HasUnseenCallers ||
        !llvm::all_of(Callee.Mentions, llvm::IsaPred<LambdaExpr>))
      return Because("is reached by calls that cannot be followed");
  }
  if (const auto *Field = dyn_cast<FieldDecl>(&D);
      Field && Field->getParent()->isUnion())
    return Because("is in a union");
  if (isa<VarDecl>(D) && llvm::none_of(Holder.Declarations, [](auto *Each) {
        return cast<VarDecl>(Each)->isThisDeclarationADefinition() !=
                   VarDecl::DeclarationOnly ||
               Each->isTemplated();
      }))
    return Because("is defined outside the project");
  return std::nullopt;
}

} // namespace tma::arrays
