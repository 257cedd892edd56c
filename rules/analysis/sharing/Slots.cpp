#include "rules/analysis/sharing/Slots.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Aliasing.h"
#include "rules/analysis/effects/Evaluator.h"
#include "rules/analysis/sharing/Calls.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

bool isThreadNumber(const Stmt *S) {
  return calleeName(S) == "omp_get_thread_num";
}

class Localiser {
public:
  Localiser(const Site &Hot, Router &Routes, const UnitContext &Unit)
      : Routes(Routes), Function(*Hot.Function), AST(Unit.AST), Vars(Function),
        Aliases(AST, Vars, Unit.Opts.StrictAliasing), Result{Hot.Node},
        FusesFreely(Unit.FusesFreely) {}

  std::optional<LocalLoop> run(llvm::ArrayRef<const Expr *> Objects) {
    if (!findSurroundings())
      return std::nullopt;
    for (const Expr *Object : Objects)
      if (!addSlot(Object))
        return std::nullopt;
    const size_t Needed = Result.Slots.size();
    addNeighbours();
    const Effects Does = effectsOf(Result.Loop);
    if (!isUnderstood(Does))
      return std::nullopt;
    for (size_t Index = Result.Slots.size(); Index-- != 0;)
      if (Slot &S = Result.Slots[Index];
          !staysInPlace(S, Does) || !isAlone(S, Does) || !chooseForm(S)) {
        if (Index < Needed || S.IsAtomic)
          return std::nullopt;
        Result.Slots.erase(Result.Slots.begin() + long(Index));
      }
    Result.MayRoundDifferently =
        FusesFreely && Does.MultipliesFloats && Does.AddsFloats;
    return Result;
  }

private:
  bool isInLoop(SourceLocation Loc) const {
    return isWithin(Loc, Result.Loop, AST.getSourceManager());
  }

  void inLoop(llvm::function_ref<void(const Spot &)> Visit) const {
    walk(Function, [&](const Spot &At) {
      if (At.Function == &Function &&
          llvm::is_contained(At.Around, Result.Loop))
        Visit(At);
    });
  }

  bool findSurroundings() {
    std::vector<const Stmt *> Around;
    walk(Function, [&](const Spot &At) {
      if (At.Node == Result.Loop)
        Around = At.Around;
    });
    std::erase_if(Around, llvm::IsaPred<CapturedStmt>);
    if (Around.empty())
      return false;
    Result.Directive = dyn_cast<OMPLoopDirective>(Around.back());
    if (Result.Directive)
      Around.pop_back();
    Result.Parent = Around.back();
    const auto IsCollapsed = [](const Stmt *S) {
      const auto *Shared = dyn_cast<OMPLoopDirective>(S);
      return Shared && Shared->getLoopsNumber() > 1;
    };
    if (isa<AttributedStmt>(Result.Parent) || llvm::any_of(Around, IsCollapsed))
      return false;
    if (!Result.Directive || isa<OMPParallelForDirective>(Result.Directive))
      return true;
    // Other threads may read what the loop left as soon as its barrier falls.
    const auto *Block = dyn_cast<CompoundStmt>(Result.Parent);
    const bool IsLast = Block && Block->body_back() == Result.Directive &&
                        Around.size() > 1 &&
                        isa<OMPParallelDirective>(Around.end()[-2]);
    return isa<OMPForDirective>(Result.Directive) &&
           (IsLast || Result.Directive->hasClausesOfKind<OMPNowaitClause>());
  }

  bool addSlot(const Expr *Object) {
    if (llvm::any_of(Result.Slots, [&](const Slot &Old) {
          return isSame(Old.Object, Object, AST);
        }))
      return true;
    Slot New{Object, Object->getType()};
    if (New.Type.isVolatileQualified() || Object->refersToBitField() ||
        !isInLoop(Object->getBeginLoc()))
      return false;
    if (const auto *Atomic = New.Type->getAs<AtomicType>())
      New.Type = Atomic->getValueType();
    else if (standardName(New.Type) == "atomic")
      New.Type = firstArgument(New.Type);
    New.IsAtomic = New.Type != Object->getType();
    bool IsPlain = New.Type->isBuiltinType() && New.Type->isArithmeticType();
    inLoop([&](const Spot &At) {
      const auto *E = dyn_cast<Expr>(At.Node);
      if (!IsPlain || !E || !isSame(E, Object, AST))
        return;
      if (const std::optional<SlotUse> Use = useAt(At, New.IsAtomic))
        New.Uses.push_back(*Use);
      else
        IsPlain = false;
    });
    if (IsPlain && !New.Uses.empty())
      Result.Slots.push_back(std::move(New));
    return IsPlain && !Result.Slots.empty() &&
           Result.Slots.back().Object == Object;
  }

