#include "rules/analysis/sharing/Route.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/sharing/Spot.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

Route indexed(const Route &Whole, Leg::LegKind Kind, Leg::Choice Index) {
  return Whole.then({Kind, Index, Whole.holder()});
}

/// How a standard container holds its elements.
std::optional<Leg::LegKind> storageOf(QualType Container) {
  const llvm::StringRef Name = standardName(Container);
  if (Name == "array")
    return Leg::Element;
  if (Name == "unique_ptr" ||
      (Name == "vector" && !firstArgument(Container)->isBooleanType()))
    return Leg::Owned;
  return std::nullopt;
}

Route allocatedAt(const Expr &E, const ASTContext &AST) {
  const SourcePosition At = positionOf(E.getExprLoc(), AST.getSourceManager());
  return {Route::Heap,
          llvm::formatv("{0}:{1}:{2}", At.File, At.Line, At.Column),
          {{Leg::Element}}};
}

const Leg *lastField(const Route &R) {
  const auto Found =
      std::ranges::find(R.Legs.rbegin(), R.Legs.rend(), Leg::Field, &Leg::Kind);
  return Found == R.Legs.rend() ? nullptr : &*Found;
}

/// Whether \p Other may be, or be in, the last field on the way to \p R.
bool mayShareField(const Route &R, const Route &Other) {
  const Leg *Field = lastField(R);
  return !Field || (Other.Root == Route::Unknown && !lastField(Other)) ||
         llvm::any_of(Other.Legs, [&](const Leg &L) {
           return L.Kind == Leg::Field && L.Key == Field->Key;
         });
}

} // namespace

Route Route::then(Leg Next) const {
  Route Result = *this;
  if (Next.Kind != Leg::Offset || Legs.empty() ||
      Legs.back().Kind == Leg::Field) {
    if (Next.Kind != Leg::Offset || Next.Index != Leg::First)
      Result.Legs.push_back(std::move(Next));
    return Result;
  }
  Leg &Last = Result.Legs.back();
  Last.Index = std::max(Last.Index, Next.Index);
  if (Last.Key.empty())
    Last.Key = std::move(Next.Key);
  return Result;
}

std::string Route::holder() const {
  if (Legs.empty())
    return Root == Variable || Root == Behind ? Key : "";
  return Legs.back().Index == Leg::First ? Legs.back().Key : "";
}

llvm::ArrayRef<Leg> Route::lastBlock() const {
  const auto Last =
      std::ranges::find(Legs.rbegin(), Legs.rend(), Leg::Owned, &Leg::Kind);
  return llvm::ArrayRef(Legs).take_back(Last - Legs.rbegin() + 1);
}

const Leg *Route::threadLeg() const {
  for (const Leg::Choice Wanted : {Leg::Steady, Leg::Constant})
    for (const Leg &Each : llvm::reverse(lastBlock()))
      if (Each.Index == Wanted)
        return &Each;
  return nullptr;
}

bool mayOverlap(const Route &A, const Route &B) {
  if (A.Root == Route::Nowhere || B.Root == Route::Nowhere)
    return false;
  if (A.Root == Route::Unknown || B.Root == Route::Unknown)
    return (A.Root == Route::Unknown && mayShareField(A, B)) ||
           (B.Root == Route::Unknown && mayShareField(B, A));
  if (A.Key != B.Key)
    return false;
  for (const auto &[Ours, Theirs] : llvm::zip(A.Legs, B.Legs))
    if (Ours.Kind != Theirs.Kind || Ours.Kind == Leg::Field)
      if (Ours.Kind != Theirs.Kind || Ours.Key != Theirs.Key)
        return Ours.Kind != Theirs.Kind;
  return true;
}

Router::Router(const Stmt &Loop, const ASTContext &AST)
    : LoopBegin(positionOf(Loop.getBeginLoc(), AST.getSourceManager())),
      LoopEnd(endOf(Loop.getEndLoc(), AST.getSourceManager())) {
  for (const VarDecl *Var : assignedIn(&Loop))
    Changing.insert(keyOf(*Var));
  // Declarations come in order, so those that they depend on are known.
  forEachStmt(&Loop, [&](const Stmt *S) {
    if (const auto *Range = dyn_cast<CXXForRangeStmt>(S))
      Changing.insert(keyOf(*Range->getLoopVariable()));
    if (const auto *Declaration = dyn_cast<DeclStmt>(S))
      for (const Decl *D : Declaration->decls())
        if (const auto *Var = dyn_cast<VarDecl>(D))
          if (!Var->getInit() || choiceOf(Var->getInit(), AST) == Leg::Varying)
            Changing.insert(keyOf(*Var));
  });
}

