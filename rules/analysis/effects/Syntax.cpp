#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace tma::analysis {
namespace {

class StmtWalker : public ConstDynamicRecursiveASTVisitor {
public:
  explicit StmtWalker(llvm::function_ref<void(const Stmt *)> Visit)
      : Visit(Visit) {}

  bool VisitStmt(const Stmt *S) override {
    Visit(S);
    return true;
  }

  bool TraverseDecl(const Decl *D) override {
    return !D ||
           D->getASTContext().getSourceManager().isInSystemHeader(
               D->getLocation()) ||
           ConstDynamicRecursiveASTVisitor::TraverseDecl(D);
  }

private:
  llvm::function_ref<void(const Stmt *)> Visit;
};

} // namespace

void forEachStmt(const Stmt *Root,
                 llvm::function_ref<void(const Stmt *)> Visit) {
  StmtWalker(Visit).TraverseStmt(Root);
}

void forEachStmt(const Decl &Root,
                 llvm::function_ref<void(const Stmt *)> Visit) {
  StmtWalker Walker(Visit);
  Walker.ShouldVisitTemplateInstantiations = true;
  Walker.ShouldVisitImplicitCode = true;
  Walker.TraverseDecl(&Root);
}

const VarDecl *variableOf(const Expr *E) {
  const auto *Use = dyn_cast<DeclRefExpr>(E->IgnoreParenImpCasts());
  const auto *Var = Use ? dyn_cast<VarDecl>(Use->getDecl()) : nullptr;
  return Var ? Var->getCanonicalDecl() : nullptr;
}

std::vector<const DeclRefExpr *> usesIn(const Stmt *Root) {
  std::vector<const DeclRefExpr *> Uses;
  forEachStmt(Root, [&](const Stmt *S) {
    if (const auto *Use = dyn_cast<DeclRefExpr>(S); Use && variableOf(Use))
      Uses.push_back(Use);
  });
  return Uses;
}

size_t countUses(const Decl *Var, const Stmt *Root) {
  return llvm::count(llvm::map_range(usesIn(Root), variableOf), Var);
}

std::vector<const VarDecl *> assignedIn(const Stmt *Root) {
  std::vector<const VarDecl *> Assigned;
  forEachStmt(Root, [&](const Stmt *S) {
    if (const Expr *Target = assignmentTarget(S))
      if (const VarDecl *Var = variableOf(Target))
        Assigned.push_back(Var);
  });
  return Assigned;
}

const Expr *assignmentTarget(const Stmt *S) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(S))
    return Binary->isAssignmentOp() ? Binary->getLHS() : nullptr;
  if (const auto *Unary = dyn_cast<UnaryOperator>(S))
    return Unary->isIncrementDecrementOp() ? Unary->getSubExpr() : nullptr;
  return nullptr;
}

llvm::StringRef containerName(QualType Type) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type.isNull() ? nullptr : Type->getAsCXXRecordDecl());
  return Class && Class->isInStdNamespace() ? Class->getName() : "";
}

std::optional<Selection> selectionOf(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee || !Callee->isInStdNamespace() || !Callee->getIdentifier() ||
      !Call.isGLValue())
    return std::nullopt;
  const llvm::StringRef Name = Callee->getName();
  if (Call.getNumArgs() == 3 && Name == "clamp")
    return Selection::Clamp;
  if (Call.getNumArgs() == 2 && (Name == "min" || Name == "max"))
    return Name == "min" ? Selection::Min : Selection::Max;
  return std::nullopt;
}

bool isWithin(SourceLocation Loc, const Stmt *Outer, const SourceManager &SM) {
  const CharSourceRange Range = SM.getExpansionRange(Outer->getSourceRange());
  return Loc.isValid() && Range.isValid() &&
         SM.isPointWithin(SM.getExpansionLoc(Loc), Range.getBegin(),
                          Range.getEnd());
}

const Stmt *bodyOf(const Stmt *Loop) {
  if (const auto *For = dyn_cast<ForStmt>(Loop))
    return For->getBody();
  if (const auto *Range = dyn_cast<CXXForRangeStmt>(Loop))
    return Range->getBody();
  if (const auto *While = dyn_cast<WhileStmt>(Loop))
    return While->getBody();
  const auto *Do = dyn_cast<DoStmt>(Loop);
  return Do ? Do->getBody() : nullptr;
}

std::pair<const VarDecl *, const Expr *> counterOf(const ForStmt &For) {
  const auto *Declaration = dyn_cast_or_null<DeclStmt>(For.getInit());
  if (Declaration) {
    // Any further variable must be a constant that only the test uses.
    const auto *Var = dyn_cast<VarDecl>(*Declaration->decl_begin());
    const std::vector<const DeclRefExpr *> InTest = usesIn(For.getCond());
    const bool IsAlone =
        llvm::all_of(usesIn(&For),
                     [&](const DeclRefExpr *Use) {
                       return !llvm::is_contained(
                                  llvm::drop_begin(Declaration->decls()),
                                  Use->getDecl()) ||
                              llvm::is_contained(InTest, Use);
                     }) &&
        llvm::all_of(usesIn(Declaration), [&](const DeclRefExpr *Use) {
          return Use->getDecl() != Var;
        });
    if (Var && IsAlone &&
        llvm::all_of(Declaration->decls(), llvm::IsaPred<VarDecl>))
      return {Var, Var->getInit()};
  }
  const auto *Assign = dyn_cast_or_null<BinaryOperator>(For.getInit());
  if (Assign && Assign->getOpcode() == BO_Assign)
    return {variableOf(Assign->getLHS()), Assign->getRHS()};
  return {};
}

} // namespace tma::analysis
