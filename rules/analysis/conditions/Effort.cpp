#include "rules/analysis/conditions/Effort.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/conditions/Library.h"
#include "rules/analysis/effects/Builtins.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/Attr.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/Builtins.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::conditions {
namespace {

constexpr double CallCycles = 14;
constexpr double DivisionCycles = 8;
constexpr double UsualTrips = 8;
constexpr size_t MaxDepth = 6;

/// Whether a library's code for this type runs none of the user's.
bool isPlain(QualType Type) {
  Type = Type->isPointerType() ? Type->getPointeeType() : Type;
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class)
    return !Type->isEnumeralType() && !Type->isFunctionType();
  const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(Class);
  return Instance &&
         Class->getASTContext().getSourceManager().isInSystemHeader(
             Class->getLocation()) &&
         llvm::all_of(Instance->getTemplateArgs().asArray(),
                      [](const TemplateArgument &Each) {
                        return Each.getKind() == TemplateArgument::Integral ||
                               (Each.getKind() == TemplateArgument::Type &&
                                isPlain(Each.getAsType()));
                      });
}

bool isIterator(QualType Type) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  return Class && Class->getName() == "__normal_iterator";
}

/// Nothing unless the call is known to have no effect.
std::optional<double> cyclesOf(const LibraryCall &Call, bool IsMacro) {
  if (Call.testsCharacter())
    return Call.is({"isdigit"}) ? 1 : IsMacro ? CheapCycles : CallCycles / 2;
  if (Call.is({"expect", "tolower", "toupper", "sv"}))
    return 1;
  if (Call.is({"strcmp", "strncmp", "memcmp", "strcasecmp", "strncasecmp",
               "strlen", "strnlen", "strchr", "strrchr", "memchr", "strspn",
               "strcspn", "strpbrk", "strstr"}))
    return CallCycles;
  if (Call.Arguments.empty())
    return std::nullopt;
  QualType Object = Call.Arguments.front()->IgnoreImpCasts()->getType();
  Object = Object->isPointerType() ? Object->getPointeeType() : Object;
  const bool IsSimple =
      isIterator(Object) ||
      llvm::is_contained({"vector", "array", "deque", "span", "basic_string",
                          "basic_string_view", "optional", "unique_ptr",
                          "shared_ptr"},
                         analysis::containerName(Object));
  if (IsSimple &&
      Call.is({"size", "length", "empty", "data", "c_str", "[]", "front",
               "back", "*", "->", "get", "to", "has_value", "begin", "end"}))
    return 1;
  if (isIterator(Object) && Call.is({"==", "!="}))
    return 1;
  if (!llvm::all_of(Call.Arguments,
                    [](const Expr *E) { return isPlain(E->getType()); }))
    return std::nullopt;
  if (Call.is({"min", "max", "abs", "size", "empty", "end", "isnan"}))
    return 1;
  // With a position, compare() may throw.
  if (Call.is({"compare"}) && Call.Arguments.size() > 2)
    return std::nullopt;
  if (Call.is({"==", "!=", "<", ">", "<=", ">=", "<=>", "compare",
               "starts_with", "ends_with"}))
    return analysis::containerName(Object) == "basic_string_view" ? 3
                                                                  : CallCycles;
  if (Call.is({"find", "rfind", "count", "contains", "find_first_of"}))
    return 2 * CallCycles;
  return std::nullopt;
}

bool mayBeOutput(const ParmVarDecl *Parameter) {
  const QualType Target = Parameter->getType()->getPointeeType();
  return !Target.isNull() && !Target.isConstQualified();
}

class Surveyor {
public:
  explicit Surveyor(const FunctionDecl &Function)
      : Function(Function), AST(Function.getASTContext()) {}

  Effort Found;

  void walk(const Stmt *S) {
    if (!S || isa<UnaryExprOrTypeTraitExpr, ConstantExpr>(S))
      return;
    const llvm::SaveAndRestore InLoop(
        Weight, analysis::bodyOf(S) ? Weight * UsualTrips : Weight);
    const llvm::SaveAndRestore InText(Current, Callees.empty() ? S : Current);
    const auto *E = dyn_cast<Expr>(S);
    if (E &&
        (E->getType().isVolatileQualified() || E->getType()->isAtomicType()))
      return effect("reads what may change at any time");
    if (const auto Known = E ? LibraryCall::of(E) : std::nullopt)
      return library(*E, *Known);
    if (const Expr *Target = analysis::assignmentTarget(S))
      change(Target);
    else if (const auto *Call = dyn_cast<CallExpr>(S))
      call(*Call);
    else if (const auto *Made = dyn_cast<CXXConstructExpr>(S))
      construct(*Made);
    else if (const auto *Declared = dyn_cast<DeclStmt>(S))
      llvm::for_each(Declared->decls(), [&](const Decl *D) { declare(*D); });
    else if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(S))
      walk(Default->getExpr());
    else if (const auto *Binary = dyn_cast<BinaryOperator>(S))
      spend(Binary->isMultiplicativeOp() && Binary->getOpcode() != BO_Mul
                ? DivisionCycles
            : Binary->isLogicalOp() ? 0
                                    : 0.5);
    else if (!isHarmless(*S))
      effect("does what is not understood");
    for (const Stmt *Child : S->children())
      walk(Child);
  }

