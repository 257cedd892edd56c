#include "rules/analysis/effects/Variables.h"

#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// Sorts the uses of variables into plain reads, assignments and the rest.
class UseSorter {
public:
  llvm::DenseSet<const VarDecl *> Assigned, Escaped;

  // Parents come first, and vouch for their children.
  void visit(const Stmt *S) {
    if (const Expr *Target = assignmentTarget(S)) {
      Assigned.insert(variableOf(Target));
      // In C++ the result is the variable itself, and could be bound.
      if (Harmless.contains(S) || cast<Expr>(S)->isPRValue())
        vouchFor(Target);
    } else if (const auto *Cast = dyn_cast<CastExpr>(S)) {
      if (Cast->getCastKind() == CK_LValueToRValue ||
          Cast->getCastKind() == CK_ToVoid || Harmless.contains(S))
        vouchFor(Cast->getSubExpr());
    } else if (const auto *Use = dyn_cast<DeclRefExpr>(S)) {
      if (!Harmless.contains(S) && !Use->isNonOdrUse())
        Escaped.insert(variableOf(Use));
    } else if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      for (const LambdaCapture &Capture : Lambda->captures())
        if (Capture.capturesVariable() && Capture.getCaptureKind() == LCK_ByRef)
          Escaped.insert(dyn_cast<VarDecl>(Capture.getCapturedVar()));
    } else if (const auto *Region = dyn_cast<OMPExecutableDirective>(S)) {
      for (const auto *Clause : Region->getClausesOfKind<OMPPrivateClause>())
        for (const Stmt *Named : Clause->children())
          vouchFor(Named);
    } else if (dropsChildren(S)) {
      for (const Stmt *Child : S->children())
        vouchFor(Child);
    }
  }

private:
  /// Whether no reference to a child outlives \p S.
  bool dropsChildren(const Stmt *S) const {
    if (!isa<Expr>(S))
      return !isa<DeclStmt, ReturnStmt, AsmStmt>(S);
    const auto *Call = dyn_cast<CallExpr>(S);
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    const bool PassesOn = isa<ConditionalOperator, ExprWithCleanups>(S) ||
                          (Call && selectionOf(*Call)) ||
                          (Binary && Binary->isCommaOp());
    return PassesOn && Harmless.contains(S);
  }

  void vouchFor(const Stmt *S) {
    if (const auto *E = dyn_cast_or_null<Expr>(S))
      Harmless.insert(E->IgnoreParens());
  }

  llvm::DenseSet<const Stmt *> Harmless;
};

bool mayJumpUnseen(const Stmt *S) {
  if (const auto *Call = dyn_cast<CallExpr>(S))
    return Call->getDirectCallee() &&
           Call->getDirectCallee()->hasAttr<ReturnsTwiceAttr>();
  return isa<CXXTryStmt>(S);
}

bool isAllocation(const Expr *E) {
  E = E->IgnoreParenCasts();
  if (const auto *New = dyn_cast<CXXNewExpr>(E))
    return New->getOperatorNew()->isReplaceableGlobalAllocationFunction();
  const auto *Call = dyn_cast<CallExpr>(E);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee)
    return false;
  return Callee->hasAttr<RestrictAttr>() ||
         llvm::is_contained<std::initializer_list<unsigned>>(
             {Builtin::BImalloc, Builtin::BIcalloc, Builtin::BIaligned_alloc},
             Callee->getBuiltinID());
}

enum class FirstTouch { None, Read, Overwrite };

FirstTouch firstTouch(const CFGBlock &Block, const VarDecl *Var,
                      const llvm::DenseSet<const Stmt *> &Overwritten) {
  for (const CFGElement &Element : Block) {
    const std::optional<CFGStmt> Entry = Element.getAs<CFGStmt>();
    if (!Entry)
      continue;
    const Stmt *S = Entry->getStmt();
    if (const auto *Use = dyn_cast<DeclRefExpr>(S))
      if (variableOf(Use) == Var && !Overwritten.contains(Use))
        return FirstTouch::Read;
    if (const auto *Assign = dyn_cast<BinaryOperator>(S))
      if (Assign->getOpcode() == BO_Assign &&
          variableOf(Assign->getLHS()) == Var)
        return FirstTouch::Overwrite;
    if (const auto *Declaration = dyn_cast<DeclStmt>(S))
      if (llvm::is_contained(Declaration->decls(), Var))
        return FirstTouch::Overwrite;
  }
  return FirstTouch::None;
}

} // namespace

