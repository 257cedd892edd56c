// for (...) {                    int *p = NULL;
//   int *p = malloc(size);   ->  for (...) {
//   ...                            if (!p) p = malloc(size);
//   free(p);                       ...
// }                              }
//                                free(p);
#include "rules/analysis/copies/cures/Hoist.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::copies {
namespace {

/// A block of memory that is freed in the iteration that allocates it.
struct Block {
  const Expr *Allocation = nullptr;
  /// The factors of its size.
  llvm::SmallVector<const Expr *> Size;
  bool IsZeroed = false;
  const Stmt *Release = nullptr;
};

std::optional<Block> blockOf(const VarDecl &Var, const Stmt &Own,
                             const Survey &Facts) {
  Block Found{Var.getInit()->IgnoreParenCasts()};
  const auto *New = dyn_cast<CXXNewExpr>(Found.Allocation);
  if (const std::optional<Call> Made = Call::of(Found.Allocation);
      Made && Made->is({"malloc", "calloc"})) {
    Found.Size.assign(Made->Arguments);
    Found.IsZeroed = Made->Name == "calloc";
  } else if (New && New->getArraySize().value_or(nullptr) &&
             New->getNumPlacementArgs() == 0 &&
             New->getOperatorNew()->isReplaceableGlobalAllocationFunction() &&
             New->getAllocatedType().isTrivialType(Var.getASTContext()) &&
             (!New->hasInitializer() ||
              isa<CXXConstructExpr>(New->getInitializer()) ||
              (isa<ImplicitValueInitExpr>(New->getInitializer()) &&
               New->getAllocatedType()->isArithmeticType()))) {
    Found.Size = {*New->getArraySize()};
    Found.IsZeroed =
        New->getInitializationStyle() != CXXNewInitializationStyle::None;
    if (Found.IsZeroed && !New->getAllocatedType()->isArithmeticType())
      return std::nullopt;
  } else {
    return std::nullopt;
  }
  for (const Stmt *Next = &Own; (Next = statementAfter(Next, Facts.Code));) {
    const auto *Delete = dyn_cast<CXXDeleteExpr>(Next);
    const std::optional<Call> Made = Call::of(Next);
    const Expr *Freed = Delete                       ? Delete->getArgument()
                        : Made && Made->is({"free"}) ? Made->Arguments.front()
                                                     : nullptr;
    if (Freed && analysis::variableOf(Freed->IgnoreParenCasts()) == &Var) {
      Found.Release = Next;
      return Found;
    }
  }
  return std::nullopt;
}

/// A jump that would leak the block, or that leaves it to somebody else.
const Stmt *jumpPast(const Block &Held, const VarDecl &Var, const Stmt &Own,
                     const Stmt *Loop, const arrays::Program &Code) {
  const SourceManager &SM = Var.getASTContext().getSourceManager();
  const Stmt *Found = nullptr;
  Code.forEach(Loop, [&](const Stmt *S) {
    if (!isa<ReturnStmt, GotoStmt, CXXThrowExpr, BreakStmt, ContinueStmt>(S))
      return;
    bool IsLocal = false;
    for (const Stmt *Outer = S; Outer != Loop && Outer != Code.parentOf(&Own);
         Outer = Code.parentOf(Outer)) {
      const auto *If = dyn_cast<IfStmt>(Outer);
      IsLocal |= isa<BreakStmt, ContinueStmt>(S) &&
                 (analysis::bodyOf(Outer) ||
                  (isa<SwitchStmt>(Outer) && isa<BreakStmt>(S)));
      // `if (!p) return` has nothing to free.
      if (If && If == statementAfter(&Own, Code) && !If->getElse()) {
        const auto *Not =
            dyn_cast<UnaryOperator>(If->getCond()->IgnoreParenImpCasts());
        const auto *Test =
            dyn_cast<BinaryOperator>(If->getCond()->IgnoreParenImpCasts());
        IsLocal |= (Not && Not->getOpcode() == UO_LNot &&
                    analysis::variableOf(Not->getSubExpr()) == &Var) ||
                   (Test && Test->getOpcode() == BO_EQ &&
                    analysis::variableOf(Test->getLHS()) == &Var &&
                    Test->getRHS()->isNullPointerConstant(
                        Var.getASTContext(), Expr::NPC_NeverValueDependent));
      }
    }
    const bool IsMeanwhile =
        SM.isPointWithin(SM.getExpansionLoc(S->getBeginLoc()),
                         Own.getBeginLoc(), Held.Release->getEndLoc());
    if (!IsLocal && (IsMeanwhile || !isa<BreakStmt, ContinueStmt>(S)))
      Found = S;
  });
  return Found;
}

bool hoistBlock(Cure &C, const VarDecl &Var, const Stmt &Own,
                const Block &Held) {
  const Stmt *Loop = C.Code.loopAround(&Own);
  const LangOptions &Language = Var.getASTContext().getLangOpts();
  if (const Stmt *Jump = jumpPast(Held, Var, Own, Loop, C.Code))
    return C.refuse(Jump, "this leaves the loop or skips the release of " +
                              quoted(Var));
  if (const Uses &Done = C.Facts.usesOf(Var);
      Done.Write || Done.Escape || Var.getType().isConstQualified() ||
      Var.getType().isRestrictQualified() ||
      Var.getType()->isVariablyModifiedType())
    return C.refuse(Done.Write ? Done.Write : Done.Escape,
                    quoted(Var) +
                        " is not a plain pointer that stays as it is");
  const bool IsNew = isa<CXXNewExpr>(Held.Allocation);
  std::vector<std::string> Factors;
  for (const Expr *Each : Held.Size) {
    if (!C.Facts.effectsOf(Each).Writes.empty())
      return C.refuse(Each, "the size has effects");
    const auto Text = C.regionOf(Each);
    if (!Text)
      return false;
    const bool IsSize = Var.getASTContext().hasSameUnqualifiedType(
        Each->IgnoreImpCasts()->getType(), Var.getASTContext().getSizeType());
    const bool IsTight = arrays::isTight(Each) ||
                         isa<UnaryExprOrTypeTraitExpr>(Each->IgnoreImpCasts());
    std::string Factor = C.Text.quote(*Text);
    if (!IsSize && Language.CPlusPlus)
      Factor = llvm::formatv("static_cast<size_t>({0})", Factor);
    else if (!IsTight && (!IsSize || Held.Size.size() > 1 || IsNew))
      Factor = llvm::formatv("({0})", Factor);
    Factors.push_back((IsSize || Language.CPlusPlus ? "" : "(size_t)") +
                      Factor);
  }
  const std::string Size = llvm::join(Factors, " * ");

  const auto Init = C.regionOf(Var.getInit());
  const auto Release = C.Text.statement(Held.Release);
  const std::optional<Hoisted> Found = hoist(C, Var, [&](const Stmt *Outer) {
    return !jumpPast(Held, Var, Own, Outer, C.Code);
  });
  if (!Init || !Release || !Found)
    return false;
  const Hoisted &Out = *Found;
  const Effects Done = C.Facts.effectsOf(Out.Host);
  const bool IsFixed = llvm::all_of(Held.Size, [&](const Expr *Each) {
    return isSteady(Each, Out.Host, Done, C.Facts);
  });
  if (Held.IsZeroed && !C.include({"<string.h>", "<cstring>"}, &Own))
    return false;

  // It is allocated where it was, since the loop may not get there.
  analysis::SourceText Style = arrays::styleAround(Out.Host, C.Code);
  const std::string Free =
      IsNew ? "delete[] " + Out.Name + ";" : "free(" + Out.Name + ");";
  std::string Before =
      Out.Type + Out.Name + (Language.CPlusPlus11 ? " = nullptr;" : " = NULL;");
  std::string Test = "!" + Out.Name,
              Allocate = Out.Name + " = " + C.Text.quote(*Init) + ";";
  if (!IsFixed) {
    const std::string Known =
        Style.freshName(Out.Name + "_size",
                        C.regionOf(C.Code.functionOf(&Own)->getBody())->Where);
    Before += "\nsize_t " + Known + " = 0;";
    Test += " || " + Known + " < " + Size;
    Allocate = Free + "\n" + Allocate + "\n" + Known + " = " + Size + ";";
  }
  C.Text.remove(*Release);
  C.Made.Justification =
      "each iteration frees it, so nothing relies on its contents";
  C.NeedsPlan = true;
  return C.surround(Out.Host, Before, Free) &&
         replaceDeclaration(
             C, Var,
             IsFixed && !Held.IsZeroed
                 ? "if (" + Test + ")\n" + Style.indented(Allocate)
                 : Style.ifElse(
                       Test, Allocate,
                       Held.IsZeroed
                           ? "memset(" + Out.Name + ", 0, " + Size +
                                 (IsNew ? " * sizeof *" + Out.Name : "") + ");"
                           : ""));
}

} // namespace

void spotFreshBlock(const Stmt &S, Survey &Facts, std::vector<Waste> &Found) {
  const VarDecl *Var = soleLocalOf(S, Facts.Code);
  const std::optional<Block> Held =
      Var && Facts.Code.loopAround(&S) ? blockOf(*Var, S, Facts) : std::nullopt;
  if (!Held)
    return;
  // The pages fault wherever they are touched first.
  Found.push_back(
      {&S,
       Var,
       quoted(*Var) + " is allocated anew in each iteration",
       {{S.getSourceRange(), Allocating},
        {Held->Release->getSourceRange(), Allocating},
        {{S.getBeginLoc(), Held->Release->getEndLoc()}, Faulting}},
       [Var, Held, &S](Cure &C) { return hoistBlock(C, *Var, S, *Held); }});
}

} // namespace tma::copies