private:
  bool isHarmless(const Stmt &S) const {
    if (const auto *Bound = dyn_cast<CXXBindTemporaryExpr>(&S))
      return isString(Bound->getType());
    if (const auto *Named = dyn_cast<DeclRefExpr>(&S)) {
      const auto *Var = dyn_cast<VarDecl>(Named->getDecl());
      // The first use of one may run its constructor.
      return !Var || Var->getTLSKind() != VarDecl::TLS_Dynamic;
    }
    if (isa<CastExpr>(S))
      return !isa<CXXDynamicCastExpr>(S) || cast<Expr>(S).isPRValue();
    return isa<IntegerLiteral, CharacterLiteral, FloatingLiteral, StringLiteral,
               CXXBoolLiteralExpr, CXXNullPtrLiteralExpr, GNUNullExpr,
               ParenExpr, UnaryOperator, ConditionalOperator, MemberExpr,
               ArraySubscriptExpr, CXXThisExpr, ExprWithCleanups,
               MaterializeTemporaryExpr, SubstNonTypeTemplateParmExpr,
               CXXRewrittenBinaryOperator, InitListExpr, CompoundStmt, IfStmt,
               ForStmt, WhileStmt, DoStmt, CXXForRangeStmt, SwitchStmt,
               SwitchCase, ReturnStmt, BreakStmt, ContinueStmt, NullStmt,
               AttributedStmt>(S);
  }

  void spend(double Cycles) { Found.Cycles += Weight * Cycles; }

  void effect(const llvm::Twine &What, bool IsMeant = true) {
    Found.IsEffectMeant |= IsMeant;
    if (!Found.Effect)
      Found.Effect =
          noteAt(Current->getSourceRange(), ("this test " + What).str(), AST);
  }

  void change(const Expr *Target) {
    spend(0.5);
    const Expr *Whole = Target->IgnoreParenImpCasts();
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Whole);
        Element &&
        Element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType())
      return change(Element->getBase());
    const VarDecl *Var = analysis::variableOf(Whole);
    if (!Var || Callees.empty() || Var->getDeclContext() != Callees.back() ||
        !Var->hasLocalStorage() || Var->getType()->isReferenceType())
      effect(Callees.empty() ? "changes a variable"
                             : "calls '" + Callees.back()->getNameAsString() +
                                   "', which writes to memory");
  }

  void declare(const Decl &D) {
    const auto *Var = dyn_cast<VarDecl>(&D);
    if (Var && (Var->hasAttr<CleanupAttr>() ||
                (Var->needsDestruction(AST) && !isString(Var->getType())) ||
                (Var->isStaticLocal() && AST.getLangOpts().CPlusPlus &&
                 !Var->hasConstantInitialization())))
      effect("makes an object whose life has effects");
  }

  void construct(const CXXConstructExpr &Made) {
    // Whether a copy of a string is made shows only if memory runs out.
    const bool IsOfString =
        isString(Made.getType()) && Made.getNumArgs() > 0 &&
        !Made.getConstructor()->isMoveConstructor() &&
        (Made.getNumArgs() == 1 || isa<CXXDefaultArgExpr>(Made.getArg(1)) ||
         (!isOwningString(Made.getType()) &&
          Made.getArg(0)->getType()->isPointerType()));
    if (!IsOfString && !Made.getConstructor()->isTrivial() &&
        !(isString(Made.getType()) && Made.getNumArgs() == 0))
      effect("runs a constructor");
    spend(isOwningString(Made.getType()) && Made.getNumArgs() ? CallCycles : 0);
  }

  void library(const Expr &E, const LibraryCall &Call) {
    const auto *Made = dyn_cast<CallExpr>(&E);
    const unsigned Builtin = Made ? Made->getBuiltinCallee() : 0;
    if (const std::optional<double> Cycles = cyclesOf(Call, !Made))
      spend(*Cycles);
    else if (Call.is({"++"}) && isIterator(Call.Arguments[0]->getType()))
      change(Call.Arguments[0]);
    else if (analysis::onlyComputes(*Made->getDirectCallee(), Function))
      spend(Builtin && AST.BuiltinInfo.isConst(Builtin) ? 1 : CallCycles);
    else
      effect("calls '" + Made->getDirectCallee()->getNameAsString() +
             "', which may have effects");
    llvm::for_each(Call.Arguments, [&](const Expr *Each) { walk(Each); });
  }

  void call(const CallExpr &Call) {
    const FunctionDecl *Named = Call.getDirectCallee();
    const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Named);
    const FunctionDecl *Body = definitionCalledBy(Call);
    if (!Body || Callees.size() == MaxDepth) {
      spend(2 * CallCycles);
      if (!Named)
        effect("makes an indirect call");
      else if (Body || (Method && Method->isVirtual()) ||
               !(Named->hasAttr<PureAttr>() || Named->hasAttr<ConstAttr>()))
        effect("calls '" + Named->getNameAsString() +
                   "', whose code is not known here",
               llvm::any_of(Named->parameters(), mayBeOutput));
    } else if (!llvm::is_contained(Callees, Body) && !Found.Effect) {
      Callees.push_back(Body);
      llvm::for_each(Body->parameters(), [&](const Decl *D) { declare(*D); });
      walk(Body->getBody());
      Callees.pop_back();
    } else {
      spend(2 * CallCycles);
    }
  }

  const FunctionDecl &Function;
  const ASTContext &AST;
  std::vector<const FunctionDecl *> Callees;
  /// The innermost part of the condition's own text that is being looked at.
  const Stmt *Current = nullptr;
  double Weight = 1;
};

} // namespace

const FunctionDecl *definitionCalledBy(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  const FunctionDecl *Body = nullptr;
  if (!Callee || (Method && Method->isVirtual()) || !Callee->hasBody(Body) ||
      !Body->getBody() || Body->isWeak() || Body->isVariadic() ||
      Body->isMultiVersion())
    return nullptr;
  return Body;
}

Effort effortOf(const Expr &Condition, const FunctionDecl &Function) {
  Surveyor Survey(Function);
  Survey.walk(&Condition);
  Survey.Found.Cycles += 0.5;
  return Survey.Found;
}

} // namespace tma::conditions
