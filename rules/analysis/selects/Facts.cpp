#include "rules/analysis/selects/Facts.h"

#include "rules/analysis/layout/Calls.h"
#include "rules/analysis/selects/Hazards.h"

#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

bool mayJumpOut(const Stmt *S, bool HoldsBreak, bool HoldsContinue) {
  if (isa<ReturnStmt, GotoStmt, IndirectGotoStmt, CoreturnStmt>(S) ||
      (isa<BreakStmt>(S) && !HoldsBreak) ||
      (isa<ContinueStmt>(S) && !HoldsContinue))
    return true;
  return llvm::any_of(operandsOf(S), [&](const Stmt *Part) {
    return mayJumpOut(Part, HoldsBreak || bodyOf(S) || isa<SwitchStmt>(S),
                      HoldsContinue || bodyOf(S));
  });
}

bool mayJumpIn(const Stmt *S, bool HoldsCases) {
  return isa<LabelStmt>(S) || (isa<SwitchCase>(S) && !HoldsCases) ||
         llvm::any_of(operandsOf(S), [&](const Stmt *Part) {
           return mayJumpIn(Part, HoldsCases || isa<SwitchStmt>(S));
         });
}

/// The test that comes first in it, and directly before each of its parts.
const Expr *conditionOf(const Stmt *S) {
  if (const auto *If = dyn_cast<IfStmt>(S))
    return If->getCond();
  if (const auto *Switch = dyn_cast<SwitchStmt>(S))
    return Switch->getCond();
  if (const auto *While = dyn_cast<WhileStmt>(S))
    return While->getCond();
  const auto *For = dyn_cast<ForStmt>(S);
  return For ? For->getCond() : nullptr;
}

/// Whether the initialiser leaves no part of it out.
bool fillsAll(const Expr *Init) {
  const QualType Type = Init->getType();
  Init = Init->IgnoreImplicit();
  const auto *Made = dyn_cast<CXXConstructExpr>(Init);
  if (Made && Made->getNumArgs() == 0) {
    const CXXRecordDecl &Class = *Made->getConstructor()->getParent();
    return Made->requiresZeroInitialization() ||
           (Class.getNumBases() == 0 &&
            llvm::all_of(Class.fields(), [](const FieldDecl *Field) {
              return Field->getType()->isScalarType() &&
                     Field->hasInClassInitializer();
            }));
  }
  if (const auto *List = dyn_cast<InitListExpr>(Init))
    return (!List->hasArrayFiller() || fillsAll(List->getArrayFiller())) &&
           llvm::all_of(List->inits(), [](const Expr *Part) {
             return Part && fillsAll(Part);
           });
  return Type->isScalarType() || isIterator(Type) ||
         isa<ImplicitValueInitExpr, StringLiteral>(Init);
}

} // namespace

bool mayJumpIn(const Stmt *S) { return mayJumpIn(S, false); }
bool mayJumpOut(const Stmt *S) { return mayJumpOut(S, false, false); }

Facts::Facts(const Surroundings &Around, const Stmt &Here) : Around(Around) {
  Changes Since;
  const auto Pass = [&](const Stmt *Earlier) {
    Since.add(Around.changesOf(Earlier));
    add(factsOf(Earlier, true), Since);
  };
  for (const Stmt *At = &Here, *Parent; (Parent = Around.parentOf(At));
       At = Parent) {
    if (const auto *Block = dyn_cast<CompoundStmt>(Parent)) {
      for (const Stmt *Earlier : llvm::reverse(llvm::make_range(
               Block->body_begin(), llvm::find(Block->body(), At)))) {
        if (mayJumpIn(Earlier))
          return;
        Pass(Earlier);
      }
      continue;
    }
    const auto *If = dyn_cast<IfStmt>(Parent);
    if (If ? If->hasInitStorage() || If->hasVarStorage()
           : bodyOf(Parent) != At || mayJumpIn(At))
      return;
    if (const Expr *Test = conditionOf(Parent)) {
      Pass(Test);
      // Where `a && b` held, both have run.
      for (const BinaryOperator *Both = logicalOf(unhinted(Test));
           Both && Both->getOpcode() == BO_LAnd && !(If && If->getElse() == At);
           Both = logicalOf(unhinted(Both->getLHS())))
        add(factsOf(Both->getRHS(), true), Since);
    }
    if (!If)
      Since.add(Around.changesOf(Parent));
    if (const auto *For = dyn_cast<ForStmt>(Parent); For && For->getInit())
      Pass(For->getInit());
  }
}

void Facts::learnFrom(const Stmt &S) {
  const Changes Made = Around.changesOf(&S);
  forget(Made);
  add(factsOf(&S, true), Made);
}

void Facts::foresee(const Stmt &S) { add(factsOf(&S, false), {}); }