Leg::Choice Router::choiceOf(const Expr *Index, const ASTContext &AST) const {
  if (Expr::EvalResult Number;
      !Index->isValueDependent() && Index->EvaluateAsInt(Number, AST))
    return Number.Val.getInt().isZero() ? Leg::First : Leg::Constant;
  const SourcePosition At =
      positionOf(Index->getBeginLoc(), AST.getSourceManager());
  if (At.File != LoopBegin.File || At.Line < LoopBegin.Line ||
      At.Line > LoopEnd.Line)
    return Leg::Steady;
  bool Varies = false;
  forEachStmt(Index, [&](const Stmt *S) {
    const ValueDecl *Named = namedBy(S);
    Varies |= Named && Changing.contains(keyOf(*Named));
    Varies |= isa<CallExpr>(S) && calleeName(S) != "omp_get_thread_num";
  });
  return Varies ? Leg::Varying : Leg::Steady;
}

std::string Router::keyFor(const NamedDecl &D) {
  const auto [Entry, IsNew] = Subjects.try_emplace(keyOf(D), D);
  if (IsNew && isa<ParmVarDecl, FieldDecl>(D))
    if (const auto *Parent = dyn_cast<NamedDecl>(D.getDeclContext()))
      Parents[Entry->first] = keyFor(*Parent);
  return Entry->first;
}

std::string Router::keyOfThis(const FunctionDecl &Method) {
  const auto *Outer =
      dyn_cast_or_null<FunctionDecl>(Method.getNonClosureContext());
  const FunctionDecl &Owner = Outer ? *Outer : Method;
  return Subjects.try_emplace(keyOf(Owner) + " this", Owner).first->first;
}

const Subject &Router::subjectOf(const std::string &Key) const {
  return Subjects.at(Key);
}

const Subject &Router::ownerOf(const std::string &Key) const {
  const auto Parent = Parents.find(Key);
  return subjectOf(Parent == Parents.end() ? Key : Parent->second);
}

std::vector<std::string>
Router::namesOf(const std::set<std::string> &Keys) const {
  std::set<std::string> Names;
  for (const std::string &Key : Keys)
    for (const Subject *Each : {&subjectOf(Key), &ownerOf(Key)})
      if (Each->HasLinkage && isValidAsciiIdentifier(Each->Name))
        Names.insert(Each->Name);
  return {Names.begin(), Names.end()};
}

Route Router::name(const ValueDecl &Named, const Route &Object) {
  if (Named.getType()->isReferenceType())
    return {Route::Behind, keyFor(Named)};
  const auto *Field = dyn_cast<FieldDecl>(&Named);
  if (!Field)
    return {Route::Variable, keyFor(Named)};
  return Field->getParent()->isUnion()
             ? Route{}
             : Object.then({Leg::Field, Leg::First, keyFor(Named)});
}

Route Router::callResult(const CallExpr &Call, const ASTContext &AST) {
  const Invocation Called = *invocationAt(Call);
  const llvm::StringRef Name = calleeName(&Call);
  if (!Called.Callee || Called.Entry || isa<CXXConstructorDecl>(Called.Callee))
    return {};
  if (llvm::is_contained({"malloc", "calloc", "realloc", "aligned_alloc"},
                         Name))
    return allocatedAt(Call, AST);
  if (!isFromLibrary(*Called.Callee))
    return Called.Callee->isVirtualAsWritten()
               ? Route{}
               : Route{Route::Behind, keyFor(*Called.Callee)};
  if (!Called.Object)
    return {};
  const bool IsArrow = Called.Object->getType()->isPointerType();
  const QualType Type = Called.Object->getType();
  const auto Kind = storageOf(IsArrow ? Type->getPointeeType() : Type);
  if (!Kind)
    return {};
  const Route Whole =
      IsArrow ? follow(Called.Object, AST) : locate(Called.Object, AST);
  const OverloadedOperatorKind Op = Called.Callee->getOverloadedOperator();
  if (Op == OO_Subscript || Name == "at")
    return indexed(Whole, *Kind,
                   std::max(Leg::Constant, choiceOf(Called.Arguments[0], AST)));
  if (Name == "back" || Name == "front")
    return indexed(Whole, *Kind, Leg::Steady);
  if (Op == OO_Star || Op == OO_Arrow || Name == "data" || Name == "get")
    return indexed(Whole, *Kind, Leg::First);
  return {};
}

