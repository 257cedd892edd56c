#include "rules/analysis/sharing/Flows.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/sharing/Spot.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

constexpr size_t MaxOrigins = 64;
constexpr size_t MaxDepth = 12;

bool holdsAddress(QualType Type) {
  return Type->isReferenceType() ||
         (Type->isPointerType() && !Type->isFunctionPointerType());
}

/// Whether a library function uses just the one object that it is pointed to.
bool takesOneObject(llvm::StringRef Name) {
  return llvm::any_of(
             std::array{"pthread_", "__sync_", "atomic_", "omp_", "mtx_",
                        "sem_"},
             [&](const char *Prefix) { return Name.starts_with(Prefix); }) ||
         llvm::is_contained({"rand_r", "free"}, Name);
}

/// Whether a library function may hold on to an argument, or to its storage.
bool mayKeep(const FunctionDecl &Callee, const Expr &Argument) {
  const llvm::StringRef Name = Callee.getIdentifier() ? Callee.getName() : "";
  if (llvm::is_contained({"move", "swap", "exchange", "forward", "tie", "bind",
                          "addressof", "pthread_setspecific"},
                         Name) ||
      Name.starts_with("make_") ||
      standardName(Argument.getType()) == "reference_wrapper")
    return true;
  if (Argument.getType()->isPointerType())
    return isa<CXXMethodDecl>(Callee);
  const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Callee);
  return Name.starts_with("emplace") ||
         (Constructor && !Constructor->isCopyConstructor() &&
          (!Argument.getType()->isArithmeticType() ||
           Constructor->getParent()->getName().contains("ref")));
}

} // namespace

class Flows::Gatherer {
public:
  Gatherer(Flows &All, const ASTContext &AST)
      : All(All), Routes(All.Routes), AST(AST) {}

  void declaration(const Decl &D) {
    const auto *Function = dyn_cast<FunctionDecl>(&D);
    Routes.Within =
        Function
            ? Function
            : dyn_cast_or_null<FunctionDecl>(D.getParentFunctionOrMethod());
    if (Function && Function->doesThisDeclarationHaveABody())
      definition(*Function);
    for (const Binding &Each : bindingsOf(D))
      bind(Each);
  }

  void statement(const Spot &At) {
    Routes.Within = At.Function;
    const Stmt *S = At.Node;
    for (const Binding &Each : bindingsOf(At))
      bind(Each);
    if (const std::optional<Invocation> Call = invocationAt(*S))
      invocation(*Call, *S);
    if (const auto *Range = dyn_cast<CXXForRangeStmt>(S))
      element(*Range);
    if (const auto *List = dyn_cast<InitListExpr>(S))
      for (const Expr *Value : List->inits())
        if (Value && Value->getType()->isPointerType() &&
            !Bound.contains(bare(Value)))
          escape(Escape::Kept, *Value, *Value);
    if (const auto *E = dyn_cast<Expr>(S)) {
      pointerUse(*E);
      functionUse(*E, At);
    }
    if (const ValueDecl *Named = namedBy(S))
      if (Named->getType()->isPointerType() && !isPlainUse(At))
        forget(*Named, *S);
  }

private:
  Note noteOn(const Stmt &S) const {
    return noteAt(S.getSourceRange(), "", AST);
  }

  void add(std::string Holder, Route From, const Stmt &S) {
    std::vector<Source> &Known = All.Sources[std::move(Holder)];
    if (llvm::none_of(Known,
                      [&](const Source &Old) { return Old.From == From; }))
      Known.push_back({std::move(From), noteOn(S)});
  }

  void forget(const NamedDecl &Holder, const Stmt &S) {
    add(Routes.keyFor(Holder), {}, S);
  }

  void bind(const Binding &Made) {
    const QualType Type = Made.type();
    // A vector that is returned takes its storage along.
    if (isa<FunctionDecl>(Made.Holder) && Type->isRecordType())
      for (const DeclRefExpr *Use : usesIn(Made.Value))
        if (Use->getType()->isRecordType())
          escape(Escape::Kept, *Use, *Made.Value);
    if (!holdsAddress(Type))
      return;
    Bound.insert(bare(Made.Value));
    add(Routes.keyFor(*Made.Holder),
        Type->isReferenceType() ? Routes.locate(Made.Value, AST)
                                : Routes.follow(Made.Value, AST),
        *Made.Value);
  }

  void escape(Escape::EscapeKind Kind, const Expr &Value, const Stmt &Use) {
    const QualType Type = bare(&Value)->getType();
    const bool IsPointer = Type->isPointerType() || Type->isArrayType();
    Route What =
        IsPointer ? Routes.follow(&Value, AST) : Routes.locate(&Value, AST);
    if (What.Root == Route::Nowhere ||
        (What.Root == Route::Unknown && What.Legs.empty()))
      return;
    All.Escapes.push_back({Kind, std::move(What), noteOn(Use), IsPointer});
  }

