#include "rules/analysis/sharing/Cures.h"
#include "rules/analysis/sharing/Spacing.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

class VariablePlan final : public Plan {
public:
  explicit VariablePlan(std::vector<Subject> Variables)
      : Plan(std::move(Variables), "align") {}

  void gather(const UnitContext &Unit) override {
    if (llvm::any_of(Subjects, [&](const Subject &S) {
          const auto *Var = dyn_cast_or_null<VarDecl>(S.in(Unit.AST));
          return Var && Var->hasDefinition();
        }))
      Syntax.meet(Unit.AST.getLangOpts());
  }

  bool keepsFieldAccesses() const override { return true; }

  UnitEdits edit(const UnitContext &Unit) override {
    EditList Edits(Unit.AST);
    for (const Subject &S : Subjects)
      if (const auto *Var = dyn_cast_or_null<VarDecl>(S.in(Unit.AST)))
        for (const VarDecl *Each : Var->redecls())
          if (Each->isThisDeclarationADefinition())
            align(*Each, Edits);
    return Edits.Result;
  }

private:
  void align(const VarDecl &Var, EditList &Edits) const {
    const ASTContext &AST = Var.getASTContext();
    const auto *Function =
        dyn_cast_or_null<FunctionDecl>(Var.getParentFunctionOrMethod());
    if (Var.getMaxAlignment() >= CacheLineBytes * CHAR_BIT)
      return;
    if (isa<ParmVarDecl>(Var) || Var.isInitCapture() ||
        Var.hasAttr<SectionAttr>() ||
        (Function && isa_and_nonnull<CoroutineBodyStmt>(Function->getBody())))
      return Edits.block(Var.getLocation(),
                         "'" + Var.getName() +
                             "' cannot be aligned where it is");
    Edits.add(
        insertBefore(Var.getInnerLocStart(), Syntax.specifier() + " ", AST),
        Var.getLocation());
  }

  AlignmentSyntax Syntax;
};

} // namespace

Fix alignVariables(llvm::ArrayRef<const VarDecl *> Variables) {
  std::vector<Subject> Subjects;
  for (const VarDecl *Var : Variables)
    Subjects.emplace_back(*Var);
  std::ranges::sort(Subjects, {}, &Subject::Name);
  llvm::SmallVector<std::string> Names;
  for (const Subject &S : Subjects)
    Names.push_back("'" + S.Name + "'");
  return {.Title = "start a cache line at " + listOf(Names),
          .Justification = "only the addresses of variables change",
          .Pending = std::make_shared<VariablePlan>(std::move(Subjects))};
}

} // namespace tma::analysis::sharing
