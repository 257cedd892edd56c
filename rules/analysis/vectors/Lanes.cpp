#include "rules/analysis/vectors/Lanes.h"

using namespace clang;

namespace tma::analysis {
namespace {

class LaneChecker {
public:
  LaneChecker(const LoopNest &Nest, const Node &Loop, Preconditions &Needs)
      : Nest(Nest), Outer(Loop.When.Loops), Loop(*Loop.Loop),
        Counter(Polynomial::of(this->Loop.Counter)), Depends(Nest, Needs) {
    llvm::copy_if(accessesIn(Nest, Loop), std::back_inserter(Accesses),
                  [&](const Access *A) {
                    return !A->Reduces ||
                           A->Reduces->Operator != Reduction::Count;
                  });
  }

  Lanes check(std::optional<Polynomial> Pivot) {
    Lanes Found{.Pivot = std::move(Pivot)};
    std::vector<Conjunction> Pieces{{}};
    if (Found.Pivot)
      Pieces = {{*Found.Pivot - Counter - 1}, {Counter - *Found.Pivot - 1}};
    for (const Access *Write : Accesses)
      for (const Access *Other : Accesses)
        if (Write->Writes)
          for (const Conjunction &Piece : Pieces)
            check(*Write, *Other, Piece, Found);
    return Found;
  }

  /// The one iteration that writes what all of them read, as with `row[k]`.
  std::optional<Polynomial> pivotFor(const Access &Read) const {
    if (Read.Writes || Read.Where.Steps.empty() || moves(Read.Where, Loop) ||
        Loop.Increment != 1 || !isa<ForStmt>(Loop.Source))
      return std::nullopt;
    for (const Access *Write : Accesses) {
      if (!Write->Writes || !Write->Where.isLike(Read.Where))
        continue;
      Polynomial At = Counter + unwrapped(Read.Where.Steps.back().Index -
                                          Write->Where.Steps.back().Index);
      if (!At.anySymbol([&](const Symbol &S) {
            return S.Kind == Symbol::Counter
                       ? !llvm::is_contained(
                             llvm::map_range(
                                 Outer, std::mem_fn(&CountedLoop::Counter)),
                             &S)
                       : S.Kind != Symbol::Constant &&
                             !isRegister(S.Where, Nest.Vars);
          }))
        return At;
    }
    return std::nullopt;
  }

private:
  void check(const Access &Write, const Access &Other, const Conjunction &Piece,
             Lanes &Found) {
    const Relation Between = Nest.Aliases.relate(Write.Where, Other.Where);
    if (!Between.isOneArray())
      return;
    // Compilers keep a partial result in each lane, or the last value.
    if (!moves(Write.Where, Loop) && Write.Where == Other.Where &&
        Other.Writes &&
        (Write.Reduces ? Other.Reduces &&
                             Write.Reduces->Operator == Other.Reduces->Operator
                       : !Other.Reduces)) {
      if (Write.Reduces && Write.Reduces->Hazard == Reduction::Rounds)
        Found.Rounds = &Write;
      // They may be in two statements, which must then keep their turns.
      if (Found.Rounds == &Write || &Write != &Other)
        Found.Serial.insert({&Write, &Other});
      Found.RewritesMemory |= !isRegister(Write.Where, Nest.Vars) ||
                              !Write.Where.type()->isIntegerType();
      return;
    }
    const bool Follows = mayPrecede(Write, Other, Between.SharedSteps, Piece);
    if (Follows && (!Found.Follows || (Found.Follows->Writes && !Other.Writes)))
      Found.Follows = &Other;
    if (Follows || mayPrecede(Other, Write, Between.SharedSteps, Piece)) {
      Found.AreIndependent = false;
      Found.Serial.insert({&Write, &Other});
    }
    for (size_t Step = 0; Step < Between.SharedSteps; ++Step)
      if (!(Write.Where.Steps[Step].Index - Other.Where.Steps[Step].Index)
               .folded()
               .asConstant())
        Found.Doubtful = &Other;
  }

  /// Whether \p Second may touch the element of \p First in a later iteration
  /// of the same pass.
  bool mayPrecede(Access First, Access Second, size_t Steps,
                  const Conjunction &Piece) {
    SymbolTable &Symbols = Nest.symbols();
    Conjunction &Order = First.When.Domain;
    Order.push_back((Symbols.primed(Counter) - Counter) *
                        (Loop.Increment > 0 ? 1 : -1) -
                    1);
    for (const CountedLoop *Around : Outer) {
      const Polynomial Same = Polynomial::of(Around->Counter);
      llvm::append_range(Order, equal(Same, Symbols.primed(Same)));
    }
    llvm::append_range(Order, Piece);
    llvm::append_range(Second.When.Domain, Piece);
    return Depends.mayMeet(First, Second, Steps);
  }

  const LoopNest &Nest;
  llvm::ArrayRef<const CountedLoop *> Outer;
  const CountedLoop &Loop;
  Polynomial Counter;
  Dependences Depends;
  std::vector<const Access *> Accesses;
};

} // namespace

bool moves(const Place &Where, const CountedLoop &Loop) {
  return llvm::any_of(Where.Steps, [&](const Step &S) {
    return S.Index.anySymbol([&](const Symbol &Part) {
      return &Part == Loop.Counter || Part.Kind == Symbol::Unknown;
    });
  });
}

bool isRegister(const Place &Where, const Variables &Vars) {
  const VarDecl *Var = Where.Steps.empty() ? Where.Declared : nullptr;
  return Var && Vars.isLocal(Var) &&
         (Vars.isUnaliased(Var) || (Var->getType()->isScalarType() &&
                                    Var->getType().isConstQualified()));
}

std::vector<const Access *> accessesIn(const LoopNest &Nest,
                                       const Node &Outer) {
  std::vector<const Access *> All;
  for (const Node &N : Nest.nodes())
    if (N.isWithin(Outer))
      llvm::append_range(All, llvm::make_pointer_range(N.Does.Accesses));
  return All;
}

Lanes lanesOf(const LoopNest &Nest, const Node &Loop, Preconditions &Needs) {
  // What is not understood may depend on anything.
  if (llvm::any_of(Nest.nodes(), [&](const Node &N) {
        return N.isWithin(Loop) && !N.Does.Obstacles.empty();
      }))
    return {.AreIndependent = false};
  const Preconditions Before = Needs;
  LaneChecker Checker(Nest, Loop, Needs);
  Lanes Whole = Checker.check(std::nullopt);
  if (!Whole.Follows)
    return Whole;
  Needs = Before;
  if (const auto Pivot = Checker.pivotFor(*Whole.Follows))
    if (Lanes Split = Checker.check(Pivot); !Split.Follows)
      return Split;
  Needs = Before;
  return Whole;
}

} // namespace tma::analysis