  void definition(const FunctionDecl &Function) {
    All.Defined.insert(keyOf(Function));
    const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
    if (!Method || !Function.getBody())
      return;
    if (Method->isVirtual() ||
        (Method->getParent()->isLambda() && Method->isTemplateInstantiation()))
      forgetParameters(Function, *Function.getBody());
    if (isa<CXXConstructorDecl>(Function))
      add(Routes.keyOfThis(Function), {}, *Function.getBody());
  }

  void forgetParameters(const FunctionDecl &Function, const Stmt &S) {
    for (const ParmVarDecl *Parameter : Function.parameters())
      if (holdsAddress(Parameter->getType()))
        forget(*Parameter, S);
    if (const auto *Method = dyn_cast<CXXMethodDecl>(&Function))
      if (!Method->getParent()->isLambda())
        add(Routes.keyOfThis(Function), {}, S);
  }

  void element(const CXXForRangeStmt &Range) {
    const VarDecl &Var = *Range.getLoopVariable();
    if (!holdsAddress(Var.getType()))
      return;
    const QualType Type = Range.getRangeInit()->getType();
    const llvm::StringRef Name = standardName(Type);
    const Route Whole = Routes.locate(Range.getRangeInit(), AST);
    const bool IsKnown =
        Var.getType()->isReferenceType() &&
        (Type->isArrayType() || Name == "array" || Name == "vector");
    add(Routes.keyFor(Var),
        IsKnown ? Whole.then({Name == "vector" ? Leg::Owned : Leg::Element,
                              Leg::Steady, Whole.holder()})
                : Route{},
        Range);
  }

  void invocation(const Invocation &Call, const Stmt &S) {
    if (!Call.isFollowed()) {
      for (const Expr *Argument : Call.Arguments)
        if (Argument)
          handOver(Call, *Argument, S);
      return;
    }
    if (Call.Entry)
      Started.insert(Call.Entry);
    const auto *Method = dyn_cast<CXXMethodDecl>(Call.Callee);
    if (!Method || Method->getParent()->isLambda() ||
        !(Call.Object || Call.Entry))
      return;
    add(Routes.keyOfThis(*Method),
        !Call.Object ? Route{}
        : bare(Call.Object)->getType()->isPointerType()
            ? Routes.follow(Call.Object, AST)
            : Routes.locate(Call.Object, AST),
        S);
  }

  /// To code that is not followed.
  void handOver(const Invocation &Call, const Expr &Argument, const Stmt &S) {
    const llvm::StringRef Name = calleeName(&S);
    if (Name == "ref" || Name == "cref")
      return Bound.contains(bare(&Argument))
                 ? void()
                 : escape(Escape::Kept, Argument, S);
    const bool IsPointer = Argument.getType()->isPointerType();
    if (!IsPointer && !Argument.IgnoreImplicit()->isGLValue())
      return;
    if (!Call.Callee || !isFromLibrary(*Call.Callee) ||
        mayKeep(*Call.Callee, Argument))
      escape(Escape::Kept, Argument, S);
    else if (IsPointer && !takesOneObject(Name))
      escape(Escape::Stepped, Argument, S);
  }

