#include "rules/analysis/selects/Changes.h"

#include "rules/analysis/layout/Calls.h"

#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

constexpr unsigned MaxCallDepth = 6;

bool failsOnly(const Stmt *S) {
  const auto *Call = dyn_cast<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  return isa<CXXThrowExpr>(S) || (Callee && Callee->isNoReturn());
}

/// Whether all that it does can be told without its body.
bool isUnderstood(const CallExpr &Call) {
  const FunctionDecl &Callee = *Call.getDirectCallee();
  const Builtin::Context &Builtins = Callee.getASTContext().BuiltinInfo;
  const unsigned Id = Callee.getBuiltinID();
  return isLibraryQuery(Call) || updateOf(&Call) || swapOf(&Call) ||
         appendedTo(&Call) || Callee.hasAttr<ConstAttr>() ||
         (Id && (Builtins.isConst(Id) || Builtins.isPure(Id) ||
                 Builtins.isConstWithoutExceptions(Id)));
}

bool walk(const Stmt *S, llvm::function_ref<void(const Stmt *)> Visit,
          unsigned Depth);

bool walkBody(const FunctionDecl &Callee,
              llvm::function_ref<void(const Stmt *)> Visit, unsigned Depth) {
  const FunctionDecl *Definition = nullptr;
  if (Depth == MaxCallDepth || !Callee.hasBody(Definition) ||
      Definition->isWeak() || !Definition->getBody())
    return false;
  const auto *Constructor = dyn_cast<CXXConstructorDecl>(Definition);
  return walk(Definition->getBody(), Visit, Depth + 1) &&
         (!Constructor ||
          llvm::all_of(Constructor->inits(), [&](const auto *Each) {
            return walk(Each->getInit(), Visit, Depth + 1);
          }));
}

bool isKnown(const Stmt *S, llvm::function_ref<void(const Stmt *)> Visit,
             unsigned Depth) {
  if (const auto *E = dyn_cast<Expr>(S); E && !E->getType().isNull())
    if (E->getType().isVolatileQualified() || E->getType()->isAtomicType())
      return false;
  if (const auto *Call = dyn_cast<CallExpr>(S)) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
    return Callee && !(Method && Method->isVirtual()) &&
           (isUnderstood(*Call) || walkBody(*Callee, Visit, Depth));
  }
  if (const auto *Made = dyn_cast<CXXConstructExpr>(S))
    return Made->getConstructor()->isTrivial() ||
           walkBody(*Made->getConstructor(), Visit, Depth);
  if (const auto *Declaration = dyn_cast<DeclStmt>(S))
    return llvm::none_of(Declaration->decls(), [](const Decl *D) {
      const auto *Var = dyn_cast<VarDecl>(D);
      return Var && (Var->needsDestruction(Var->getASTContext()) ||
                     Var->hasAttr<CleanupAttr>());
    });
  return !isa<AsmStmt, AtomicExpr, CXXNewExpr, CXXDeleteExpr, VAArgExpr,
              CXXBindTemporaryExpr, OMPExecutableDirective,
              CoroutineSuspendExpr>(S);
}

bool walk(const Stmt *S, llvm::function_ref<void(const Stmt *)> Visit,
          unsigned Depth) {
  Visit(S);
  if (failsOnly(S))
    return true;
  bool Known = isKnown(S, Visit, Depth);
  // Once a callee is not known, no more of it matters.
  for (const Stmt *Operand : operandsOf(S))
    if (Known || Depth == 0)
      Known &= walk(Operand, Visit, Depth);
  return Known;
}

bool isInUnion(const Expr *E) {
  for (; E; E = wholeOf(E))
    if (const auto *Member = dyn_cast<MemberExpr>(bare(E)))
      if (const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl()))
        if (Field->getParent()->isUnion())
          return true;
  return false;
}

} // namespace

void Changes::add(const Changes &More) {
  Assigned.insert_range(More.Assigned);
  llvm::append_range(Stored, More.Stored);
  IsOpaque |= More.IsOpaque;
  MayFail |= More.MayFail;
}

bool forEachRun(const Stmt *S, llvm::function_ref<void(const Stmt *)> Visit) {
  return walk(S, Visit, 0);
}

