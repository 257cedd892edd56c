#include "rules/analysis/tiles/Rotation.h"

#include "llvm/ADT/MapVector.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// Null unless it names a pointer, a vector or a unique_ptr.
const ValueDecl *holderNamedBy(const Expr *E) {
  E = E->IgnoreParenImpCasts();
  const auto *Member = dyn_cast<MemberExpr>(E);
  const ValueDecl *Named =
      Member && isa<CXXThisExpr>(Member->getBase()->IgnoreParens())
          ? dyn_cast<FieldDecl>(Member->getMemberDecl())
          : static_cast<const ValueDecl *>(variableOf(E));
  const bool Holds = Named && !E->getType().isVolatileQualified() &&
                     (Named->getType()->isPointerType() ||
                      llvm::is_contained({"vector", "unique_ptr"},
                                         containerName(E->getType())));
  return Holds ? cast<ValueDecl>(Named->getCanonicalDecl()) : nullptr;
}

/// `To = From`, or a swap of the two.
struct Move {
  const ValueDecl *To = nullptr, *From = nullptr;
  bool Swaps = false;
};

Move moveIn(const Stmt *S) {
  if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
    const auto *Var = dyn_cast<VarDecl>(*Declaration->decl_begin());
    if (Declaration->isSingleDecl() && Var && Var->hasLocalStorage() &&
        Var->getType()->isPointerType() && Var->hasInit())
      return {Var, holderNamedBy(Var->getInit())};
  }
  if (const auto *Assign = dyn_cast<BinaryOperator>(S);
      Assign && Assign->getOpcode() == BO_Assign)
    return {holderNamedBy(Assign->getLHS()), holderNamedBy(Assign->getRHS())};
  const auto *Call = dyn_cast<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !Callee->getIdentifier() || Callee->getName() != "swap")
    return {};
  if (const auto *Method = dyn_cast<CXXMemberCallExpr>(Call))
    return {holderNamedBy(Method->getImplicitObjectArgument()),
            Call->getNumArgs() == 1 ? holderNamedBy(Call->getArg(0)) : nullptr,
            true};
  if (!Callee->isInStdNamespace() || Call->getNumArgs() != 2)
    return {};
  return {holderNamedBy(Call->getArg(0)), holderNamedBy(Call->getArg(1)), true};
}

/// The variable, or the member of `*this`, that a place starts from.
const ValueDecl *startOf(const Place &Where) {
  if (Where.Root != Place::This)
    return Where.Declared;
  return Where.Steps.size() > 1 ? Where.Steps[1].Member : nullptr;
}

Place startingFrom(const ValueDecl *Grid, Place Where) {
  if (Where.Root == Place::This)
    Where.Steps[1].Member = cast<FieldDecl>(Grid);
  else
    Where.Declared = cast<VarDecl>(Grid);
  return Where;
}

} // namespace

Rotation rotationIn(const Site &Loop) {
  const auto *Body = dyn_cast<CompoundStmt>(bodyOf(Loop.Node));
  if (!Body)
    return {};
  Rotation Found;
  // For each name, the one whose first value it holds by now.
  llvm::MapVector<const ValueDecl *, const ValueDecl *> Holds;
  const auto ValueOf = [&](const ValueDecl *Name) {
    return Holds.insert({Name, Name}).first->second;
  };
  const ValueDecl *Spare = nullptr;
  for (const Stmt *S : llvm::reverse(Body->body())) {
    const Move Each = moveIn(S);
    if (Each.To && Each.From)
      Found.Statements.insert(Found.Statements.begin(), S);
    else if (!Found.Statements.empty())
      break;
  }
  size_t UsesOfSpare = 0;
  for (const Stmt *S : Found.Statements) {
    const auto [To, From, Swaps] = moveIn(S);
    if (!Swaps && Holds.empty())
      Spare = To;
    const ValueDecl *New = ValueOf(From);
    const ValueDecl *Old = ValueOf(To);
    Holds[To] = New;
    if (Swaps)
      Holds[From] = Old;
    UsesOfSpare += Spare ? countUses(Spare, S) : 0;
  }
  const auto *Local = dyn_cast_or_null<VarDecl>(Spare);
  if (Holds.size() < (Spare ? 3 : 2) ||
      (Spare && (!Local || !Local->hasLocalStorage() ||
                 countUses(Spare, Loop.Node) != UsesOfSpare)))
    return {};
  Holds.erase(Spare);
  const ValueDecl *First = Holds.front().first;
  for (const ValueDecl *Grid = First; Found.Grids.size() < Holds.size();) {
    if (!Holds.contains(Grid) || llvm::is_contained(Found.Grids, Grid) ||
        isa<FieldDecl>(Grid) != isa<FieldDecl>(First) ||
        plain(Grid->getType()) != plain(First->getType()) ||
        isWithin(Grid->getLocation(), Loop.Node,
                 Grid->getASTContext().getSourceManager()))
      return {};
    Found.Grids.push_back(std::exchange(Grid, Holds[Grid]));
  }
  return Holds[Found.Grids.back()] == First ? Found : Rotation();
}

llvm::Error mirrorAccesses(const Rotation &Turns, NestEdit &Edit) {
  const auto IsOfGrid = [&](const Place &Where) {
    return llvm::is_contained(Turns.Grids, startOf(Where));
  };
  // The evaluation took these for the same in each step.
  const auto Alternates = [&](const Polynomial &Value) {
    return Value.anySymbol([&](const Symbol &S) {
      return S.Kind == Symbol::Length
                 ? S.Where.storageDepth() > S.Where.pointerDepth()
                 : S.Kind == Symbol::Stored && !S.Varies && IsOfGrid(S.Where);
    });
  };
  const Access *Write = nullptr;
  bool IsSteady = true;
  for (const Node &N : Edit.Nest.nodes()) {
    IsSteady &= N.Does.Failures.empty();
    for (const Access &A : N.Does.Accesses) {
      IsSteady &= llvm::none_of(A.When.Domain, Alternates) &&
                  llvm::none_of(A.Where.Steps, [&](const Step &S) {
                    return Alternates(S.Index);
                  });
      if (!IsOfGrid(A.Where))
        continue;
      // A grid that is given other memory leaves the cycle.
      IsSteady &= !A.Writes || A.Where.type()->isArithmeticType();
      Write = A.Writes && A.Where.varies() ? &A : Write;
    }
  }
  for (const PlacedAccess &Each : std::vector(Edit.Accesses))
    for (const ValueDecl *Grid : Turns.Grids)
      if (IsOfGrid(Each.What.Where) && Grid != startOf(Each.What.Where))
        Edit.Accesses.emplace_back(Each).What.Where =
            startingFrom(Grid, Each.What.Where);

  const auto Owned = [](const Step &S) { return S.Kind == Step::Owned; };
  if (Write &&
      containerName(Turns.Grids.front()->getType().getNonReferenceType()) ==
          "vector") {
    const Place Vector = Write->Where.prefix(
        llvm::find_if(Write->Where.Steps, Owned) - Write->Where.Steps.begin());
    SymbolTable &Symbols = Edit.Nest.symbols();
    for (const ValueDecl *Grid : Turns.Grids)
      for (const Polynomial &Each :
           equal(Symbols.length(Vector),
                 Symbols.length(startingFrom(Grid, Vector))))
        IsSteady &= Edit.Needs.require(Each);
  }
  if (!Write || !IsSteady)
    return Edit.Nest.refuse(Turns.Statements.front(),
                            "the bounds or the subscripts of the loops may "
                            "change with this exchange");
  return llvm::Error::success();
}

} // namespace tma::analysis
