#include "rules/analysis/latency/ahead/Worklist.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using namespace tma::arrays;
using namespace tma::analysis;

namespace tma::latency {
namespace {

/// The call of one of these methods on a plain variable, or else null.
const VarDecl *receiverOf(const Stmt *S,
                          std::initializer_list<StringRef> Methods) {
  const auto *E = dyn_cast_or_null<Expr>(S);
  const std::optional<Call> Made = E ? Call::of(bare(E)) : std::nullopt;
  return Made && Made->Object && Made->is(Methods) ? variableOf(Made->Object)
                                                   : nullptr;
}

/// The variable of `!q.empty()`, `q.size() > 0` or `q.size()`.
const VarDecl *filledBy(const Expr *Test) {
  Test = bare(Test);
  if (const auto *Not = dyn_cast<UnaryOperator>(Test))
    return Not->getOpcode() == UO_LNot
               ? receiverOf(Not->getSubExpr(), {"empty"})
               : nullptr;
  if (const auto *Compared = dyn_cast<BinaryOperator>(Test)) {
    const auto *Zero = dyn_cast<IntegerLiteral>(bare(Compared->getRHS()));
    if (!Zero || Zero->getValue() != 0 ||
        !llvm::is_contained({BO_GT, BO_NE}, Compared->getOpcode()))
      return nullptr;
    Test = Compared->getLHS();
  }
  return receiverOf(Test, {"size"});
}

/// The `q.front()` of a declaration that copies it.
const Expr *frontCopiedBy(const Stmt *S, const VarDecl *Queue) {
  const auto *Declaration = dyn_cast<DeclStmt>(S);
  const auto *Var = Declaration && Declaration->isSingleDecl()
                        ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
                        : nullptr;
  if (!Var || !Var->getInit() || !Var->hasLocalStorage() ||
      Var->getType()->isReferenceType())
    return nullptr;
  const Expr *Value = bare(Var->getInit());
  if (const auto *Copy = dyn_cast<CXXConstructExpr>(Value);
      Copy && Copy->getNumArgs() == 1 && Copy->getConstructor()->isTrivial())
    Value = bare(Copy->getArg(0));
  return receiverOf(Value, {"front"}) == Queue ? Value : nullptr;
}

/// The method that is called on this mention of a variable, or else null.
const MemberExpr *methodAt(const Expr *Mention, const Program &Code) {
  const Stmt *Parent = Code.parentOf(Mention);
  while (isa_and_nonnull<ImplicitCastExpr>(Parent))
    Parent = Code.parentOf(Parent);
  return dyn_cast_or_null<MemberExpr>(Parent);
}

bool leavesElementsAlone(const MemberExpr &Method, const Program &Code) {
  const std::string Name = Method.getMemberNameInfo().getAsString();
  if (Name != "emplace" && Name != "emplace_back")
    return llvm::is_contained({"push", "push_back", "empty", "size"}, Name);
  // The reference that it returns must go unused.
  const Stmt *User = Code.parentOf(Code.parentOf(&Method));
  while (isa<FullExpr>(User))
    User = Code.parentOf(User);
  return !isa<Expr, DeclStmt, ReturnStmt>(User);
}

/// The name of the template, with its qualifier, if the declaration spells it
/// and leaves the choice of a container to it.
std::optional<SourceRange> templateNameOf(const VarDecl &Var) {
  const auto Written = Var.getTypeSourceInfo()
                           ->getTypeLoc()
                           .getAs<TemplateSpecializationTypeLoc>();
  if (!Written || Written.getNumArgs() != 1 ||
      Written.getTypePtr()->isTypeAlias())
    return std::nullopt;
  return SourceRange(Written.getBeginLoc(), Written.getTemplateNameLoc());
}

} // namespace

std::optional<Worklist> Worklist::of(const Stmt *Loop, const Program &Code) {
  const auto *While = dyn_cast<WhileStmt>(Loop);
  const VarDecl *Queue = While ? filledBy(While->getCond()) : nullptr;
  if (!Queue || !Queue->isLocalVarDecl() || !Queue->hasLocalStorage() ||
      !llvm::is_contained({"queue", "deque"},
                          containerName(Queue->getType())) ||
      !templateNameOf(*Queue) || Queue->getInitStyle() != VarDecl::CallInit ||
      Call::of(bare(Queue->getInit())).value_or(Call{}).written() != 0)
    return std::nullopt;
  // Its type is about to change, and that of no other variable may.
  const auto *Declaration =
      dyn_cast_or_null<DeclStmt>(Code.parentOf(Queue->getInit()));
  const auto Body = statementsOf(While->getBody());
  if (!Declaration || !Declaration->isSingleDecl() || Body.size() < 2 ||
      receiverOf(Body[1], {"pop", "pop_front"}) != Queue)
    return std::nullopt;
  const Expr *Front = frontCopiedBy(Body[0], Queue);
  const bool OnlyAdds =
      llvm::all_of(Code.entity(Queue).Mentions, [&](const Expr *Mention) {
        const MemberExpr *Method = methodAt(Mention, Code);
        return Method && (Code.encloses(Body[0], Mention) ||
                          Code.encloses(Body[1], Mention) ||
                          leavesElementsAlone(*Method, Code));
      });
  return Front && OnlyAdds ? std::optional(Worklist{Queue, Front})
                           : std::nullopt;
}

bool Worklist::expose(Patch &Text, const Program &Code) const {
  if (containerName(Queue->getType()) == "deque")
    return true;
  const ASTContext &AST = Queue->getASTContext();
  const auto Replace = [&](SourceRange Old, std::string New) {
    if (Old.getBegin().isMacroID() || Old.getEnd().isMacroID())
      return false;
    Text.replace(*regionOf(Old, AST), std::move(New));
    return true;
  };
  // Other builds may have more uses of it.
  const auto Scope = regionOf(Code.functionOf(Front)->getSourceRange(), AST);
  return Scope &&
         !Scope->Buffer.slice(Scope->Where.Begin, Scope->Where.End)
              .contains('#') &&
         Replace(*templateNameOf(*Queue), "std::deque") &&
         llvm::all_of(Code.entity(Queue).Mentions, [&](const Expr *Mention) {
           const MemberExpr *Method = methodAt(Mention, Code);
           const std::string Name = Method->getMemberNameInfo().getAsString();
           return Name == "pop" ? Replace(Method->getMemberLoc(), "pop_front")
                  : Name == "push" || Name == "emplace"
                      ? Replace(Method->getMemberLoc(), Name + "_back")
                      : true;
         });
}

} // namespace tma::latency
