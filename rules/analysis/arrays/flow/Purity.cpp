// Which expressions may be moved, repeated or left out.
#include "rules/analysis/arrays/flow/Patch.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/Basic/Builtins.h"

using namespace clang;

namespace tma::arrays {
namespace {

bool isPureCall(const Expr *E, const Call &Made, const Program &Code,
                unsigned Depth);

bool isPureCode(const Stmt *Root, const Program &Code, unsigned Depth) {
  bool Pure = true;
  Code.forEach(Root, [&](const Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    if (const Expr *Target = analysis::assignmentTarget(S)) {
      const VarDecl *Var = analysis::variableOf(Target);
      Pure &= Depth > 0 && Var && Var->hasLocalStorage() &&
              !Var->getType()->isReferenceType() &&
              Var->getDeclContext() == Code.functionOf(S);
    } else if (const std::optional<Call> Made = Call::of(S)) {
      Pure = Pure && isPureCall(E, *Made, Code, Depth);
    }
    Pure &=
        !isa<CXXNewExpr, CXXDeleteExpr, CXXThrowExpr, AtomicExpr, AsmStmt>(S) &&
        !(E && E->getType().isVolatileQualified());
  });
  return Pure;
}

bool isPureCall(const Expr *E, const Call &Made, const Program &Code,
                unsigned Depth) {
  constexpr unsigned MaxDepth = 4;
  if (const FunctionDecl *Body = Code.definitionOf(E))
    return Depth < MaxDepth && isa<CallExpr>(E) &&
           isPureCode(Body->getBody(), Code, Depth + 1);
  if (!Made.Callee)
    return Made.is({"size", "[]"});
  const unsigned Builtin = Made.Callee->getBuiltinID();
  return Made.Callee->isTrivial() || Made.Callee->hasAttr<ConstAttr>() ||
         Made.Callee->isNoReturn() ||
         (Builtin &&
          Code.contextOf(E).BuiltinInfo.isConstWithoutErrnoAndExceptions(
              Builtin)) ||
         Made.is({"size", "min", "max", "clamp", "abs", "data", "empty",
                  "front", "back", "get"}) ||
         (Made.is({"[]", "at", "*", "->"}) && Made.Object &&
          !analysis::containerName(Made.Object->getType()).contains("map"));
}

} // namespace

bool isTight(const Expr *E) {
  E = E->IgnoreImplicit();
  if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E))
    return llvm::is_contained({OO_Call, OO_Subscript}, Operator->getOperator());
  return isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, CallExpr, ParenExpr,
             IntegerLiteral, CXXNamedCastExpr, CXXFunctionalCastExpr,
             CXXThisExpr, SubstNonTypeTemplateParmExpr>(E);
}

bool isPure(const Expr *E, const Program &Code) {
  return isPureCode(E, Code, 0);
}

} // namespace tma::arrays
