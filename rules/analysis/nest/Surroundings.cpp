#include "rules/analysis/nest/Surroundings.h"

using namespace clang;

namespace tma::analysis {
namespace {

class FactFinder {
public:
  FactFinder(const Site &Loop, const Variables &Vars, const Aliasing &Aliases,
             Vocabulary &Words)
      : Loop(Loop), Vars(Vars), Aliases(Aliases), Words(Words) {}

  Conjunction find() {
    // Only what the loop itself computes may be used in a fix.
    const auto OriginsInLoop = Words.Origins;
    std::vector<const Symbol *> Pending(OriginsInLoop.keys().begin(),
                                        OriginsInLoop.keys().end());
    std::ranges::sort(Pending, {}, &Symbol::Id);
    addBounds(Loop.Parent);
    llvm::SmallPtrSet<const Symbol *, 16> Seen;
    for (size_t Next = 0, Scanned = 0;; ++Next) {
      for (; Scanned < Facts.size(); ++Scanned)
        Facts[Scanned].anySymbol([&](const Symbol &S) {
          Pending.push_back(&S);
          return false;
        });
      if (Next == Pending.size())
        break;
      if (Seen.insert(Pending[Next]).second)
        addInitialValue(*Pending[Next]);
    }
    Words.Origins = OriginsInLoop;
    return Facts;
  }

private:
  bool contains(const Stmt *Outer, SourceLocation Loc) const {
    return isWithin(Loc, Outer,
                    Loop.Function->getASTContext().getSourceManager());
  }

  /// Whether a symbol has kept its value from \p Since up to the loop.
  bool isSteady(const Symbol &S, SourceLocation Since) const {
    if (S.Kind != Symbol::Stored && S.Kind != Symbol::Length)
      return !S.Varies;
    if (!S.Where.Steps.empty() || S.Kind == Symbol::Length)
      return false;
    const Stmt *Counted = OuterCounters.lookup(S.Where.Declared);
    return Counted ? contains(Counted, Since)
                   : Vars.isUnchanged(S.Where.Declared);
  }

  void addBounds(const Site *Outer) {
    if (!Outer)
      return;
    addBounds(Outer->Parent);
    if (!isa<ForStmt>(Outer->Node))
      return;
    Foresight Nothing;
    // What the body does is not looked at, so it might leave early.
    Nothing.LeftEarly.insert(Outer->Node);
    Effects Header;
    Evaluator Code(*Loop.Function, Vars, Nothing, Words);
    Code.recordInto(Header);
    Code.runLoop(Outer->Node, [&](const CountedLoop *Counted) {
      if (!Counted || !Vars.isLocal(Counted->Variable) ||
          !Vars.isUnaliased(Counted->Variable))
        return;
      OuterCounters[Counted->Variable] = Outer->Node;
      const Polynomial Value =
          Words.Symbols.stored(Place::of(Counted->Variable));
      // A counter that may wrap or pass its limit need not stay within bounds.
      if (Counted->MayRunAway ||
          (!Header.Failures.empty() && Counted->Start != 0))
        return;
      for (const Polynomial &Bound : Counted->Bounds + Counted->Restrictions) {
        const Polynomial Fact = Bound.substitute(Counted->Counter, Value);
        if (!Fact.anySymbol([&](const Symbol &S) {
              return !isSteady(S, Outer->Node->getBeginLoc());
            }))
          Facts.push_back(Fact);
      }
    });
  }

  /// Whether nothing from a declaration up to the loop's end can change what
  /// was read for it. A label there is an obstacle, so no jump comes in.
  bool areUntouchedSince(const VarDecl &Var,
                         llvm::ArrayRef<Access> Reads) const {
    llvm::SmallVector<const Stmt *> Between;
    forEachStmt(Loop.Function->getBody(), [&](const Stmt *S) {
      if (!isa<CompoundStmt>(S) || !contains(S, Var.getLocation()))
        return;
      Between.clear();
      for (const Stmt *Child : S->children()) {
        if (!Between.empty() || contains(Child, Var.getLocation()))
          Between.push_back(Child);
        if (contains(Child, Loop.Node->getBeginLoc()))
          break;
      }
    });
    Foresight Known;
    Effects Done;
    Vocabulary Scratch(Var.getASTContext());
    untilSettled(Known, [&] {
      Done = {};
      Evaluator Code(*Loop.Function, Vars, Known, Scratch);
      Code.recordInto(Done);
      for (const Stmt *S : Between)
        Code.run(S);
    });
    const auto IsSafe = [&](const Access &Read) {
      return llvm::all_of(Known.Written, [&](const Place &Written) {
        return Aliases.relate(Written, Read.Where).Kind == Relation::Disjoint;
      });
    };
    // A write to a variable that was private for a while has left no trace.
    const auto IsOlder = [&](const Access &Read) {
      const VarDecl *Named =
          Read.Where.Steps.empty() ? Read.Where.Declared : nullptr;
      return !Named || !Vars.isLocal(Named) || Vars.isUnchanged(Named) ||
             (OuterCounters.contains(Named) &&
              contains(OuterCounters.lookup(Named), Var.getLocation()));
    };
    return !Between.empty() && Done.Obstacles.empty() &&
           llvm::all_of(Reads, IsSafe) && llvm::all_of(Reads, IsOlder);
  }

  void addInitialValue(const Symbol &S) {
    const VarDecl *Var = S.Where.Declared;
    if (S.Kind != Symbol::Stored || !S.Where.Steps.empty() ||
        isa<ParmVarDecl>(Var) || !Vars.isLocal(Var) || !Var->hasInit() ||
        !Vars.isUnchanged(Var))
      return;
    Foresight Nothing;
    Effects Done;
    Evaluator Code(*Loop.Function, Vars, Nothing, Words);
    Code.recordInto(Done);
    Polynomial Value = Code.integer(Var->getInit());
    if (!Done.Obstacles.empty() || Nothing.size() != 0 || Value.varies())
      return;
    // Like the variable, it may then stand for a negative number.
    if (const Symbol *Whole = Value.asSymbol();
        Whole && Whole->Kind == Symbol::Wrapped && Words.Symbols.isWide(S.Type))
      Value = Whole->Operands.front();

    const bool IsSteady = !Value.anySymbol([&](const Symbol &Part) {
      return !isSteady(Part, Var->getLocation());
    });
    if (IsSteady || areUntouchedSince(*Var, Done.Accesses))
      llvm::append_range(Facts, equal(Polynomial::of(&S), Value));
  }

  const Site &Loop;
  const Variables &Vars;
  const Aliasing &Aliases;
  Vocabulary &Words;
  llvm::DenseMap<const VarDecl *, const Stmt *> OuterCounters;
  Conjunction Facts;
};

} // namespace

Conjunction factsAround(const Site &Loop, const Variables &Vars,
                        const Aliasing &Aliases, Vocabulary &Words) {
  return FactFinder(Loop, Vars, Aliases, Words).find();
}

} // namespace tma::analysis