  /// One instruction may store two fields, so the profile need not show both.
  void addNeighbours() {
    const auto *First = dyn_cast<MemberExpr>(Result.Slots.front().Object);
    if (!First)
      return;
    forEachStmt(Result.Loop, [&](const Stmt *S) {
      const auto *Other = dyn_cast<MemberExpr>(S);
      if (!Other || !isSame(Other->getBase(), First->getBase(), AST) ||
          !isa<FieldDecl>(Other->getMemberDecl()))
        return;
      const size_t Before = Result.Slots.size();
      if (addSlot(Other) && Result.Slots.size() != Before &&
          llvm::none_of(Result.Slots.back().Uses,
                        std::mem_fn(&SlotUse::Writes)))
        Result.Slots.pop_back();
    });
  }

  Effects effectsOf(const Stmt *Code) {
    Effects Does;
    Foresight Known;
    untilSettled(Known, [&] {
      Does = {};
      Evaluator Run(Function, Vars, Known, Vocabularies.emplace_back(AST));
      Run.recordInto(Does);
      Run.run(Code);
    });
    if (Known.ResizesVector)
      Does.Obstacles.emplace_back();
    // The thread's number has no effects, and stays the same.
    forEachStmt(Code, [&](const Stmt *S) {
      if (isThreadNumber(S))
        excuse(Does, S, "omp_get_thread_num");
    });
    return Does;
  }

  void excuse(Effects &Does, const Stmt *S, llvm::StringRef About = "") const {
    const Note At = noteAt(S->getSourceRange(), "", AST);
    std::erase_if(Does.Obstacles, [&](const Note &N) {
      return N.Where == At.Where && N.Length <= At.Length &&
             llvm::StringRef(N.Message).contains(About);
    });
  }

  bool isUnderstood(Effects Does) {
    for (const Slot &S : Result.Slots)
      for (const SlotUse &Use : S.Uses)
        if (S.IsAtomic) {
          excuse(Does, Use.User);
          if (Use.Amount && !isPlainAmount(*Use.Amount))
            return false;
        }
    // An exception would leave the slots as they were before the loop.
    return Does.Obstacles.empty() &&
           llvm::all_of(Does.Failures, [](const Failure &F) {
             return bodyOf(F.Source) || isa<ArraySubscriptExpr>(F.Source);
           });
  }

  /// Its text is copied as it is, so it must not use a slot.
  bool isPlainAmount(const Expr &Amount) {
    const Effects Does = effectsOf(&Amount);
    return Does.Obstacles.empty() && Does.Failures.empty() &&
           llvm::none_of(Does.Accesses, std::mem_fn(&Access::Writes)) &&
           llvm::all_of(Result.Slots, [&](const Slot &S) {
             return usesWithin(S, &Amount) == 0 || S.IsAtomic;
           });
  }

  bool changes(const Effects &Does, const Effects &Address) const {
    return llvm::any_of(Does.Accesses, [&](const Access &Write) {
      return Write.Writes &&
             llvm::any_of(Address.Accesses, [&](const Access &Read) {
               return Aliases.relate(Write.Where, Read.Where).Kind !=
                      Relation::Disjoint;
             });
    });
  }

  /// Whether it is the same object before, in and after the loop.
  bool staysInPlace(const Slot &S, const Effects &Does) {
    const Effects Address = effectsOf(S.Object);
    const std::vector<const VarDecl *> Assigned = assignedIn(Result.Loop);
    for (const DeclRefExpr *Use : usesIn(S.Object)) {
      const VarDecl *Var = variableOf(Use);
      if (Use != S.Object && !Var->getType()->isRecordType() &&
          llvm::is_contained(Assigned, Var))
        return false;
      if (isInLoop(Var->getLocation()) && !hoist(*Var))
        return false;
    }
    if (!Address.Obstacles.empty() ||
        llvm::any_of(Address.Accesses, std::mem_fn(&Access::Writes)))
      return false;
    // What may change an index or a pointer is for the whole program to say.
    for (const Access &Write : Does.Accesses)
      for (const Access &Read : Address.Accesses)
        if (Write.Writes) {
          const Relation R = Aliases.relate(Write.Where, Read.Where);
          if (R.isOneArray())
            return false;
          if (R.Kind == Relation::MayOverlap)
            demandApart(Write.Where, Read.Where);
        }
    return true;
  }

  void demandApart(const Place &A, const Place &B) {
    const std::string This = Routes.keyOfThis(Function);
    Result.Apart.emplace_back(Routes.locate(A, This), Routes.locate(B, This));
  }

  bool hoist(const VarDecl &Var) {
    const auto *Body = dyn_cast<CompoundStmt>(bodyOf(Result.Loop));
    const auto IsNamesake = [&](const DeclRefExpr *Use) {
      return Use->getDecl() != &Var &&
             Use->getDecl()->getName() == Var.getName();
    };
    if (!Body || !Var.getInit() ||
        llvm::any_of(usesIn(Result.Loop), IsNamesake) ||
        !isThreadNumber(Var.getInit()->IgnoreParenCasts()))
      return false;
    for (const Stmt *Each : Body->body())
      if (const auto *Own = dyn_cast<DeclStmt>(Each))
        if (Own->isSingleDecl() && Own->getSingleDecl() == &Var &&
            (!Result.ThreadNumber || Result.ThreadNumber == Own))
          return (Result.ThreadNumber = Own);
    return false;
  }

