// The part of hoisting that concerns what the nest writes. A local can stand in
// for an accumulator, and a pointer can be `restrict`, only if the new text has
// no other way to that memory.
#include "rules/analysis/vectors/Hoisting.h"

#include "rules/analysis/vectors/Lanes.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {

bool Hoisting::hasOtherRoute(const Place &Where) const {
  const auto Member = llvm::find_if(Where.Steps, std::mem_fn(&Step::Member));
  const StringRef MemberName =
      Member == Where.Steps.end() ? "" : Member->Member->getName();
  const StringRef RootName =
      Where.Declared ? Where.Declared->getName() : StringRef("this");
  const std::vector<Span> Names = Text.identifiersIn(Edit.Whole);
  // The text counts, not the AST: a macro may drop a use in this build only.
  for (const auto [Index, Name] : llvm::enumerate(Names)) {
    if (isReplaced(Name.Begin))
      continue;
    const Span Next = Names[std::min(Index + 1, Names.size() - 1)];
    const bool PicksAnother =
        !MemberName.empty() && Name < Next &&
        llvm::is_contained({".", "->"}, Text[{Name.End, Next.Begin}].trim()) &&
        !Text[{Next.End, Edit.Whole.End}].ltrim().starts_with("(");
    if (Text[Name] == MemberName || (Text[Name] == RootName && !PicksAnother))
      return true;
  }

  const auto Touches = [&](const Place &P) { return P.mayNestWith(Where); };
  const bool IsGlobal = Where.Declared && !Where.Declared->hasLocalStorage();
  const SourceManager &SM = Nest.AST.getSourceManager();
  bool Found = false;
  forEachStmt(Nest.root().Source, [&](const Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    if (!E || isReplaced(SM.getFileOffset(SM.getFileLoc(E->getBeginLoc()))))
      return;
    // What the body of a macro names is not in the text.
    if (const DeclaratorDecl *Named = declarationOf(E);
        Named && Named->getIdentifier() && isa<DeclRefExpr, MemberExpr>(E) &&
        !Text.spanOf(E->getExprLoc()))
      Found |= llvm::is_contained({RootName, MemberName}, Named->getName());
    const Seen Call = isa<CallExpr, CXXConstructExpr>(E) ? seen(E) : Seen();
    if (!Call || !(Touches(Call.target()) ||
                   llvm::any_of(Call.Made, [&](const Access &A) {
                     return A.Source == E && Touches(A.Where);
                   })))
      return;
    // A callee gets at it through its arguments, which the text shows, unless
    // it knows a way of its own.
    const auto *Method = dyn_cast<CXXMemberCallExpr>(E);
    const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E);
    Found |=
        (IsGlobal && !(isa<CallExpr>(E) && selectionOf(*cast<CallExpr>(E)))) ||
        (Operator && Operator->getOperator() == OO_Call) ||
        (Method &&
         isa<CXXThisExpr>(
             Method->getImplicitObjectArgument()->IgnoreParenImpCasts()));
  });
  return Found;
}

