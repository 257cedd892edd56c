// int score(std::string word);   ->  int score(const std::string &word);
// Tags tags() const;             ->  const Tags &tags() const;
//
// Each call is checked with what it passes, so the proof holds for the program
// as it is. Calls that the library makes may pass anything.
#include "rules/analysis/copies/cures/References.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;

namespace tma::copies {
namespace {

using Functions = llvm::SetVector<const FunctionDecl *>;

bool isVirtual(const FunctionDecl &Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
  return Method && Method->isVirtual();
}

/// The declarations that must change together, in all instantiations.
Functions kinOf(Cure &C, const FunctionDecl &Function) {
  Functions Kin;
  for (const FunctionDecl *Member : C.Facts.familyOf(Function))
    for (const arrays::Entity *Twin : C.Code.twinsOf(C.Code.entity(Member)))
      for (const ValueDecl *Each : Twin->Declarations)
        if (const auto *Other = dyn_cast<FunctionDecl>(Each);
            Other && spelled(*Other) == spelled(Function))
          Kin.insert(Other);
  C.NeedsPlan = true;
  return Kin;
}

bool mayChangeSignature(Cure &C, const FunctionDecl &Function) {
  const SourceManager &SM = Function.getASTContext().getSourceManager();
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&Function))
    for (const CXXMethodDecl *Base : Method->overridden_methods())
      if (SM.isInSystemHeader(Base->getLocation()))
        return C.Text.block(Function, "this overrides a library's function");
  if (Function.isExternC() && Function.getASTContext().getLangOpts().CPlusPlus)
    return C.Text.block(Function, "this function has C linkage");
  if (decaysToPointer(Function))
    return C.Text.block(Function,
                        "this lambda becomes a pointer to a function, "
                        "whose type would have to change too");
  if (Function.getTemplateSpecializationKind() == TSK_ExplicitSpecialization)
    return C.Text.block(Function, "this specialises a template");
  C.Changed.insert(&C.Code.entity(&Function));
  return true;
}

/// An algorithm takes a function of any type, and only calls it.
bool goesToAlgorithm(const Expr *Mention, const arrays::Program &Code) {
  const Stmt *Parent = Code.parentOf(Mention);
  while (isa_and_nonnull<ImplicitCastExpr, UnaryOperator, ParenExpr>(Parent))
    Parent = Code.parentOf(Parent);
  return Parent && isAlgorithmCall(*Parent) &&
         !cast<CallExpr>(Parent)->getDirectCallee()->isExternC();
}

/// An overload that takes a reference there could become the better match.
const NamedDecl *rivalOf(const FunctionDecl &Function, unsigned Index) {
  const ASTContext &AST = Function.getASTContext();
  for (const NamedDecl *Each :
       Function.getDeclContext()->getRedeclContext()->lookup(
           Function.getDeclName())) {
    const FunctionDecl *Other = Each->getUnderlyingDecl()->getAsFunction();
    if (!Other || Index >= Other->getNumParams() ||
        Other->getCanonicalDecl()->getLocation() ==
            Function.getCanonicalDecl()->getLocation())
      continue;
    const QualType Takes =
        Other->getParamDecl(Index)->getType().getNonPackExpansionType();
    if (Takes->isReferenceType() &&
        (Takes->getPointeeType()->isTemplateTypeParmType() ||
         AST.hasSameUnqualifiedType(Takes->getPointeeType(),
                                    Function.getParamDecl(Index)->getType())) &&
        (Takes->isDependentType() ||
         Other->getNumParams() == Function.getNumParams()) &&
        !(Takes->isLValueReferenceType() &&
          Takes->getPointeeType().isConstQualified()))
      return Each;
  }
  return nullptr;
}

