#include "rules/analysis/latency/ahead/Companions.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTLambda.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace clang;
using namespace tma::arrays;

namespace tma::latency {
namespace {

/// The function as it is written, which for an instantiation is its template.
const FunctionDecl &writtenAs(const FunctionDecl &Function) {
  const FunctionDecl *Pattern = Function.getTemplateInstantiationPattern();
  return *(Pattern ? Pattern : &Function);
}

std::string textOf(SourceRange Range, const ASTContext &AST) {
  return regionOf(Range, AST).value_or(Region{}).text().str();
}

/// The `template <...>` lines of a declaration.
std::string templateHeadsOf(const FunctionDecl &Function) {
  llvm::SmallVector<const TemplateParameterList *> Lists;
  for (unsigned Each = 0; Each < Function.getNumTemplateParameterLists();
       ++Each)
    Lists.push_back(Function.getTemplateParameterList(Each));
  if (const FunctionTemplateDecl *Template =
          Function.getDescribedFunctionTemplate())
    Lists.push_back(Template->getTemplateParameters());
  std::string Text;
  for (const TemplateParameterList *List : Lists)
    if (List->getTemplateLoc().isValid())
      Text += textOf(List->getSourceRange(), Function.getASTContext()) + "\n";
  return Text;
}

/// Where a declaration ends, with its semicolon and the comment on its line.
std::optional<Region> endOf(const FunctionDecl &Function) {
  const std::optional<Region> Last =
      regionOf(Function.getEndLoc(), Function.getASTContext());
  if (!Last || Function.getEndLoc().isMacroID() ||
      Function.getLocation().isMacroID())
    return std::nullopt;
  StringRef Rest = Last->Buffer.substr(Last->Where.End);
  if (!Function.doesThisDeclarationHaveABody() && !Rest.consume_front(";"))
    return std::nullopt;
  Rest.consume_front(";");
  const unsigned End =
      analysis::SourceText(Function.getASTContext(), Function.getEndLoc())
          .commentAfter(Last->Buffer.size() - Rest.size())
          .End;
  return Last->with({End, End});
}

/// The declaration that callers see, if that is not the definition.
const FunctionDecl *prototypeOf(const FunctionDecl &Definition) {
  const FunctionDecl *First = writtenAs(Definition).getFirstDecl();
  return First->doesThisDeclarationHaveABody() ? nullptr : First;
}

/// The variable and the statement that declare a lambda, if another beside it
/// can see the same.
std::pair<const VarDecl *, const Stmt *> homeOf(const FunctionDecl &Lambda,
                                                const Program &Code) {
  const CXXRecordDecl &Closure = *cast<CXXMethodDecl>(Lambda).getParent();
  const Stmt *S = Code.entity(&Lambda).Mentions.empty()
                      ? nullptr
                      : Code.entity(&Lambda).Mentions.front();
  while (isa_and_nonnull<Expr>(S) && !isa<CallExpr>(S))
    S = Code.parentOf(S);
  const auto *Whole = dyn_cast_or_null<DeclStmt>(S);
  const auto *Var = Whole && Whole->isSingleDecl()
                        ? dyn_cast<VarDecl>(Whole->getSingleDecl())
                        : nullptr;
  if (!Var || !Var->hasLocalStorage() || Closure.isGenericLambda() ||
      S->getEndLoc().isMacroID() || !isa<CompoundStmt>(Code.parentOf(S)) ||
      llvm::any_of(Closure.captures(), [](const LambdaCapture &Each) {
        return Each.getCaptureKind() != LCK_This &&
               (Each.getCaptureKind() != LCK_ByRef ||
                Each.getCapturedVar()->isInitCapture());
      }))
    return {};
  return {Var, S};
}

std::string nameFor(const NamedDecl &Callee) {
  if (!Callee.getIdentifier())
    return "prefetch";
  const StringRef Name = Callee.getName();
  if (llvm::isUpper(Name.front()))
    return "Prefetch" + Name.str();
  if (Name.contains('_') || Name.lower() == Name)
    return "prefetch_" + Name.ltrim('_').str();
  return "prefetch" + Name.take_front().upper() + Name.drop_front().str();
}

} // namespace

StringRef obstacleToCompanion(const Expr *Call, const FunctionDecl &Callee,
                              const Program &Code) {
  const FunctionDecl &Written = writtenAs(Callee);
  const FunctionDecl *Prototype = prototypeOf(Callee);
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  const Expr *Name = cast<CallExpr>(Call)->getCallee()->IgnoreParenImpCasts();
  const auto *Plain = dyn_cast<DeclRefExpr>(Name);
  const auto *Member = dyn_cast<MemberExpr>(Name);
  if (isLambdaCallOperator(&Callee))
    return homeOf(Callee, Code).first &&
                   homeOf(Callee, Code).first ==
                       analysis::variableOf(arrays::Call::of(Call)->Object)
               ? ""
               : "the address is computed within this lambda, which copies "
                 "what it captures or is not a local variable";
  if (!endOf(Written) ||
      (Prototype && (!endOf(*Prototype) || Prototype->isLocalExternDecl())) ||
      Name->getEndLoc().isMacroID())
    return "a macro hides this function's name or its end";
  // The companion's declaration must reach the caller along with the callee's.
  const FunctionDecl &Known = writtenAs(*arrays::Call::of(Call)->Callee);
  const bool IsSeen =
      textKeyOf(Known.getFirstDecl()->getLocation(), Known.getASTContext()) ==
      textKeyOf(Written.getFirstDecl()->getLocation(), Written.getASTContext());
  const bool IsOdd =
      !IsSeen ||
      llvm::any_of(Written.redecls(),
                   [](const Decl *D) { return D->getFriendObjectKind(); }) ||
      Callee.getTemplateSpecializationKind() == TSK_ExplicitSpecialization ||
      (Plain && Plain->hasExplicitTemplateArgs()) ||
      (Member && Member->hasExplicitTemplateArgs()) ||
      (Plain && isa<UsingShadowDecl>(Plain->getFoundDecl())) ||
      (Member && isa<UsingShadowDecl>(Member->getFoundDecl().getDecl())) ||
      (Method ? Method->getRefQualifier() != RQ_None ||
                    Method->isExplicitObjectMemberFunction() ||
                    isa<CXXConversionDecl>(Method)
              : !Callee.getIdentifier() || !Callee.hasPrototype()) ||
      llvm::any_of(Written.parameters(),
                   [](const ParmVarDecl *P) {
                     return P->isParameterPack() ||
                            P->getBeginLoc().isMacroID() ||
                            P->getType()->isVariablyModifiedType();
                   }) ||
      (Member && !Callee.getIdentifier());
  return IsOdd ? "the address is computed within this function, which is "
                 "declared in a way that a second one cannot copy"
               : "";
}

std::string qualifierOf(const Expr *Call, const FunctionDecl &Callee,
                        const Program &Code) {
  const auto *Name = cast<DeclRefExpr>(
      cast<CallExpr>(Call)->getCallee()->IgnoreParenImpCasts());
  if (Name->hasQualifier())
    return textOf(Name->getQualifierLoc().getSourceRange(),
                  Code.contextOf(Call));
  // It may have been found through an argument that the companion lacks.
  std::string Text;
  for (const DeclContext *Scope = Name->getDecl()->getDeclContext();
       Scope->isNamespace() && !Scope->Encloses(Code.functionOf(Call));
       Scope = Scope->getParent())
    if (const StringRef Own = cast<NamespaceDecl>(Scope)->getName();
        !Own.empty())
      Text.insert(0, Own.str() + "::");
  return Callee.isCXXClassMember() ? "" : Text;
}

bool isNeededToDeduce(const ParmVarDecl &Parameter) {
  const auto &Function = *cast<FunctionDecl>(Parameter.getDeclContext());
  const FunctionDecl &Written = writtenAs(Function);
  const unsigned Index = Parameter.getFunctionScopeIndex();
  return Function.getPrimaryTemplate() && Index < Written.getNumParams() &&
         Written.getParamDecl(Index)->getType()->isDependentType();
}

std::string Companions::add(const FunctionDecl &Callee,
                            llvm::ArrayRef<const ParmVarDecl *> Parameters,
                            const std::string &Body) {
  const FunctionDecl &Written = writtenAs(Callee);
  const ASTContext &AST = Callee.getASTContext();
  std::vector<std::string> List;
  std::string Unused;
  for (const ParmVarDecl *Each : Parameters) {
    const ParmVarDecl &Own =
        *Written.getParamDecl(Each->getFunctionScopeIndex());
    const SourceLocation End =
        Own.hasDefaultArg() && !Own.hasInheritedDefaultArg() ? Own.getLocation()
                                                             : Own.getEndLoc();
    List.push_back(textOf({Own.getBeginLoc(), End}, AST));
    const std::string Name = Own.getNameAsString();
    if (!Name.empty() &&
        !llvm::Regex("(^|[^[:alnum:]_.])" + Name + "([^[:alnum:]_]|$)")
             .match(Body))
      Unused += "(void)" + Name + ";\n";
  }
  const auto *Method = dyn_cast<CXXMethodDecl>(&Written);
  const std::string Tail =
      "(" +
      (List.empty() && !AST.getLangOpts().CPlusPlus ? "void"
                                                    : llvm::join(List, ", ")) +
      (Method && Method->isConst() ? ") const" : ")");
  const auto [Entry, IsNew] = Names.try_emplace({&Written, Tail + Body});
  std::string &Name = Entry->second;
  if (!IsNew)
    return Name;
  const auto [Closure, Home] = isLambdaCallOperator(&Callee)
                                   ? homeOf(Callee, All.Code)
                                   : std::pair<const VarDecl *, const Stmt *>();
  for (unsigned Suffix = 1; Name.empty(); ++Suffix)
    if (const std::string Wanted =
            nameFor(Closure ? *Closure
                            : static_cast<const NamedDecl &>(Callee)) +
            (Suffix > 1 ? llvm::utostr(Suffix) : "");
        !All.hasIdentifier(Wanted) &&
        !llvm::is_contained(llvm::make_second_range(Names), Wanted))
      Name = Wanted;

  // GCC takes a function that only prefetches to do nothing, and drops calls of
  // it. So it is inlined first, or else given an effect.
  const analysis::SourceText Style = styleAround(Callee.getBody(), All.Code);
  if (Closure) {
    const Region Whole = *Text.statement(Home);
    const std::string Head = "const auto " + Name + " = [&](" +
                             llvm::join(List, ", ") +
                             ") __attribute__((always_inline))";
    Text.replace(
        Whole.with(Style.commentAfter(Whole.Where.End)).end(),
        Style.placed("\n" + Style.block(Head, Body) + ";", Whole.Where.Begin));
    return Name;
  }
  const FunctionDecl *Prototype = prototypeOf(Callee);
  const auto Write = [&](const FunctionDecl &After, StringRef Specifiers,
                         const std::string &Contents) {
    const Region At = *endOf(After);
    const std::string Head =
        Specifiers.str() + "void " +
        (After.getQualifier()
             ? textOf(After.getQualifierLoc().getSourceRange(), AST)
             : "") +
        Name + Tail;
    const std::string New =
        templateHeadsOf(After) +
        (Contents.empty() ? Head + ";" : Style.block(Head, Contents));
    const analysis::SourceText Here(AST, After.getLocation());
    Text.replace(At,
                 Here.placed((Contents.empty() ? "\n" : "\n\n") + New,
                             regionOf(After.getLocation(), AST)->Where.Begin));
  };
  const bool IsStatic =
      Method ? Method->isStatic()
             : Written.getFirstDecl()->getStorageClass() == SC_Static;
  if (!Prototype) {
    Write(Written,
          std::string("__attribute__((always_inline)) ") +
              (IsStatic || !AST.getLangOpts().CPlusPlus ? "static " : "") +
              (Method ? "" : "inline "),
          Unused + Body);
    return Name;
  }
  const std::string Inline =
      Written.isInlineSpecified() && (IsStatic || AST.getLangOpts().CPlusPlus)
          ? "inline "
          : "";
  Write(*Prototype, (IsStatic ? "static " : "") + (Method ? "" : Inline), "");
  Write(Written, (IsStatic && !Method ? "static " : "") + Inline,
        Unused + Body + "\n__asm__ volatile(\"\"); " +
            analysis::SourceText(AST, Written.getLocation())
                .comment("Or GCC drops the call."));
  return Name;
}

} // namespace tma::latency
