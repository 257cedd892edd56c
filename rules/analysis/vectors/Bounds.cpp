#include "rules/analysis/vectors/Bounds.h"

#include "rules/analysis/vectors/Callees.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

/// Whether it is the same object each time: no pointer is on the way to it.
bool isFixedObject(const Expr *E, const LoopNest &Nest) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Member = dyn_cast<MemberExpr>(E))
    return isa<CXXThisExpr>(Member->getBase()->IgnoreParenImpCasts()) ||
           (!Member->isArrow() && isFixedObject(Member->getBase(), Nest));
  const VarDecl *Var = variableOf(E);
  return Var && !Var->getType()->isPointerType() && !Nest.isDeclaredInside(Var);
}

bool mayResize(const Stmt *S) {
  const auto *Call = dyn_cast<CallExpr>(S);
  const auto *Construction = dyn_cast<CXXConstructExpr>(S);
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(
      Call           ? Call->getDirectCallee()
      : Construction ? Construction->getConstructor()
                     : nullptr);
  // An atomic could hand the container to another thread for a while.
  if (isa<AtomicExpr, AsmStmt>(S) ||
      (Call && Call->getBuiltinCallee() &&
       StringRef(Call->getDirectCallee()->getNameAsString())
           .starts_with("__sync")))
    return true;
  return Method && !Method->isConst() &&
         llvm::is_contained({"vector", "basic_string"},
                            Method->getParent()->getNameAsString()) &&
         !llvm::is_contained({"begin", "end", "operator[]", "at", "data",
                              "front", "back", "_M_data_ptr"},
                             Method->getNameAsString());
}

bool isContainerBound(const Expr *E, const LoopNest &Nest) {
  const auto *Call = dyn_cast<CXXMemberCallExpr>(E);
  if (!Call || !Call->getMethodDecl() ||
      !llvm::is_contained({"end", "cend", "size", "length"},
                          Call->getMethodDecl()->getNameAsString()))
    return false;
  const Expr *Object = Call->getImplicitObjectArgument();
  const Inlinable All = inlinableInto(Nest.root().Source);
  // Only a store of a byte makes the compiler load the bound again.
  const auto StoresByte = [](const Stmt *S) {
    const Expr *Target = assignmentTarget(S);
    return Target && !variableOf(Target) &&
           (Target->getType()->isCharType() ||
            Target->getType()->isStdByteType());
  };
  return llvm::is_contained({"vector", "basic_string"},
                            containerName(Object->getType())) &&
         llvm::any_of(All.Parts, StoresByte) && isFixedObject(Object, Nest) &&
         !All.Opaque && llvm::none_of(All.Parts, mayResize);
}

/// Whether it is `for (i = 0; i < strlen(s); ...)`, where only `s[i]` and the
/// function's own numbers change. The string then ends where it did, unless an
/// iteration writes a zero, after which the loop ends.
bool measuresWhatItWrites(const ForStmt &For, const CallExpr &Measure,
                          const LoopNest &Nest) {
  const auto [Counter, Start] = counterOf(For);
  const VarDecl *String = variableOf(Measure.getArg(0));
  const auto *Test = dyn_cast<BinaryOperator>(For.getCond()->IgnoreParens());
  const auto *Step = dyn_cast_or_null<UnaryOperator>(For.getInc());
  const std::vector<const VarDecl *> Assigned = assignedIn(For.getBody());
  const auto IsOwn = [&](const VarDecl *Var) {
    return Var && Nest.Vars.isLocal(Var) && Nest.Vars.isUnaliased(Var);
  };
  if (!IsOwn(Counter) || !String || !Start || !Step || !Step->isIncrementOp() ||
      !(IsOwn(String) || String->getType()->isArrayType()) ||
      variableOf(Step->getSubExpr()) != Counter || !Test ||
      Test->getOpcode() != BO_LT || variableOf(Test->getLHS()) != Counter ||
      Nest.AST.isPromotableIntegerType(Counter->getType()) ||
      !Start->isIntegerConstantExpr(Nest.AST) ||
      !Start->EvaluateKnownConstInt(Nest.AST).isZero() ||
      (isa<DeclStmt>(For.getInit()) &&
       !cast<DeclStmt>(For.getInit())->isSingleDecl()) ||
      llvm::is_contained(Assigned, Counter) ||
      llvm::is_contained(Assigned, String))
    return false;
  bool Fits = true;
  forEachStmt(For.getBody(), [&](const Stmt *S) {
    if (const auto *Call = dyn_cast<CallExpr>(S)) {
      const FunctionDecl *Callee = Call->getDirectCallee();
      Fits &= Callee &&
              (Callee->hasAttr<ConstAttr>() || Callee->hasAttr<PureAttr>() ||
               llvm::is_contained({Builtin::BItoupper, Builtin::BItolower},
                                  Callee->getBuiltinID()));
    }
    Fits &=
        !isa<CXXConstructExpr, AtomicExpr, AsmStmt, CXXNewExpr, CXXDeleteExpr>(
            S);
    const Expr *Target = assignmentTarget(S);
    const auto *Element =
        Target ? dyn_cast<ArraySubscriptExpr>(Target->IgnoreParens()) : nullptr;
    Fits &= !Target || IsOwn(variableOf(Target)) ||
            (Element && variableOf(Element->getBase()) == String &&
             variableOf(Element->getIdx()) == Counter);
  });
  return Fits;
}

} // namespace

std::optional<HoistedBound> hoistBound(const LoopNest &Nest, SourceText &Text) {
  const auto *For = dyn_cast<ForStmt>(Nest.root().Source);
  const auto *While = dyn_cast<WhileStmt>(Nest.root().Source);
  const Expr *Test = For ? For->getCond() : While ? While->getCond() : nullptr;
  if (!Test || Test->getBeginLoc().isMacroID())
    return std::nullopt;
  const Expr *Limit = nullptr;
  Test = Test->IgnoreImplicit();
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(Test))
    Limit = Rewritten->getRHS();
  else if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(Test);
           Operator && Operator->isComparisonOp())
    Limit = Operator->getArg(1);
  else if (const auto *Binary = dyn_cast<BinaryOperator>(Test);
           Binary && Binary->isComparisonOp())
    Limit = Binary->getRHS();
  const auto *Call =
      Limit ? dyn_cast<CallExpr>(Limit->IgnoreImplicit()->IgnoreParenCasts())
            : nullptr;
  const std::optional<Span> Old =
      Call ? Text.spanOf(Call->getSourceRange()) : std::nullopt;
  const bool Measures =
      Old && For && Call->getBuiltinCallee() == Builtin::BIstrlen;
  if (!Old || !(Measures ? measuresWhatItWrites(*For, *Call, Nest)
                         : isContainerBound(Call, Nest)))
    return std::nullopt;

  const bool IsEnd = !Call->getType()->isIntegerType();
  HoistedBound Found{
      {.Init = Text.code(*Old),
       .Type = Call->getType(),
       .Name = unusedName(IsEnd ? "last" : "length", Nest.Where, Text)},
      {},
      Call};
  Found.Changes[*Old] = Found.Value.Name;
  if (Measures) {
    const unsigned End = Text.spanOf(For->getCond()->getSourceRange())->End;
    Found.Changes[{End, End}] =
        llvm::formatv(" && ({0} == 0 || {1}[{0} - 1] != '\\0')",
                      counterOf(*For).first->getName(),
                      Speller(Nest, Text).operand(Call->getArg(0)));
  }
  return Found;
}

} // namespace tma::analysis