/// Sets \p TakesConst if only a reference to const can bind to the argument.
bool isSafeCall(Cure &C, const Expr *At, const ParmVarDecl &Parameter,
                bool &TakesConst) {
  const Call Made = *Call::of(At);
  const unsigned Index = Parameter.getFunctionScopeIndex();
  if (Index >= Made.Arguments.size())
    return true;
  const Expr *Argument = Made.Arguments[Index];
  const Expr *From = originalOf(Argument);
  const QualType Given = Argument->IgnoreImpCasts()->getType();
  if (Given->isArrayType() || Given->isFunctionType())
    return C.refuse(At,
                    "a reference would change the type that is deduced here");
  const auto *Makes = dyn_cast<CXXConstructExpr>(arrays::bare(Argument));
  if (Makes && Makes->getConstructor()->isCopyOrMoveConstructor() &&
      arrays::bare(Makes->getArg(0))->isGLValue()) {
    From = Makes->getArg(0);
    const std::optional<Call> Move = Call::of(arrays::bare(From));
    if (Makes->getConstructor()->isMoveConstructor() &&
        !(Move && Move->is({"move"}) &&
          usedLastBy(Move->Arguments.front(), C.Facts)))
      return C.refuse(At, "this call empties its argument, which a reference "
                          "would not");
  }
  TakesConst |= !From || !arrays::bare(From)->isLValue() ||
                arrays::bare(From)->getType().isConstQualified() ||
                isa<MaterializeTemporaryExpr>(From);
  if (!From)
    return true;
  for (const DeclRefExpr *Each : analysis::usesIn(From))
    C.restOn(*analysis::variableOf(Each));
  return staysSame(C, C.Facts.placeOf(From), C.Facts.effectsOf(At, Argument),
                   quoted(Parameter));
}

bool lendParameter(Cure &C, const FunctionDecl &Function, unsigned Index,
                   const Stmt *At) {
  const ParmVarDecl *Named = Function.getParamDecl(Index);
  if (!isLendable(C, Named->getType(), At))
    return false;
  const Functions Kin = kinOf(C, Function);
  const Stmt *NonConst = nullptr;
  bool TakesConst = false;
  for (const FunctionDecl *Each : Kin) {
    const ParmVarDecl &Parameter = *Each->getParamDecl(Index);
    const arrays::Entity &Whole = C.Code.entity(Each);
    if (!mayChangeSignature(C, *Each))
      return false;
    if (Each->isDependentContext())
      continue;
    if (const NamedDecl *Rival = rivalOf(*Each, Index))
      return C.Text.block(*Rival, "this overload could then be the one called");
    if (!Whole.Definition && !Each->isPureVirtual() &&
        !Each->isTemplateInstantiation())
      return C.Text.block(*Each, "the code of this function is not known");
    if (!Each->doesThisDeclarationHaveABody() && !Each->isPureVirtual())
      continue;

    for (const Expr *Mention : Whole.Mentions)
      if (!isa<LambdaExpr>(Mention) && !goesToAlgorithm(Mention, C.Code))
        return C.refuse(Mention, "this takes the address of " + quoted(*Each) +
                                     ", whose type would change");
    if (Each->doesThisDeclarationHaveABody()) {
      Named = Named->getIdentifier() ? Named : &Parameter;
      if (!isLendable(C, Parameter.getType(), At) || !isOnlyRead(C, Parameter))
        return false;
      NonConst = NonConst ? NonConst : C.Facts.usesOf(Parameter).NonConst;
      const bool IsCalledUnseen =
          !isVirtual(*Each) &&
          (Whole.HasUnseenCallers ||
           !llvm::all_of(Whole.Mentions, llvm::IsaPred<LambdaExpr>));
      TakesConst |= IsCalledUnseen;
      if (IsCalledUnseen &&
          !staysSame(C, {.RootType = Parameter.getType().getUnqualifiedType()},
                     C.Facts.effectsOf(*Each), quoted(Parameter)))
        return false;
    }
    for (const Expr *Made : Whole.Calls)
      if (!C.Code.isPattern(Made) &&
          !isSafeCall(C, Made, Parameter, TakesConst))
        return false;
  }
  if (NonConst && TakesConst)
    return C.refuse(NonConst, "this does not take a const " + quoted(*Named));
  for (const FunctionDecl *Each : Kin)
    if (!addReference(C, *Each->getParamDecl(Index), !NonConst))
      return false;
  C.Made.Title =
      "pass " + quoted(*Named) + " to " + quoted(Function) + " by reference";
  C.Made.Justification = "no call changes the parameter or its argument";
  return true;
}