Surroundings::Surroundings(const FunctionDecl &Function, const Stmt &Here,
                           bool StrictAliasing)
    : Function(Function), AST(Function.getASTContext()),
      Parents(Function.getBody()), StrictAliasing(StrictAliasing),
      Outermost(&Here) {
  forEachStmt(Function.getBody(),
              [&](const Stmt *S) { HasGoto |= isa<LabelStmt>(S); });
  while (const Stmt *Loop = loopAround(Outermost))
    Outermost = Loop;
  if (HasGoto || !bodyOf(Outermost))
    Outermost = Function.getBody();
}

const Stmt *Surroundings::loopAround(const Stmt *S) const {
  do
    S = parentOf(S);
  while (S && !bodyOf(S));
  return S;
}

bool Surroundings::contains(const Stmt *Outer, const Stmt *S) const {
  while (S && S != Outer)
    S = parentOf(S);
  return S;
}

bool Surroundings::allUses(const VarDecl *Var,
                           llvm::function_ref<bool(const Expr *)> Test) const {
  const SourceManager &SM = AST.getSourceManager();
  const DeclContext *Scope = Var->getDeclContext();
  while (isa<CapturedDecl>(Scope))
    Scope = Scope->getParent();
  return Var->hasLocalStorage() && Scope == &Function &&
         !Var->getType()->isReferenceType() && !Var->hasAttr<CleanupAttr>() &&
         !isa<DecompositionDecl>(Var) &&
         llvm::all_of(usesIn(Function.getBody()), [&](const DeclRefExpr *Use) {
           return variableOf(Use) != Var || Use->isNonOdrUse() ||
                  SM.isBeforeInTranslationUnit(
                      SM.getExpansionRange(Outermost->getEndLoc()).getEnd(),
                      SM.getExpansionLoc(Use->getLocation())) ||
                  (!Use->refersToEnclosingVariableOrCapture() && Test(Use));
         });
}

bool Surroundings::leaksAddress(const Expr *Use) const {
  const Stmt *Parent = parentOf(Use);
  const auto *Outer = dyn_cast_or_null<Expr>(Parent);
  if (!Outer)
    return !Parent || isa<DeclStmt, AsmStmt>(Parent) ||
           (isa<ReturnStmt>(Parent) && Use->isGLValue());
  if (const auto *Cast = dyn_cast<CastExpr>(Outer)) {
    if (Cast->getCastKind() == CK_LValueToRValue ||
        Cast->getCastKind() == CK_ToVoid)
      return false;
    if (Cast->getCastKind() != CK_ArrayToPointerDecay)
      return Cast->getCastKind() != CK_NoOp || leaksAddress(Outer);
    const auto *Part = dyn_cast_or_null<ArraySubscriptExpr>(parentOf(Cast));
    return !Part || leaksAddress(Part);
  }
  if (const auto *Copy = dyn_cast<CXXConstructExpr>(Outer))
    return !Copy->getConstructor()->isTrivial();
  if (const auto *Call = dyn_cast<CallExpr>(Outer); Call && !updateOf(Call)) {
    if (swapOf(Call) || (appendedTo(Call) && objectOf(*Call) != Use))
      return false;
    if (selectionOf(*Call) || wholeOf(Call))
      return leaksAddress(Call);
    if (isIterator(Use->getType()) && isLibraryQuery(*Call))
      return false;
    // A function that changes nothing can pass it on only as its result.
    bool Stores = false;
    return !Call->getType()->isArithmeticType() || Call->isGLValue() ||
           !forEachRun(Call,
                       [&](const Stmt *S) {
                         Stores |= updateOf(S) || swapOf(S) || appendedTo(S);
                       }) ||
           Stores;
  }
  if (const auto *Member = dyn_cast<MemberExpr>(Outer))
    return isInUnion(Member) || leaksAddress(Member);
  if (updateOf(Outer) ||
      isa<ParenExpr, FullExpr, ConditionalOperator, BinaryOperator>(Outer))
    return Outer->isGLValue() && leaksAddress(Outer);
  return true;
}

bool Surroundings::isPrivate(const VarDecl *Var) const {
  if (!Var)
    return false;
  if (!KnownPrivate.contains(Var))
    KnownPrivate[Var] =
        allUses(Var, [&](const Expr *Use) { return !leaksAddress(Use); });
  return KnownPrivate[Var];
}

