#include "rules/analysis/copies/cures/Hoist.h"

#include "rules/analysis/arrays/values/Changes.h"
#include "rules/analysis/columns/Text.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::copies {
namespace {

/// The outermost loop that one variable can serve: threads need one each.
const Stmt *hostOf(const Stmt *S, const arrays::Program &Code,
                   llvm::function_ref<bool(const Stmt *)> Fits) {
  const Stmt *Host = nullptr;
  for (; S && !isa<OMPExecutableDirective>(S); S = Code.parentOf(S))
    if (analysis::bodyOf(S)) {
      if (isa_and_nonnull<OMPExecutableDirective>(Code.parentOf(S)) || !Fits(S))
        break;
      // A `case` further down would jump past the declaration.
      if (!isa_and_nonnull<SwitchStmt>(Code.parentOf(Code.parentOf(S))) &&
          !isa<SwitchCase>(Code.parentOf(S)))
        Host = S;
    }
  return Host;
}

std::optional<std::string> typeOf(Cure &C, const VarDecl &Var) {
  const ASTContext &AST = Var.getASTContext();
  const bool IsDeduced =
      Var.getTypeSourceInfo()->getType()->getContainedDeducedType();
  if (IsDeduced && arrays::functionOf(Var)->isTemplateInstantiation()) {
    C.refuse(nullptr, "its type is deduced, and has no name outside the loop");
    return std::nullopt;
  }
  if (IsDeduced) {
    PrintingPolicy Policy = AST.getPrintingPolicy();
    Policy.SuppressUnwrittenScope = true;
    C.NeedsPlan = true;
    return Var.getType().getCanonicalType().getUnqualifiedType().getAsString(
               Policy) +
           (Var.getType()->isPointerType() ? "" : " ");
  }
  const auto Head = C.regionOf({Var.getBeginLoc(), Var.getLocation()}, AST);
  if (!Head)
    return std::nullopt;
  llvm::StringRef Text = Head->text().drop_back(Var.getName().size());
  if (Var.getType().isConstQualified() &&
      (Var.getType()->isPointerType() || !Text.consume_front("const "))) {
    C.refuse(nullptr, "to be reused, " + quoted(Var) + " could not be const");
    return std::nullopt;
  }
  return Text.str();
}

bool declaresPartOf(llvm::StringRef Type, const Stmt *Loop) {
  bool Declares = Type.contains("decltype");
  analysis::forEachStmt(Loop, [&](const Stmt *S) {
    if (const auto *Declaration = dyn_cast<DeclStmt>(S))
      for (const Decl *D : Declaration->decls())
        Declares |=
            isa<UsingDirectiveDecl>(D) ||
            (isa<NamedDecl>(D) &&
             analysis::columns::countWord(Type, spelled(*cast<NamedDecl>(D))));
  });
  return Declares;
}

} // namespace

const VarDecl *soleLocalOf(const Stmt &S, const arrays::Program &Code) {
  const auto *Declaration = dyn_cast<DeclStmt>(&S);
  const auto *Var = Declaration && Declaration->isSingleDecl()
                        ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
                        : nullptr;
  return Var && Var->hasLocalStorage() && Var->hasInit() && !Var->hasAttrs() &&
                 isa_and_nonnull<CompoundStmt>(Code.parentOf(&S))
             ? Var
             : nullptr;
}

std::optional<Hoisted> hoist(Cure &C, const VarDecl &Var,
                             llvm::function_ref<bool(const Stmt *)> Fits) {
  const ASTContext &AST = Var.getASTContext();
  const Stmt *Own = C.Facts.statementOf(&Var);
  const FunctionDecl &Function = *C.Code.functionOf(Own);
  const std::optional<std::string> Type = typeOf(C, Var);
  const auto All = C.regionOf(Function.getSourceRange(), AST);
  const auto Scope =
      C.regionOf({Own->getBeginLoc(), C.Code.parentOf(Own)->getEndLoc()}, AST);
  if (!Type || !All || !Scope)
    return std::nullopt;
  Hoisted Out{hostOf(Own, C.Code,
                     [&](const Stmt *Loop) {
                       return !declaresPartOf(*Type, Loop) && Fits(Loop);
                     }),
              *Type, spelled(Var)};
  if (!Out.Host || arrays::hasLabel(Function.getBody(), C.Code)) {
    C.refuse(Own, Out.Host ? "a goto could jump past it outside the loop"
                           : "it cannot leave the loop, which threads share or "
                             "which declares its type");
    return std::nullopt;
  }
  C.claim(Var);
  C.Made.Title = "reuse " + quoted(Var) + " in each iteration";

  analysis::SourceText Style = arrays::styleAround(Out.Host, C.Code);
  const bool IsConst = Var.getType().isConstQualified();
  const auto IsNamesake = [&](analysis::Span Word) {
    const llvm::StringRef Before = All->Buffer.take_front(Word.Begin);
    return Style[Word] == Var.getName() && !Before.ends_with(".") &&
           !Before.ends_with("->") &&
           (Word.Begin < Scope->Where.Begin || Word.Begin >= Scope->Where.End);
  };
  if (!IsConst && llvm::none_of(Style.identifiersIn(All->Where), IsNamesake))
    return Out;

  // Each of several namesakes gets its own name, whichever are hoisted.
  C.Code.forEach(Function.getBody(), [&](const Stmt *S) {
    const VarDecl *Other = soleLocalOf(*S, C.Code);
    if (Other && Other->getName() == Var.getName() &&
        !AST.getSourceManager().isBeforeInTranslationUnit(Var.getLocation(),
                                                          Other->getLocation()))
      Out.Name = Style.freshName(spelled(Var) + "_buffer", All->Where);
  });
  for (const Expr *Mention : C.Facts.mentionsOf(&Var))
    if (const auto Old = IsConst ? std::nullopt : C.regionOf(Mention))
      C.Text.replace(*Old, Out.Name);
  C.NeedsPlan = true;
  return Out;
}

bool replaceDeclaration(Cure &C, const VarDecl &Var, const std::string &New) {
  const Stmt *Own = C.Facts.statementOf(&Var);
  const auto Old = C.Text.statement(Own);
  if (!Old)
    return C.Text.blockInMacro(Own);
  C.Text.replace(
      *Old, arrays::styleAround(Own, C.Code).placed(New, Old->Where.Begin));
  return true;
}

} // namespace tma::copies
