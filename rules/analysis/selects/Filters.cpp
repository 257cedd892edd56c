// The new function tests a batch of elements, notes where the chosen ones are,
// and then copies those. It loads and stores just what the library does, only
// in another order. So it is right if the test cannot tell what has been
// copied.
#include "rules/analysis/selects/Filters.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/latency/memory/Storage.h"
#include "rules/analysis/rewrite/SourceText.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

constexpr auto CopyIf = R"(#ifndef {1}
#define {1}
// std::copy_if, with no branch on the outcome of the test.
template <typename In, typename Out, typename Test>
Out {0}(In first, In last, Out out, Test keeps) {{
  while (first != last) {{
    const int batch = last - first < 256 ? static_cast<int>(last - first) : 256;
    int kept[256], found = 0;
    for (int at = 0; at < batch; ++at) {{
      kept[found] = at;
      found += static_cast<bool>(keeps(first[at]));
    }
    for (int at = 0; at < found; ++at, ++out)
      *out = first[kept[at]];
    first += batch;
  }
  return out;
}
#endif)";

constexpr auto RemoveIf = R"(

#ifndef {1}
#define {1}
template <typename In, typename Test>
In {0}(In first, In last, Test removes) {{
  while (first != last && !removes(*first))
    ++first;
  if (first == last)
    return last;
  const auto stays = [&](decltype(*first) each) {{ return !removes(each); };
  return {2}(first + 1, last, first, stays);
}
#endif)";

/// The function that the argument stands for, if that is certain.
const FunctionDecl *testOf(const Expr *Argument) {
  if (const CXXRecordDecl *Class = Argument->getType()->getAsCXXRecordDecl()) {
    const CXXMethodDecl *Operator = Class->getLambdaCallOperator();
    const FunctionTemplateDecl *Generic =
        Operator ? Operator->getDescribedFunctionTemplate() : nullptr;
    if (!Generic)
      return Operator;
    return llvm::hasSingleElement(Generic->specializations())
               ? *Generic->spec_begin()
               : nullptr;
  }
  const auto *Name = dyn_cast<DeclRefExpr>(Argument->IgnoreParenImpCasts());
  const auto *Function =
      Name ? dyn_cast<FunctionDecl>(Name->getDecl()) : nullptr;
  return Function && !Function->isWeak() ? Function->getDefinition() : nullptr;
}

/// A part of the test that has an effect, or may read what the filter writes.
/// With \p Appends that is no number which was there before.
const Stmt *obstacleIn(const FunctionDecl &Test, bool Appends) {
  const auto IsApart = [&](const ValueDecl &Named) {
    const QualType Type = Named.getType().getNonReferenceType();
    const auto *Var = dyn_cast<VarDecl>(&Named);
    if (!Var || Var->getDeclContext() == &Test)
      return isa<VarDecl, EnumConstantDecl>(Named) &&
             (!Var || Var->hasLocalStorage());
    const auto *Closure = dyn_cast<CXXRecordDecl>(Test.getParent());
    const bool IsCopy =
        Closure && llvm::any_of(Closure->captures(), [&](const auto &Each) {
          return Each.getCaptureKind() == LCK_ByCopy &&
                 Each.getCapturedVar() == Var;
        });
    return (Type->isArithmeticType() || Type->isEnumeralType()) &&
           (Appends || IsCopy || Named.getType().isConstQualified());
  };
  const auto IsHarmless = [&](const Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    if (E && (E->getType().isVolatileQualified() || assignmentTarget(E) ||
              E->getType()->isAtomicType()))
      return false;
    if (const auto *Name = dyn_cast<DeclRefExpr>(S))
      return IsApart(*Name->getDecl());
    if (const auto *Member = dyn_cast<MemberExpr>(S))
      return isa<FieldDecl>(Member->getMemberDecl()) &&
             !Member->getMemberDecl()->getType()->isReferenceType() &&
             (!Member->isArrow() ||
              (Appends && Member->getType()->isArithmeticType() &&
               isa<CXXThisExpr>(Member->getBase()->IgnoreParenImpCasts())));
    if (const auto *Unary = dyn_cast<UnaryOperator>(S))
      return Unary->isArithmeticOp();
    return isa<CompoundStmt, ReturnStmt, IfStmt, DeclStmt, ParenExpr, CastExpr,
               ConstantExpr, BinaryOperator, ConditionalOperator, CXXThisExpr,
               IntegerLiteral, FloatingLiteral, CharacterLiteral,
               CXXBoolLiteralExpr, CXXNullPtrLiteralExpr>(S) &&
           !(E && isa<BinaryOperator>(E) &&
             cast<BinaryOperator>(E)->isPtrMemOp());
  };
  const Stmt *Found = nullptr;
  forEachStmt(Test.getBody(), [&](const Stmt *S) {
    Found = Found || IsHarmless(S) ? Found : S;
  });
  return Found;
}

} // namespace

bool isFilter(const Stmt &S) {
  const auto *Call = dyn_cast<CallExpr>(&S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !Callee->isInStdNamespace() || !Callee->getIdentifier())
    return false;
  // With one more argument, the first is an execution policy.
  return (Callee->getName() == "copy_if" && Call->getNumArgs() == 4) ||
         (Callee->getName() == "remove_if" && Call->getNumArgs() == 3);
}

Flattened flattenFilter(const CallExpr &Filter, const FunctionDecl &Caller) {
  const ASTContext &AST = Caller.getASTContext();
  const auto Refuse = [&](const Stmt *At, llvm::StringRef Why) {
    return Flattened{.Obstacle = noteAt(At->getSourceRange(), Why.str(), AST)};
  };
  const bool Removes = Filter.getNumArgs() == 3;
  const QualType In = Filter.getArg(0)->getType();
  const QualType Out = Filter.getArg(Removes ? 0 : 2)->getType();
  const auto IsPlain = [&](QualType Iterator) {
    const QualType Element = latency::pointeeOf(Iterator);
    return (Iterator->isPointerType() ||
            latency::isContiguousIterator(Iterator)) &&
           Element.isTriviallyCopyableType(AST) &&
           !Element.isVolatileQualified();
  };
  const auto HoldsAlike = [&](QualType Range) {
    return ASTContext::hasSameUnqualifiedType(latency::pointeeOf(Range),
                                              latency::pointeeOf(In));
  };
  const auto *Inserter =
      containerName(Out) == "back_insert_iterator"
          ? cast<ClassTemplateSpecializationDecl>(Out->getAsCXXRecordDecl())
          : nullptr;
  const QualType Target =
      Inserter ? Inserter->getTemplateArgs()[0].getAsType() : Out;
  if (!IsPlain(In) ||
      !(Inserter ? containerName(Target) == "vector" : IsPlain(Out)) ||
      !HoldsAlike(Target))
    return Refuse(&Filter, "only plain elements, from an array or a vector to "
                           "another, can be filtered in batches");

  const Expr *Predicate = Filter.getArg(Filter.getNumArgs() - 1);
  const FunctionDecl *Test = testOf(Predicate);
  if (!Test || !Test->getBody() || Test->getNumParams() != 1 ||
      !Test->getReturnType()->isScalarType() ||
      !(Test->getParamDecl(0)->getType()->isScalarType() ||
        ASTContext::hasSameUnqualifiedType(
            Test->getParamDecl(0)->getType().getNonReferenceType(),
            latency::pointeeOf(In))))
    return Refuse(Predicate, "what this test does is not known");
  if (const Stmt *Obstacle = obstacleIn(*Test, Inserter != nullptr))
    return Refuse(Obstacle, "the test would run ahead of the copying, and this "
                            "might tell the difference");

  const auto *Name =
      dyn_cast<DeclRefExpr>(Filter.getCallee()->IgnoreImpCasts());
  if (!Name || Name->hasExplicitTemplateArgs() ||
      Name->getBeginLoc().isMacroID() || Name->getEndLoc().isMacroID() ||
      !AST.getLangOpts().CPlusPlus11 ||
      cast<FunctionDecl>(Caller.getNonClosureContext())->isConstexprSpecified())
    return Refuse(&Filter, "this call cannot be given another name");

  SourceText Text(AST, Name->getBeginLoc());
  const Span Callee = *Text.spanOf(Name->getSourceRange());
  const std::string Copy = Text.freshName("copy_if_branchless", Callee),
                    Remove = Text.freshName("remove_if_branchless", Callee);
  std::string Helpers =
      llvm::formatv(CopyIf, Copy, llvm::StringRef(Copy).upper());
  if (Removes)
    Helpers +=
        llvm::formatv(RemoveIf, Remove, llvm::StringRef(Remove).upper(), Copy);
  return {
      .Fixes = {{.Title = "test a batch without a branch, then copy what "
                          "passed",
                 .Justification = "the test has no effects, and reads "
                                  "nothing that is written",
                 .Edits = {Text.insertAfterIncludes(Helpers, Callee.Begin),
                           Text.replace(Callee, Removes ? Remove : Copy)}}}};
}

} // namespace tma::selects