void Facts::learnOf(const Expr *Object) {
  llvm::append_values(Known, Fact{Exists, Object}, Fact{Readable, Object});
}

void Facts::forget(const Changes &Made) { drop(Known, Made); }

void Facts::add(List More, const Changes &Since) {
  drop(More, Since);
  llvm::append_range(Known, More);
}

void Facts::drop(List &From, const Changes &Made) const {
  // Opaque code may also hand an object to another thread.
  const bool MayFree = Made.IsOpaque || llvm::any_of(Made.Stored, isContiguous);
  std::erase_if(From, [&](const Fact &F) {
    return (MayFree && (F.What == Dereferenced || !Around.isPrivate(F.Of))) ||
           Around.affects(Made, F.Of, /*AddressOnly=*/F.What >= Exists);
  });
}

Facts::List Facts::factsOfCall(const CallExpr &Call) const {
  List Found;
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    return Found;
  if (const Expr *Object = objectOf(Call))
    Found.push_back(
        {Object->getType()->isPointerType() ? Dereferenced : Exists, Object});
  const bool ReadsAll = selectionOf(Call).has_value() || swapOf(&Call);
  const bool IsFollowed = Callee->hasBody(Callee) && !isLibraryQuery(Call);
  for (const auto [Parameter, Argument] :
       llvm::zip(Callee->parameters(), argumentsOf(Call))) {
    if (!Argument->isLValue())
      continue;
    Found.push_back({Exists, Argument});
    // A comparison that is a function reads what an operator would.
    const Stmt *Body = IsFollowed ? Callee->getBody() : nullptr;
    const auto *Only = Body && llvm::hasSingleElement(Body->children())
                           ? dyn_cast<ReturnStmt>(*Body->child_begin())
                           : nullptr;
    const auto *Test = Only && Only->getRetValue()
                           ? dyn_cast<BinaryOperator>(bare(Only->getRetValue()))
                           : nullptr;
    if (ReadsAll || (Test && Test->isComparisonOp() &&
                     (variableOf(Test->getLHS()) == Parameter ||
                      variableOf(Test->getRHS()) == Parameter)))
      Found.push_back({Readable, Argument});
  }
  return Found;
}

/// They are in terms of the values that \p S starts with.
Facts::List Facts::factsOf(const Stmt *S, bool HasRun) const {
  List Found;
  Changes Since;
  bool MayHaveLeft = false;
  const auto Then = [&](const Stmt *Next, List More) {
    if (MayHaveLeft)
      return;
    const Changes Made = Around.changesOf(Next);
    drop(More, Since);
    // It may become readable only by being written.
    std::erase_if(More, [&](const Fact &F) {
      return !HasRun && F.What == Readable && Around.affects(Since, F.Of);
    });
    if (HasRun || !(Made.IsOpaque || Made.MayFail))
      llvm::append_range(Found, More);
    // Until a full expression ends, `i++` has changed nothing.
    if (!isa<Expr>(S) || logicalOf(S) || isa<ConditionalOperator>(S) ||
        (isa<BinaryOperator>(S) && cast<BinaryOperator>(S)->isCommaOp()))
      Since.add(Made);
    MayHaveLeft = !HasRun && (mayJumpOut(Next) || Made.MayFail ||
                              Made.IsOpaque || bodyOf(Next));
  };
  const auto Run = [&](const Stmt *Next) { Then(Next, factsOf(Next, HasRun)); };
  const auto Either = [&](const Expr *Test, const Stmt *A, const Stmt *B) {
    Run(Test);
    List Both = B ? factsOf(A, HasRun) : List();
    const List Others = B ? factsOf(B, HasRun) : List();
    std::erase_if(Both, [&](const Fact &F) {
      return llvm::none_of(Others, [&](const Fact &Other) {
        return F.What == Other.What && isSame(F.Of, Other.Of);
      });
    });
    Then(S, std::move(Both));
  };

  if (const auto *If = dyn_cast<IfStmt>(S)) {
    if (!If->hasInitStorage() && !If->hasVarStorage() && If->getCond() &&
        !mayJumpIn(If))
      Either(If->getCond(), If->getThen(), If->getElse());
  } else if (const auto *Choice = dyn_cast<ConditionalOperator>(S)) {
    Either(Choice->getCond(), Choice->getTrueExpr(), Choice->getFalseExpr());
  } else if (const BinaryOperator *Logical = logicalOf(S)) {
    Run(Logical->getLHS());
  } else if (isa<CompoundStmt, DeclStmt, ReturnStmt>(S)) {
    for (const Stmt *Part : operandsOf(S))
      if (!isa<DeclStmt>(S) ||
          llvm::none_of(cast<DeclStmt>(S)->decls(), [](const Decl *D) {
            return !isa<VarDecl>(D) || !cast<VarDecl>(D)->hasLocalStorage();
          }))
        Run(Part);
  } else if (isa<CastExpr, ParenExpr, FullExpr, UnaryOperator, BinaryOperator,
                 MemberExpr, ArraySubscriptExpr, CXXConstructExpr, InitListExpr,
                 MaterializeTemporaryExpr>(S) ||
             (isa<CallExpr>(S) &&
              !cast<CallExpr>(S)->isUnevaluatedBuiltinCall(Around.AST))) {
    llvm::for_each(operandsOf(S), Run);
    const auto *E = cast<Expr>(S);
    List Own = isa<CallExpr>(E) ? factsOfCall(*cast<CallExpr>(E)) : List();
    const auto Access = [&](Kind What, const Expr *Object) {
      Own.push_back({What, Object});
      for (const Expr *Part = Object; Part; Part = wholeOf(Part)) {
        Own.push_back({Exists, Part});
        if (const Expr *Pointer = pointerOf(Part))
          Own.push_back({Dereferenced, Pointer});
      }
    };
    if (const Expr *Object = readBy(E)) {
      Access(Readable, Object);
    } else if (const std::optional<Update> Change = updateOf(E)) {
      Access(Writable, Change->Target);
      if (HasRun || Change->Op != BO_Assign)
        Access(Readable, Change->Target);
    } else if (E == bare(E) && (E->isPRValue() || isa<CallExpr>(E))) {
      Own.push_back({Computed, E});
    }
    // What has an effect of its own is not the same the second time.
    std::erase_if(Own, [&](const Fact &F) {
      bool HasEffect = false;
      return !forEachRun(F.Of, [&](const Stmt *Part) {
        const std::optional<Update> Change = updateOf(Part);
        HasEffect |= Change && !Change->IsPostfix && Around.parentOf(Part);
      }) || HasEffect;
    });
    MayHaveLeft = false;
    Then(S, std::move(Own));
  }
  return Found;
}