bool Surroundings::hasPrivateElements(const Expr *Container) const {
  const VarDecl *Var = variableOf(Container);
  const auto *Made =
      Var ? dyn_cast_or_null<CXXConstructExpr>(Var->getInit()) : nullptr;
  return Made && Made->getNumArgs() == 0 && allUses(Var, [&](const Expr *Use) {
           const Stmt *User = parentOf(Use);
           while (isa_and_nonnull<MemberExpr, ImplicitCastExpr>(User))
             User = parentOf(User);
           const auto *Call = dyn_cast_or_null<CallExpr>(User);
           return Call && objectOf(*Call) && bare(objectOf(*Call)) == Use &&
                  (appendedTo(Call) ||
                   llvm::is_contained({"reserve", "clear", "size", "empty"},
                                      nameOf(*Call)));
         });
}

Changes Surroundings::storeTo(const Expr *Target) const {
  Changes Made;
  if (const VarDecl *Var = rootOf(Target))
    Made.Assigned.insert(Var);
  if (!isPrivate(Target))
    Made.Stored.push_back(isInUnion(Target) ? AST.CharTy : Target->getType());
  return Made;
}

Changes Surroundings::changesOf(const Stmt *S) const {
  Changes Made;
  llvm::SmallPtrSet<const Decl *, 8> OfCallees;
  const auto Store = [&](const Expr *Target) {
    const VarDecl *Var = rootOf(Target);
    if (!Var || !OfCallees.contains(Var) || Var->getType()->isReferenceType())
      Made.add(storeTo(Target));
  };
  const bool IsKnown = forEachRun(S, [&](const Stmt *Each) {
    Made.MayFail |= failsOnly(Each);
    const auto *Call = dyn_cast<CallExpr>(Each);
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    if (Callee && Callee->hasBody(Callee) && Callee != &Function) {
      OfCallees.insert_range(Callee->parameters());
      for (const Decl *D : Callee->decls())
        if (isa<VarDecl>(D) && cast<VarDecl>(D)->hasLocalStorage())
          OfCallees.insert(D);
    }
    if (const std::optional<Update> Change = updateOf(Each))
      Store(Change->Target);
    else if (const auto Objects = swapOf(Each))
      llvm::for_each(*Objects, Store);
    else if (const Expr *Container = appendedTo(Each))
      Made.Stored.push_back(Container->getType()->isPointerType()
                                ? Container->getType()->getPointeeType()
                                : Container->getType());
  });
  Made.IsOpaque = !IsKnown;
  return Made;
}

bool Surroundings::mayAlias(QualType A, QualType B) const {
  const auto IsWild = [](QualType Type) {
    return !Type->isScalarType() || Type->isCharType() ||
           Type->isStdByteType() || Type->isAnyComplexType() ||
           (Type->getAs<TypedefType>() &&
            Type->getAs<TypedefType>()->getDecl()->hasAttr<MayAliasAttr>());
  };
  return !StrictAliasing || IsWild(A) || IsWild(B) ||
         (AST.getTypeSize(A) == AST.getTypeSize(B) &&
          A->isPointerType() == B->isPointerType() &&
          A->isRealFloatingType() == B->isRealFloatingType());
}

bool Surroundings::affects(const Changes &Made, const Expr *E,
                           bool AddressOnly) const {
  if (Made.empty())
    return false;
  llvm::SmallPtrSet<const Expr *, 4> Named;
  for (const Expr *Part = AddressOnly ? E : nullptr; Part; Part = wholeOf(Part))
    Named.insert(bare(Part));
  bool Affected = false;
  const bool IsKnown = forEachRun(E, [&](const Stmt *S) {
    const auto *Read = dyn_cast<Expr>(S);
    // A library function may read whatever its pointers lead to.
    if (const auto *Call = dyn_cast<CallExpr>(S))
      Affected |= Call->getDirectCallee() &&
                  Call->getDirectCallee()->hasAttr<PureAttr>() &&
                  (Made.IsOpaque || !Made.Stored.empty());
    if (!Read || !Read->isGLValue() || Named.contains(bare(Read)) ||
        Read->getType()->isFunctionType())
      return;
    const VarDecl *Var = variableOf(Read);
    Affected |= Var && Made.Assigned.contains(Var) &&
                !Var->getType()->isReferenceType();
    if (isPrivate(Read) || (Var && Var->getType().isConstQualified()))
      return;
    // Only a store to all of a container changes what it keeps to itself.
    const QualType Type = Read->getType();
    Affected |=
        Made.IsOpaque || llvm::any_of(Made.Stored, [&](QualType Stored) {
          return Type->isScalarType() ? mayAlias(Stored, Type)
                 : isPlain(Type, AST) ? !Stored->isScalarType()
                                      : !isPlain(Stored, AST);
        });
  });
  return Affected || !IsKnown;
}

} // namespace tma::selects