Route Router::locate(const Expr *E, const ASTContext &AST) {
  E = bare(E);
  if (!E->isGLValue() && !isa<MemberExpr>(E))
    return {AST.getLangOpts().CPlusPlus ? Route::Nowhere : Route::Unknown};
  if (const ValueDecl *Named = namedBy(E)) {
    const auto *Member = dyn_cast<MemberExpr>(E);
    return name(*Named, !Member             ? Route{}
                        : Member->isArrow() ? follow(Member->getBase(), AST)
                                            : locate(Member->getBase(), AST));
  }
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E))
    return indexed(follow(Subscript->getBase(), AST), Leg::Offset,
                   std::max(Leg::Constant, choiceOf(Subscript->getIdx(), AST)));
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() == UO_Deref)
    return follow(Unary->getSubExpr(), AST);
  if (const auto *Call = dyn_cast<CallExpr>(E))
    return callResult(*Call, AST);
  return {};
}

Route Router::follow(const Expr *E, const ASTContext &AST) {
  E = bare(E);
  if (isa<ImplicitValueInitExpr>(E) ||
      E->isNullPointerConstant(const_cast<ASTContext &>(AST),
                               Expr::NPC_ValueDependentIsNotNull))
    return {Route::Nowhere};
  if (E->getType()->isArrayType())
    return indexed(locate(E, AST), Leg::Element, Leg::First);
  if (const ValueDecl *Named = namedBy(E))
    return Named->getType()->isPointerType()
               ? Route{Route::Behind, keyFor(*Named)}
               : Route{};
  if (isa<CXXThisExpr>(E))
    return Within ? Route{Route::Behind, keyOfThis(*Within)} : Route{};
  if (const auto *New = dyn_cast<CXXNewExpr>(E))
    return New->getNumPlacementArgs() == 0 ? allocatedAt(*E, AST) : Route{};
  if (const auto *Unary = dyn_cast<UnaryOperator>(E)) {
    if (Unary->getOpcode() == UO_AddrOf)
      return locate(Unary->getSubExpr(), AST);
    if (Unary->isIncrementDecrementOp())
      return follow(Unary->getSubExpr(), AST);
  }
  if (const auto *Sum = dyn_cast<BinaryOperator>(E);
      Sum && Sum->isAdditiveOp()) {
    const bool IsLeft = Sum->getLHS()->getType()->isPointerType();
    const Expr *Index = IsLeft ? Sum->getRHS() : Sum->getLHS();
    return indexed(follow(IsLeft ? Sum->getLHS() : Sum->getRHS(), AST),
                   Leg::Offset, std::max(Leg::Constant, choiceOf(Index, AST)));
  }
  const auto *Call = dyn_cast<CallExpr>(E);
  return Call && !Call->isGLValue() ? callResult(*Call, AST) : Route{};
}

Route Router::locate(const Place &Where, const std::string &This) {
  Route Result;
  // A pointer is known by the variable or field that holds it.
  std::string Holder = Where.Root == Place::This ? This : "";
  if (Where.Root == Place::Variable)
    Result = {Route::Variable, Holder = keyFor(*Where.Declared)};
  for (const Step &S : Where.Steps) {
    if (S.Kind == Step::Pointee)
      Result = Holder.empty() ? Route{} : Route{Route::Behind, Holder};
    else if (S.Kind != Step::Field)
      Result.Legs.push_back(
          {S.Kind == Step::Owned ? Leg::Owned : Leg::Element, Leg::Varying});
    else if (S.Member && S.Member->getParent()->isUnion())
      Result = {};
    else if (S.Member)
      Result.Legs.push_back({Leg::Field, Leg::First, keyFor(*S.Member)});
    Holder = S.Member && !isFromLibrary(*S.Member) ? keyFor(*S.Member) : "";
  }
  return Result;
}

} // namespace tma::analysis::sharing