bool Facts::holds(Kind What, const Expr *E) const {
  return llvm::any_of(
      Known, [&](const Fact &F) { return F.What == What && isSame(F.Of, E); });
}

bool Facts::exists(const Expr *Object) const {
  Object = bare(Object);
  if (const auto *Use = dyn_cast<DeclRefExpr>(Object))
    return !Use->getDecl()->isWeak();
  if (holds(Exists, Object) || isa<StringLiteral>(Object))
    return true;
  if (const Expr *Pointer = pointerOf(Object))
    if (isa<CXXThisExpr>(bare(Pointer)) || holds(Dereferenced, Pointer))
      return true;
  const Expr *Whole = wholeOf(Object);
  return Whole && isInBounds(Object, Around.AST) && exists(Whole);
}

bool Facts::isInitialised(const Expr *Object) const {
  const VarDecl &Var = *rootOf(Object);
  if (isa<ParmVarDecl>(Var))
    return Var.getType()->isScalarType() || isIterator(Var.getType());
  if (!Var.hasInit() || !fillsAll(Var.getInit()))
    return false;
  // In C, a jump may pass over the initialiser.
  bool IsPassed = false;
  if (!Around.AST.getLangOpts().CPlusPlus)
    if (const Stmt *Declaration = Around.parentOf(Var.getInit())) {
      const Stmt *Scope = Around.parentOf(Declaration);
      const SourceManager &SM = Around.AST.getSourceManager();
      IsPassed = isa_and_nonnull<SwitchStmt>(Around.parentOf(Scope));
      forEachStmt(Around.Function.getBody(), [&](const Stmt *S) {
        const auto *Jump = dyn_cast<GotoStmt>(S);
        const auto IsInScope = [&](SourceLocation Loc) {
          return isWithin(Loc, Scope, SM) &&
                 SM.isBeforeInTranslationUnit(Var.getLocation(), Loc);
        };
        IsPassed |= Jump && IsInScope(Jump->getLabel()->getLocation()) &&
                    !IsInScope(Jump->getGotoLoc());
      });
    }
  return !IsPassed;
}

bool Facts::mayRead(const Expr *Object) const {
  if (holds(Readable, Object))
    return true;
  const VarDecl *Var = rootOf(Object);
  if (!Var || !exists(Object))
    return false;
  if (isConstant(Object, Around.AST))
    return true;
  // No thread writes what a lambda has captured by value.
  const bool IsFixed = Object->getType().isConstQualified() &&
                       !Var->getType()->isReferenceType() &&
                       Var->hasLocalStorage();
  return (IsFixed || Around.isPrivate(Object)) && isInitialised(Object);
}

bool Facts::mayWrite(const Expr *Object) const {
  return holds(Writable, Object) ||
         (Around.isPrivate(Object) && exists(Object));
}

} // namespace tma::selects
