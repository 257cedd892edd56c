#include "rules/analysis/vectors/Prospect.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/vectors/Callees.h"
#include "rules/analysis/vectors/Lanes.h"

using namespace clang;

namespace tma::analysis {
namespace {

constexpr unsigned MaxBranches = 4;
// AVX2 can load and store lanes of this many bits under a mask.
constexpr unsigned NarrowestMasked = 32;

class Examiner {
public:
  Examiner(const LoopNest &Nest, const InstructionMix &Code)
      : Nest(Nest), Loop(Nest.root().Source), Counted(Nest.root().Loop),
        Code(Code), All(inlinableInto(Loop)),
        Accesses(accessesIn(Nest, Nest.root())) {}

  Prospect examine(bool ByGcc) const {
    if (All.Opaque &&
        isWithin(All.Opaque->getBeginLoc(), Loop, Nest.AST.getSourceManager()))
      return because(All.Opaque,
                     "the compiler cannot see into this call, and so "
                     "cannot make it for several elements at once");
    if (!isUnderstood(Nest))
      return {looksParallel() ? Prospect::Likely : Prospect::Hopeless};
    if (Counted->Breaks)
      return because(Loop, "this loop can end early, so no iteration may start "
                           "before the last one is done");
    if (const CallExpr *Call = libraryCall())
      return because(
          Call,
          llvm::StringRef(Call->getDirectCallee()->getNameAsString())
                  .contains("sqrt")
              ? "this may have to set errno, which no vector instruction does; "
                "build with -fno-math-errno if the program does not read it"
              : "the library computes this for one number at a time, and its "
                "vector versions round differently");
    if (Code.IntegerDivisions != 0 ||
        llvm::any_of(All.Parts, [&](const Stmt *S) {
          const auto *Switch = dyn_cast<SwitchStmt>(S);
          return Switch && mayVary(Switch->getCond());
        }))
      return {};

    Preconditions Needs(Nest);
    const Lanes Side = lanesOf(Nest, Nest.root(), Needs);
    if (Side.Follows || Side.Rounds) {
      Prospect Found;
      if (Side.Follows && Side.Follows->Where.varies())
        Found = because(Side.Follows->Source,
                        "this may be the element that an earlier iteration "
                        "wrote, so the iterations must run in turn");
      Found.Is = Prospect::Serial;
      return Found;
    }
    const auto LooksUp = [](const Access *A) {
      return llvm::any_of(A->Where.Steps, [](const Step &S) {
        return S.Index.anySymbol([](const Symbol &Part) {
          return Part.Varies &&
                 llvm::is_contained({Symbol::Stored, Symbol::Unknown},
                                    Part.Kind);
        });
      });
    };
    return {.Is = Prospect::Parallel,
            .NeedsMasks = needsMasks(ByGcc),
            .Gathers = llvm::any_of(Accesses, LooksUp),
            .MayMark = !Side.RewritesMemory};
  }

private:
  /// Most loops cannot use vectors, and nobody expects them to. One that fills
  /// an array of numbers looks as if it should.
  Prospect because(const Stmt *At, llvm::StringRef Why) const {
    const auto Fills = [&](const Access *A) {
      return A->Writes && !A->When.IsConditional && !A->Where.Steps.empty() &&
             A->Where.type()->isArithmeticType() &&
             A->Where.Steps.back().Index.coefficientOf({Counted->Counter}) != 0;
    };
    if (!Counted || llvm::none_of(Accesses, Fills))
      return {};
    return {.Why = noteAt(At->getSourceRange(), Why.str(), Nest.AST)};
  }

  bool mayVary(const Expr *E) const {
    const std::vector<const VarDecl *> Assigned = assignedIn(Loop);
    return llvm::any_of(usesIn(E), [&](const DeclRefExpr *Use) {
      return Nest.isDeclaredInside(Use->getDecl()) ||
             llvm::is_contained(Assigned, variableOf(Use));
    });
  }