void Hoisting::promote(const Access &Write) {
  const Place &Where = Write.Where;
  if (!Where.type()->isArithmeticType() ||
      llvm::is_contained(llvm::map_range(Locals, std::mem_fn(&Local::Target)),
                         Where))
    return;
  Dependences Depends(Nest, Edit.Needs);
  bool IsRead = false;
  const Access *Sure = nullptr;
  for (const Access *A : Accesses) {
    // The loop could keep the address of the local.
    if (A->Writes && !A->Where.type()->isArithmeticType())
      return;
    const Relation Between = Nest.Aliases.relate(Where, A->Where);
    if (A->Where == Where) {
      if (A->Reduces && A->Reduces->Operator == Reduction::Count)
        return;
      IsRead |= !A->Writes || A->Reduces;
      // An extreme is stored only if it changes.
      const bool MaySkip =
          A->When.IsConditional ||
          (A->Reduces && llvm::is_contained({Reduction::Min, Reduction::Max},
                                            A->Reduces->Operator));
      Sure = A->Writes && !MaySkip ? A : Sure;
    } else if (Between.isOneArray() &&
               Depends.mayMeet(Write, *A, Between.SharedSteps)) {
      return;
    }
  }
  // Telling whether a number has changed takes equality to mean identity.
  if (!IsRead || (!Sure && !Where.type()->isIntegerType()))
    return;

  std::vector<const Expr *> Uses;
  const Touchups Before = Changes;
  forEachStmt(Nest.root().Source, [&](const Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    const auto *Unary = dyn_cast<UnaryOperator>(S);
    if ((!isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, CallExpr>(S) &&
         !(Unary && Unary->getOpcode() == UO_Deref)) ||
        !E->isGLValue() || E->refersToBitField() || !seen(E) ||
        seen(E).target() != Where || !spanOf(E) || !isSteady(E))
      return;
    Uses.push_back(E);
    Changes[*spanOf(E)];
  });
  // A pointer or a reference that the loop makes could lead to the original.
  const auto IsOfUse = [&](const Access *A) {
    return A->Where != Where || llvm::any_of(Uses, [&](const Expr *Use) {
             return isWithin(Use->getBeginLoc(), A->Source,
                             Nest.AST.getSourceManager());
           });
  };
  if (Uses.empty() || hasOtherRoute(Where) ||
      !llvm::all_of(Accesses, IsOfUse) ||
      !(Sure ? Edit.Needs.requireReached(Sure->When)
             : makeComputable(Uses.front()))) {
    Changes = Before;
    return;
  }
  const std::string Init = Text.code(*spanOf(Uses.front()));
  const std::string Name = add({.Role = Local::Accumulator,
                                .Init = Init,
                                .Type = Uses.front()->getType(),
                                .Target = Where,
                                .Copies = declarationOf(Uses.front())},
                               Init);
  if (!Sure)
    Locals.back().Before = unusedName(Name + "_before", Nest.Where, Text);
  for (const Expr *Use : Uses)
    Changes[*spanOf(Use)] = Name;
  const auto Disturbs = [&](const Access *A) {
    return A->Where != Where && !isRegister(A->Where, Nest.Vars) &&
           mayShareMemory(A->Where.type(), Where.type());
  };
  if (!Sure || llvm::any_of(Accesses, Disturbs))
    addCause(Uses.front(), Accumulation,
             "this goes through memory in each iteration, where "
             "a local would stay in a register");
}

bool Hoisting::restricts(const Place &Where) const {
  return llvm::any_of(Locals, [&](const Local &Each) {
    return Each.IsRestrict && arrayOf(Each.Target) == arrayOf(Where);
  });
}

void Hoisting::markRestrict() {
  Dependences Depends(Nest, Edit.Needs);
  const bool IsCxx = Nest.AST.getLangOpts().CPlusPlus;
  bool Helps = false;
  for (Local &Each : Locals) {
    if (Each.Role != Local::Pointer || !isElement(Each.Target))
      continue;
    const Place Array = arrayOf(Each.Target);
    const auto IsIn = [&](const Place &Where) {
      return arrayOf(Where) == Array;
    };
    bool IsWritten = false, MeetsAnother = false, HasNeighbour = false;
    for (const Access *Own : Accesses) {
      if (!IsIn(Own->Where))
        continue;
      IsWritten |= Own->Writes;
      for (const Access *Other : Accesses) {
        if (IsIn(Other->Where) || !(Own->Writes || Other->Writes) ||
            isRegister(Other->Where, Nest.Vars))
          continue;
        const Relation Between = Nest.Aliases.relate(Own->Where, Other->Where);
        MeetsAnother |= Between.isOneArray() &&
                        Depends.mayMeet(*Own, *Other, Between.SharedSteps);
        HasNeighbour |= mayShareMemory(Own->Where.type(), Other->Where.type());
      }
    }
    const bool IsOnlyRoute =
        llvm::count_if(Locals,
                       [&](const Local &L) {
                         return L.Role == Local::Pointer &&
                                isElement(L.Target) &&
                                arrayOf(L.Target) == Array;
                       }) == 1 &&
        // A parameter that keeps its name hides the variable.
        ((!IsCxx && Each.Name == Each.Init) || !hasOtherRoute(Array));
    Each.IsRestrict = !MeetsAnother && (!IsWritten || IsOnlyRoute);
    Helps |= Each.IsRestrict && HasNeighbour;
  }
  for (Local &Each : Locals)
    Each.IsRestrict &= Helps;
}

} // namespace tma::analysis
