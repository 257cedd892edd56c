#include "rules/analysis/effects/Builtins.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace tma::analysis {
namespace {

bool mentionsErrno(const FunctionDecl &Function) {
  bool Found = false;
  forEachStmt(Function.getBody(), [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    Found |= Call && Call->getDirectCallee() &&
             Call->getDirectCallee()->getNameAsString() == "__errno_location";
  });
  return Found;
}

} // namespace

bool onlyComputes(const FunctionDecl &Callee, const FunctionDecl &Caller) {
  const unsigned Builtin = Callee.getBuiltinID();
  const Builtin::Context &Builtins = Callee.getASTContext().BuiltinInfo;
  if (Builtin && Builtins.isConstWithoutErrnoAndExceptions(Builtin))
    return !mentionsErrno(Caller);
  if (Builtin)
    return Builtins.isConst(Builtin) ||
           Builtins.isConstWithoutExceptions(Builtin);
  return Callee.hasAttr<ConstAttr>() && !Callee.hasBody();
}

} // namespace tma::analysis