  void pointerUse(const Expr &E) {
    if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(&E))
      return escape(Escape::Stepped, *Subscript->getBase(), E);
    if (const auto *Cast = dyn_cast<ExplicitCastExpr>(&E))
      if (bare(Cast) == Cast && Cast->getCastKind() != CK_ToVoid &&
          (Cast->isGLValue() || Cast->getSubExpr()->getType()->isPointerType()))
        return escape(Escape::Kept, *Cast->getSubExpr(), E);
    if (const auto *Choice = dyn_cast<ConditionalOperator>(&E))
      if (E.getType()->isPointerType())
        for (const Expr *Arm : {Choice->getLHS(), Choice->getRHS()})
          escape(Escape::Kept, *Arm, E);
    const auto *Binary = dyn_cast<BinaryOperator>(&E);
    if (Binary && Binary->isAdditiveOp())
      for (const Expr *Operand : {Binary->getLHS(), Binary->getRHS()})
        if (Operand->getType()->isPointerType())
          escape(Escape::Stepped, *Operand, E);
    const Expr *Target = assignmentTarget(&E);
    if (!Target || !Target->getType()->isPointerType())
      return;
    if (!Binary || Binary->isCompoundAssignmentOp())
      return escape(Escape::Stepped, *Target, E);
    if (!Bound.contains(bare(Binary->getRHS())))
      escape(Escape::Kept, *Binary->getRHS(), E);
  }

  /// A function that is passed on may be called with anything.
  void functionUse(const Expr &E, const Spot &At) {
    const FunctionDecl *Used =
        isa<DeclRefExpr, LambdaExpr>(E) ? functionOf(E) : nullptr;
    if (!Used || isFromLibrary(*Used) || At.isCapture() ||
        Started.contains(&E) || llvm::any_of(At.Around, [&](const Stmt *Outer) {
          return Started.contains(Outer) && functionOf(*cast<Expr>(Outer));
        }))
      return;
    const Stmt *User = At.wrapped().parent().Node;
    const auto *Call = dyn_cast_or_null<CallExpr>(User);
    const bool IsCalled =
        Call && (Call->getCallee() == At.wrapped().Node ||
                 (Call->getDirectCallee() == Used && isa<CXXMethodDecl>(Used)));
    const bool IsNamed = isa<LambdaExpr>(E) && isa_and_nonnull<DeclStmt>(User);
    if (!IsCalled && !IsNamed)
      forgetParameters(*Used, E);
  }

  /// Whether a pointer is only read or assigned here, by its name.
  bool isPlainUse(const Spot &At) const {
    const Spot Outer = At.wrapped();
    const auto *Value = cast<Expr>(Outer.Node);
    const Stmt *User = Outer.parent().Node;
    return !Value->isGLValue() || Value->getType().isConstQualified() ||
           At.isCapture() || isa_and_nonnull<UnaryExprOrTypeTraitExpr>(User) ||
           (User && assignmentTarget(User) == Value) ||
           (User && isCopiedBy(*User));
  }

  /// A thread's constructor and emplace_back() take references, but only read.
  static bool isCopiedBy(const Stmt &Call) {
    const std::optional<Invocation> Called = invocationAt(Call);
    return Called && (Called->Entry || calleeName(&Call) == "emplace_back");
  }

  Flows &All;
  Router &Routes;
  const ASTContext &AST;
  /// Outer statements come first, so these are known in time.
  llvm::DenseSet<const Stmt *> Bound;
  llvm::DenseSet<const Stmt *> Started;
};

void Flows::gather(const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  Units.insert(pathOf(SM.getMainFileID(), SM));
  Gatherer Unit(*this, AST);
  walk(
      *AST.getTranslationUnitDecl(),
      [&](const Spot &At) { Unit.statement(At); },
      [&](const Decl &D) { Unit.declaration(D); });
  Routes.Within = nullptr;
}

void Flows::resolve(const Route &R, std::set<std::string> &Active,
                    std::set<std::string> &Via,
                    std::vector<Route> &Found) const {
  if (R.Root != Route::Behind)
    return Found.push_back(R);
  Via.insert(R.Key);
  const auto Known = Sources.find(R.Key);
  if (Known == Sources.end() || Found.size() > MaxOrigins ||
      Active.size() > MaxDepth)
    return Found.push_back({.Legs = R.Legs});
  // What a pointer gets from itself lies within what it had.
  if (!Active.insert(R.Key).second)
    return;
  for (const Source &Each : Known->second) {
    Route Whole = Each.From;
    for (const Leg &Next : R.Legs)
      Whole = Whole.then(Next);
    if (Whole.Root != Route::Nowhere)
      resolve(Whole, Active, Via, Found);
  }
  Active.erase(R.Key);
}

std::vector<Route> Flows::originsOf(const Route &R,
                                    std::set<std::string> *Via) const {
  std::set<std::string> Active, Unwanted;
  std::vector<Route> Found;
  resolve(R, Active, Via ? *Via : Unwanted, Found);
  if (Found.empty())
    Found.push_back({.Legs = R.Legs});
  return Found;
}

bool Flows::isKept(const Route &Origin) const {
  return llvm::any_of(Escapes, [&](const Escape &E) {
    return E.Kind == Escape::Kept &&
           llvm::any_of(originsOf(E.What), [&](const Route &Kept) {
             return Kept.Root != Route::Unknown && mayOverlap(Kept, Origin);
           });
  });
}

bool Flows::mayAlias(const Route &A, const Route &B) const {
  // Any pointer may have been given an address that was kept.
  const auto Loose = [](const Route &R) {
    return R.Root == Route::Behind ? Route{.Legs = R.Legs} : R;
  };
  for (const Route &OfA : originsOf(A))
    for (const Route &OfB : originsOf(B))
      if (mayOverlap(OfA, OfB) ||
          (mayOverlap(Loose(A), Loose(B)) && (isKept(OfA) || isKept(OfB))))
        return true;
  return false;
}

} // namespace tma::analysis::sharing