/// Whether the caller would do the same with a reference to \p Original.
bool isSafeUse(Cure &C, const Expr *Result, const Place &Original,
               const std::string &Name) {
  const Expr *E = Result;
  while (!C.Code.initializedBy(E) &&
         isa_and_nonnull<FullExpr, CXXBindTemporaryExpr, ParenExpr,
                         MaterializeTemporaryExpr, ImplicitCastExpr>(
             C.Code.parentOf(E)))
    E = cast<Expr>(C.Code.parentOf(E));
  if (const auto *Elided =
          dyn_cast_or_null<CXXConstructExpr>(C.Code.parentOf(E));
      Elided && Elided->isElidable())
    return isSafeUse(C, Elided, Original, Name);
  const Stmt *Parent = C.Code.parentOf(E);
  const arrays::Entity *Target =
      Call::of(Parent) ? nullptr : C.Code.initializedBy(E);
  const auto *Var = Target ? dyn_cast<VarDecl>(&Target->decl()) : nullptr;
  if (Target && E->isPRValue()) {
    const auto *Outer = dyn_cast<FunctionDecl>(&Target->decl());
    const QualType Declared = Outer ? Outer->getDeclaredReturnType()
                              : Var && Var->getTypeSourceInfo()
                                  ? Var->getTypeSourceInfo()->getType()
                                  : Target->decl().getType();
    const AutoType *Deduced = Declared->getContainedAutoType();
    if (Deduced && Deduced->isDecltypeAuto())
      return C.refuse(Result, "decltype(auto) would become a reference here");
    // It stays a copy unless it can be a reference too.
    Cure Trial(C.Facts, *Result);
    if (Var && Var->isLocalVarDecl() && Var->hasLocalStorage() &&
        C.Facts.statementOf(Var) && lendVariable(Trial, *Var, Original, Result))
      lendVariable(C, *Var, Original, Result);
    return true;
  }
  // Another fix may make a reference of the parameter that it goes to.
  if (const std::optional<Call> Takes = Call::of(Parent);
      Takes && E != Takes->Object &&
      (E->isPRValue() || (E->isXValue() && Survey::isModelled(*Takes))))
    return staysSame(C, Original,
                     C.Facts.effectsOf(statementAround(Result, C.Code), Result),
                     Name);

  const Uses Done = C.Facts.usesOf(*Result);
  if (!isOnlyRead(C, Done, Name))
    return false;
  if (Done.NonConst)
    return C.refuse(Done.NonConst, "this does not take a const result");
  // A temporary that is bound to a reference lives as long as that.
  const Stmt *Scope = statementAround(Result, C.Code);
  const auto *Loop = dyn_cast_or_null<CXXForRangeStmt>(C.Code.parentOf(Scope));
  const bool IsRange = Loop && Loop->getRangeInit() == Scope;
  if ((IsRange || (isa<DeclStmt>(Scope) && Done.Alias)) &&
      mayBeInTemporary(Original, Result))
    return C.refuse(Result,
                    "the result would outlive the object that it is in");
  if (IsRange || (isa<DeclStmt>(Scope) && Done.Alias))
    Scope = C.Code.parentOf(Scope);
  for (const DeclRefExpr *Each : analysis::usesIn(Result))
    C.restOn(*analysis::variableOf(Each));
  return staysSame(C, Original, C.Facts.effectsOf(Scope, Result), Name);
}