  /// Whether the loop reaches it through its uses only.
  bool isAlone(const Slot &S, const Effects &Does) {
    if (S.IsAtomic)
      return true;
    const auto IsOwn = [&](const Access &A) {
      const auto *E = dyn_cast<Expr>(A.Source);
      return E && llvm::any_of(S.Uses, [&](const SlotUse &Use) {
               return E->IgnoreParenImpCasts() == Use.Object;
             });
    };
    const auto Own = llvm::find_if(Does.Accesses, IsOwn);
    if (Own == Does.Accesses.end())
      return false;
    for (const Access &A : Does.Accesses) {
      const Relation R = Aliases.relate(Own->Where, A.Where);
      if (IsOwn(A) || R.Kind == Relation::Disjoint)
        continue;
      if (R.isOneArray())
        return false;
      demandApart(Own->Where, A.Where);
    }
    return true;
  }

  bool isSetBy(const Stmt *Code, const Slot &S) const {
    const auto *Binary = dyn_cast_or_null<BinaryOperator>(Code);
    if (Binary && Binary->isCommaOp())
      return isSetBy(Binary->getLHS(), S) || isSetBy(Binary->getRHS(), S);
    return Binary && Binary->getOpcode() == BO_Assign &&
           isSame(bare(Binary->getLHS()), S.Object, AST);
  }

  /// Whether this thread has just stored to it, which shows that it may.
  bool isSetBefore(const Slot &S) {
    const auto *Block = dyn_cast<CompoundStmt>(Result.Parent);
    if (!Block || isa_and_nonnull<OMPParallelForDirective>(Result.Directive))
      return false;
    const Effects Address = effectsOf(S.Object);
    const auto *Loop = llvm::find(Block->body(), Result.whole());
    for (const Stmt *Before :
         llvm::reverse(llvm::make_range(Block->body_begin(), Loop))) {
      if (isSetBy(Before, S))
        return true;
      const Effects Does = effectsOf(Before);
      if (!isa<Expr, DeclStmt>(Before) || !Does.Obstacles.empty() ||
          changes(Does, Address))
        return false;
    }
    return false;
  }

  bool isSetByEveryIteration(const Slot &S) const {
    const Stmt *Body = bodyOf(Result.Loop);
    const auto *Block = dyn_cast<CompoundStmt>(Body);
    for (const Stmt *Each : Block ? llvm::ArrayRef<const Stmt *>(
                                        Block->body_begin(), Block->body_end())
                                  : llvm::ArrayRef(Body)) {
      const auto *E = dyn_cast<Expr>(Each);
      if (E && llvm::any_of(S.Uses, [&](const SlotUse &Use) {
            return Use.Writes && Use.User == E->IgnoreImplicit();
          }))
        return true;
      bool Leaves = false;
      forEachStmt(Each, [&](const Stmt *Inner) {
        Leaves |= isa<BreakStmt, ContinueStmt>(Inner);
      });
      if (Leaves)
        return false;
    }
    return false;
  }

  bool chooseForm(Slot &S) {
    const auto *For = dyn_cast<ForStmt>(Result.Loop);
    const bool OnlyAdds = S.Type->isIntegerType() && !S.Type->isBooleanType() &&
                          llvm::all_of(S.Uses, [](const SlotUse &Use) {
                            return Use.Sign.has_value();
                          });
    const bool IsInHeader = usesWithin(S, bodyOf(Result.Loop)) != S.Uses.size();
    if (!S.IsAtomic && For && isSetBy(For->getInit(), S) &&
        usesWithin(S, For->getInit()) == 1)
      S.Form = Slot::Fresh;
    else if (!S.IsAtomic && isSetBefore(S))
      S.Form = Slot::Copy;
    else if (OnlyAdds)
      S.Form = Slot::Delta;
    else if (!S.IsAtomic && !Result.Directive && !IsInHeader &&
             !Result.ThreadNumber && isSetByEveryIteration(S))
      S.Form = Slot::Guarded;
    else
      return false;
    return true;
  }

  size_t usesWithin(const Slot &S, const Stmt *Code) const {
    return llvm::count_if(S.Uses, [&](const SlotUse &Use) {
      return isWithin(Use.Object->getBeginLoc(), Code, AST.getSourceManager());
    });
  }

  Router &Routes;
  const FunctionDecl &Function;
  const ASTContext &AST;
  const Variables Vars;
  const Aliasing Aliases;
  LocalLoop Result;
  const bool FusesFreely;
  std::deque<Vocabulary> Vocabularies;
};

} // namespace

std::optional<LocalLoop> localise(const Site &Loop,
                                  llvm::ArrayRef<const Expr *> Objects,
                                  Router &Routes, const UnitContext &Unit) {
  return Localiser(Loop, Routes, Unit).run(Objects);
}

} // namespace tma::analysis::sharing