  /// The first that cannot move out.
  const CallExpr *libraryCall() const {
    const CallExpr *Found = nullptr;
    forEachStmt(Loop, [&](const Stmt *S) {
      const auto *Call = dyn_cast<CallExpr>(S);
      const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
      if (!Found && Callee && mayVary(Call) &&
          (staysACall(Call) ||
           (Callee->hasBody() &&
            llvm::any_of(inlinableInto(Callee->getBody()).Parts, staysACall))))
        Found = Call;
    });
    return Found;
  }

  bool dependsOnData(const Occasion &When) const {
    return When.IsConditional &&
           llvm::any_of(When.Domain, [&](const Polynomial &Test) {
             return Test.varies() &&
                    llvm::none_of(When.Loops, [&](const CountedLoop *L) {
                      return llvm::is_contained(L->Bounds, Test);
                    });
           });
  }

  bool needsMasks(bool ByGcc) const {
    // GCC keeps a floating-point operation under its test, lest it trap.
    for (const Node &N : Nest.nodes())
      for (const auto &[E, Seen] : N.Does.Evaluated)
        if (const auto *Binary = dyn_cast<BinaryOperator>(E);
            ByGcc && Binary && Binary->getType()->isFloatingType() &&
            Binary->getOpcode() != BO_Assign && dependsOnData(Seen.When) &&
            llvm::none_of(All.Parts, llvm::IsaPred<SwitchStmt>))
          return true;
    return llvm::any_of(Accesses, [&](const Access *A) {
      const auto Covers = [&](const Access *Other) {
        return Other != A && Other->Where == A->Where &&
               (Other->Writes || !A->Writes) &&
               (!dependsOnData(Other->When) ||
                Other->When.Domain != A->When.Domain);
      };
      return moves(A->Where, *Counted) && dependsOnData(A->When) &&
             Nest.AST.getTypeSize(A->Where.type()) < NarrowestMasked &&
             llvm::none_of(Accesses, Covers);
    });
  }

  bool looksParallel() const {
    const bool IsLoop = Nest.Where.isLoop();
    bool Walks = !IsLoop || isa<CXXForRangeStmt>(Loop), IsTied = false;
    for (const Stmt *S : All.Parts) {
      const auto *E = dyn_cast<Expr>(S);
      const auto *Unary = dyn_cast<UnaryOperator>(S);
      const bool Loads = isa<ArraySubscriptExpr>(S) ||
                         (Unary && Unary->getOpcode() == UO_Deref);
      const auto IsIn = [&](const Stmt *Outer) {
        return isWithin(S->getBeginLoc(), Outer, Nest.AST.getSourceManager());
      };
      Walks |= Loads;
      // The test of `while (*p)` depends on the data.
      IsTied |=
          isa<SwitchStmt, AtomicExpr, AsmStmt>(S) ||
          (E && E->getType().isVolatileQualified()) ||
          (IsLoop && IsIn(Loop) &&
           (isa<BreakStmt, ReturnStmt, GotoStmt>(S) ||
            (Loads && !isa<CXXForRangeStmt>(Loop) && !IsIn(bodyOf(Loop)))));
    }
    const auto Has = [&](AccessPattern::Shape Kind) {
      return llvm::any_of(
          Nest.Where.Measured.Accesses,
          [&](const TracedAccess &A) { return A.Pattern.Kind == Kind; });
    };
    return Walks && !IsTied && Code.Calls == 0 && Code.FloatChain == 0 &&
           Code.IntegerDivisions == 0 && Code.Branches <= MaxBranches &&
           !Has(AccessPattern::Shape::Scattered) &&
           (Has(AccessPattern::Shape::Sequential) ||
            (Nest.Where.Measured.Accesses.empty() && Code.Stores != 0));
  }

  const LoopNest &Nest;
  const Stmt *Loop;
  const CountedLoop *Counted;
  const InstructionMix &Code;
  const Inlinable All;
  const std::vector<const Access *> Accesses;
};

} // namespace

bool isUnderstood(const LoopNest &Nest) {
  return Nest.root().Loop && llvm::all_of(Nest.nodes(), [](const Node &N) {
           return N.Does.Obstacles.empty();
         });
}

Prospect prospectOf(const LoopNest &Nest, const InstructionMix &Code,
                    bool ByGcc) {
  return Examiner(Nest, Code).examine(ByGcc);
}

} // namespace tma::analysis