bool lendResult(Cure &C, const FunctionDecl &Getter, const Stmt *Return) {
  if (!isLendable(C, Getter.getReturnType(), Return))
    return false;
  const std::string Name = "the result of " + quoted(Getter);
  for (const FunctionDecl *Each : kinOf(C, Getter)) {
    const arrays::Entity &Whole = C.Code.entity(Each);
    if (isVirtual(*Each) || Whole.HasUnseenCallers || !Whole.Mentions.empty())
      return C.Text.block(*Each, "not all calls of " + quoted(Getter) +
                                     " can be seen");
    if (isNamedInType(*Each, *Each->getTranslationUnitDecl(), C.Code))
      return C.Text.block(*Each, "decltype is taken of " + Name);
    if (!mayChangeSignature(C, *Each) || !addReference(C, *Each))
      return false;
    if (Each->isDependentContext() || !Each->doesThisDeclarationHaveABody())
      continue;
    const Effects Done = C.Facts.effectsOf(*Each);
    if (!Done.Writes.empty())
      return C.refuse(Done.Writes.front().At,
                      "this may take a lock or change something, so the copy "
                      "may be meant as a snapshot");
    const Expr *From = originalOf(
        cast<ReturnStmt>(cast<CompoundStmt>(Each->getBody())->body_back())
            ->getRetValue());
    if (!From || !Each->getASTContext().hasSameUnqualifiedType(
                     From->getType(), Each->getReturnType()))
      return C.refuse(Return,
                      "the result is of another type than its original");
    for (const Expr *Made : Whole.Calls)
      if (!C.Code.isPattern(Made) &&
          !isSafeUse(
              C, Made,
              C.Facts.atCall(C.Facts.placeOf(From), *Each, *Call::of(Made)),
              Name))
        return false;
  }
  C.Made.Title = "return a reference from " + quoted(Getter);
  C.Made.Justification =
      "no caller changes the result, or the original while it uses the result";
  return true;
}

} // namespace

void spotCopiedArguments(const Stmt &S, Survey &Facts,
                         std::vector<Waste> &Found) {
  const std::optional<Call> Made = Call::of(&S);
  if (!Made || !Made->Callee)
    return;
  const bool IsDirect = !Survey::isModelled(*Made);
  for (const FunctionDecl *Callee :
       IsDirect ? std::vector{Made->Callee} : Facts.callbacksOf(*Made))
    for (const auto [Index, Parameter] :
         llvm::enumerate(Callee->parameters())) {
      const unsigned Kinds =
          Parameter->getType()->isReferenceType()
              ? 0
              : costOfCopying(Parameter->getType(), Callee->getASTContext());
      if (Kinds == 0 || (IsDirect && (Index >= Made->Arguments.size() ||
                                      !originalOf(Made->Arguments[Index]))))
        continue;
      Found.push_back(
          {&S,
           isLambdaCallOperator(Callee)
               ? static_cast<const NamedDecl *>(Parameter)
               : Callee,
           "each call of " + quoted(*Callee) + " copies " +
               (IsDirect ? quoted(Made->Arguments[Index], Facts.Code)
                         : "an argument to " + quoted(*Parameter)),
           {{statementAround(&S, Facts.Code)->getSourceRange(), Kinds}},
           [Callee, Index, &S](Cure &C) {
             return lendParameter(C, *Callee, Index, &S);
           }});
    }
}

void spotCopiedResult(const Stmt &S, Survey &Facts, std::vector<Waste> &Found) {
  const auto *Return = dyn_cast<ReturnStmt>(&S);
  const FunctionDecl *Getter = Facts.Code.functionOf(&S);
  const Expr *From = Return ? originalOf(Return->getRetValue()) : nullptr;
  if (!From || Facts.Code.parentOf(&S) != Getter->getBody() ||
      Getter->getReturnType()->isReferenceType() ||
      statementAfter(&S, Facts.Code) || !isa<CompoundStmt>(Getter->getBody()) ||
      isLambdaCallOperator(Getter) || isa<CXXConversionDecl>(Getter))
    return;
  size_t Returns = 0;
  Facts.Code.forEach(Getter->getBody(), [&](const Stmt *Each) {
    Returns += isa<ReturnStmt>(Each);
  });
  const Place Original = Facts.placeOf(From);
  const bool IsKept =
      Original.Root == Place::Variable
          ? !Original.local()
          : Original.Root == Place::Parameter && Original.Holder == Getter;
  if (Returns == 1 && IsKept)
    Found.push_back(
        {&S,
         Getter,
         quoted(*Getter) + " returns a copy of " + quoted(From, Facts.Code),
         {{S.getSourceRange(),
           costOfCopying(Getter->getReturnType(), Getter->getASTContext())}},
         [Getter, &S](Cure &C) { return lendResult(C, *Getter, &S); }});
}

} // namespace tma::copies