Variables::Usage Variables::usageIn(const Decl &Scope) {
  UseSorter Sorter;
  forEachStmt(Scope, [&](const Stmt *S) { Sorter.visit(S); });
  return {std::move(Sorter.Assigned), std::move(Sorter.Escaped)};
}

Variables::Variables(const FunctionDecl &Function)
    : Function(Function), InFunction(usageIn(Function)) {
  bool JumpsUnseen = false;
  forEachStmt(Function.getBody(), [&](const Stmt *S) {
    JumpsUnseen |= mayJumpUnseen(S);
    const auto *Assign = dyn_cast<BinaryOperator>(S);
    if (Assign && Assign->getOpcode() == BO_Assign)
      Overwritten.insert(Assign->getLHS()->IgnoreParens());
  });
  CFG::BuildOptions EveryExpression;
  EveryExpression.setAllAlwaysAdd();
  EveryExpression.PruneTriviallyFalseEdges = false;
  if (!JumpsUnseen)
    Graph = CFG::buildCFG(&Function, Function.getBody(),
                          &Function.getASTContext(), EveryExpression);
}

bool Variables::isLocal(const VarDecl *Var) const {
  const DeclContext *Scope = Var->getDeclContext();
  while (isa<CapturedDecl>(Scope))
    Scope = Scope->getParent();
  return Var->hasLocalStorage() && Scope == &Function;
}

const Variables::Usage *Variables::usageOf(const VarDecl *Var) const {
  if (isLocal(Var))
    return &InFunction;
  if (Var->isExternallyVisible())
    return nullptr;
  // A variable that a lambda captured, or one that is private to this unit.
  if (!InUnit)
    InUnit = usageIn(*Var->getTranslationUnitDecl());
  const SourceManager &SM = Var->getASTContext().getSourceManager();
  return SM.isInMainFile(Var->getLocation()) ? &*InUnit : nullptr;
}

bool Variables::isUnaliased(const VarDecl *Var) const {
  if (!Var->getType()->isScalarType() || Var->hasAttr<CleanupAttr>())
    return false;
  const Usage *Known = usageOf(Var);
  return Known && !Known->Escaped.contains(Var);
}

bool Variables::isUnchanged(const VarDecl *Var) const {
  const QualType Type = Var->getType();
  if (Type.isVolatileQualified())
    return false;
  return Type->isReferenceType() ||
         (Type->isScalarType() && Type.isConstQualified()) ||
         (isUnaliased(Var) && !usageOf(Var)->Assigned.contains(Var));
}

bool Variables::holdsFreshMemory(const VarDecl *Var) const {
  return isLocal(Var) && !isa<ParmVarDecl>(Var) &&
         Var->getType()->isPointerType() && isUnchanged(Var) &&
         Var->hasInit() && isAllocation(Var->getInit());
}

bool Variables::isLiveFrom(const VarDecl *Var, const Stmt *Loop,
                           unsigned Successor) const {
  if (!Graph || !isLocal(Var) || !isUnaliased(Var))
    return true;
  const auto *const Test = llvm::find_if(*Graph, [&](const CFGBlock *Block) {
    return Block->getTerminatorStmt() == Loop;
  });
  if (Test == Graph->end())
    return true;
  llvm::SmallVector<const CFGBlock *> Pending{
      (*Test)->succ_begin()[Successor].getReachableBlock()};
  llvm::SmallPtrSet<const CFGBlock *, 32> Seen{nullptr};
  while (!Pending.empty()) {
    const CFGBlock *Block = Pending.pop_back_val();
    if (!Seen.insert(Block).second)
      continue;
    const FirstTouch Touch = firstTouch(*Block, Var, Overwritten);
    if (Touch == FirstTouch::Read)
      return true;
    if (Touch == FirstTouch::None)
      llvm::append_range(Pending, Block->succs());
  }
  return false;
}

bool Variables::isLiveIn(const VarDecl *Var, const Stmt *Loop) const {
  return isLiveFrom(Var, Loop, 0);
}

bool Variables::isLiveAfter(const VarDecl *Var, const Stmt *Loop) const {
  return isLiveFrom(Var, Loop, 1);
}

} // namespace tma::analysis
