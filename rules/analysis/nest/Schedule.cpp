#include "rules/analysis/nest/Schedule.h"

namespace tma::analysis {
namespace {

Schedule sinkInto(const Node &Level, const Node &Root, const LoopSet &Crossed) {
  Schedule Result;
  for (const Node *Child : Level.Children) {
    if (Crossed.contains(Child)) {
      Result.push_back({Child, sinkInto(*Child, Root, Crossed)});
      continue;
    }
    if (Result.empty() || Result.back().Of != &Root)
      Result.push_back({&Root});
    Result.back().Children.push_back(asWritten(*Child));
  }
  return Result;
}

void walk(const Schedule &Order, std::vector<const Scheduled *> &Around,
          llvm::function_ref<void(const Scheduled &,
                                  llvm::ArrayRef<const Scheduled *>)>
              Visit) {
  for (const Scheduled &Each : Order) {
    Visit(Each, Around);
    Around.push_back(&Each);
    walk(Each.Children, Around, Visit);
    Around.pop_back();
  }
}

/// 1 for a lower bound on the counter, -1 for an upper one, 0 for neither.
std::optional<int> sideOf(const Polynomial &Bound, const Symbol *Counter) {
  const Coefficient Factor = Bound.coefficientOf({Counter});
  if (Factor < -1 || Factor > 1 ||
      (Bound - Polynomial::of(Counter) * Factor).mentions(Counter))
    return std::nullopt;
  return static_cast<int>(Factor);
}

/// Fourier-Motzkin elimination, which is exact when all factors are 1 or -1.
class BoundFitter {
public:
  BoundFitter(const LoopNest &Nest,
              llvm::function_ref<bool(const Node &)> NamesRoot)
      : Nest(Nest), Root(*Nest.root().Loop), NamesRoot(NamesRoot) {}

  llvm::Error fit(Schedule &Order, const std::optional<Conjunction> &OfRoot,
                  const Conjunction &Around) {
    for (Scheduled &Each : Order) {
      if (Each.Of == &Nest.root())
        Each.NewBounds = OfRoot;
      else if (llvm::Error Refused = cross(Each, OfRoot, Around))
        return Refused;
    }
    return llvm::Error::success();
  }

  /// For perfectly nested loops in any order.
  llvm::Error fitChain(Schedule &Order) {
    std::vector<Scheduled *> Chain;
    Conjunction All;
    for (Scheduled *Each = &Order.front(); !Each->IsIntact;
         Each = &Each->Children.front()) {
      Chain.push_back(Each);
      llvm::append_range(All, Each->Of->Loop->Bounds);
    }
    Conjunction Left = All;
    for (Scheduled *Each : llvm::reverse(Chain)) {
      const CountedLoop &Loop = *Each->Of->Loop;
      Conjunction &Own = Each->NewBounds.emplace();
      for (Polynomial &Bound : std::exchange(Left, {}))
        (Bound.mentions(Loop.Counter) ? Own : Left).push_back(std::move(Bound));
      if (!hasOneLimit(Loop) || !isPlain(Loop, Own, All))
        return refuse(Loop, "the loops around it");
      llvm::append_range(Left, without(Loop.Counter, Own));
    }
    Conjunction Around;
    for (Scheduled *Each : Chain) {
      Each->NewBounds =
          tightest(*Each->NewBounds, Each->Of->Loop->Counter, Around);
      Around = Around + *Each->NewBounds;
    }
    return llvm::Error::success();
  }

private:
  /// What bounds on a counter say about the other symbols.
  static Conjunction without(const Symbol *Counter, const Conjunction &Bounds) {
    Conjunction Implied;
    for (const Polynomial &Lower : Bounds)
      for (const Polynomial &Upper : Bounds)
        if (sideOf(Lower, Counter) == 1 && sideOf(Upper, Counter) == -1)
          Implied.push_back(Lower + Upper);
    return Implied;
  }

  /// Of two limits, one may be INT_MAX for "none", to which nothing can be
  /// added.
  static bool hasOneLimit(const CountedLoop &Loop) {
    return llvm::count_if(Loop.Bounds, [&](const Polynomial &Bound) {
             return sideOf(Bound, Loop.Counter) != Loop.Increment;
           }) == 1;
  }

  llvm::Error refuse(const CountedLoop &Loop, const llvm::Twine &Cause) const {
    return Nest.refuse(Loop.Source,
                       "the bounds of this loop depend on " + Cause +
                           " in a way that cannot be turned around");
  }

  llvm::Error cross(Scheduled &Outer, const std::optional<Conjunction> &OfRoot,
                    const Conjunction &Around) {
    const CountedLoop &Loop = *Outer.Of->Loop;
    const auto UsesRoot = [&](const Polynomial &Bound) {
      return Bound.mentions(Root.Counter);
    };
    if (!NamesRoot(*Outer.Of) && llvm::none_of(Loop.Bounds, UsesRoot))
      return fit(Outer.Children, OfRoot, Around + Loop.Bounds);

    Conjunction Inner = OfRoot.value_or(Root.Bounds);
    const Conjunction Both = Around + Inner + Loop.Bounds;
    Conjunction Own;
    for (const Polynomial &Bound : Loop.Bounds)
      (UsesRoot(Bound) ? Inner : Own).push_back(Bound);
    for (const Polynomial &Implied : without(Root.Counter, Inner))
      if (Implied.mentions(Loop.Counter))
        Own.push_back(Implied);
    if (!hasOneLimit(Root) || !isPlain(Loop, Own, Both) ||
        !isPlain(Root, Inner, Both))
      return refuse(Loop, "'" + Root.Counter->Name + "'");
    Outer.NewBounds = tightest(Own, Loop.Counter, Around);
    const Conjunction Inside = Around + *Outer.NewBounds;
    return fit(Outer.Children, tightest(Inner, Root.Counter, Inside), Inside);
  }

  /// Whether the loop visits exactly the integers within such bounds.
  bool isPlain(const CountedLoop &Loop, const Conjunction &Bounds,
               const Conjunction &Domain) const {
    std::set<std::optional<int>> Sides;
    for (const Polynomial &Bound : Bounds)
      Sides.insert(sideOf(Bound, Loop.Counter));
    return Sides == std::set<std::optional<int>>{-1, 1} &&
           isa<clang::ForStmt>(Loop.Source) && !Loop.CounterIsReadLater &&
           (Loop.Increment == 1 || Loop.Increment == -1) &&
           llvm::all_of(Loop.Restrictions, [&](const Polynomial &Each) {
             return Nest.solver().implies(Domain, Each);
           });
  }

  /// Whether dropping the bound would leave a variable unused.
  bool hasSoleUse(const Polynomial &Bound) const {
    return Bound.anySymbol([&](const Symbol &S) {
      return S.Where.Declared && Nest.Vars.isLocal(S.Where.Declared) &&
             countUses(S.Where.Declared, Nest.Where.Function->getBody()) == 1;
    });
  }

  Conjunction tightest(Conjunction Bounds, const Symbol *Counter,
                       const Conjunction &Around) const {
    for (size_t Index = Bounds.size(); Index-- > 0;) {
      const Polynomial &Loose = Bounds[Index];
      if (!hasSoleUse(Loose) &&
          llvm::any_of(Bounds, [&](const Polynomial &Other) {
            return &Other != &Loose &&
                   sideOf(Other, Counter) == sideOf(Loose, Counter) &&
                   Nest.solver().implies(Around, Loose - Other);
          }))
        Bounds.erase(Bounds.begin() + static_cast<ptrdiff_t>(Index));
    }
    return Bounds;
  }

  const LoopNest &Nest;
  const CountedLoop &Root;
  llvm::function_ref<bool(const Node &)> NamesRoot;
};

} // namespace

Scheduled asWritten(const Node &N) {
  Scheduled Result{.Of = &N, .IsIntact = true};
  for (const Node *Child : N.Children)
    Result.Children.push_back(asWritten(*Child));
  return Result;
}

Schedule sink(const LoopNest &Nest, const LoopSet &Crossed) {
  return sinkInto(Nest.root(), Nest.root(), Crossed);
}

std::vector<const Node *> perfectChain(const Node &Root) {
  std::vector<const Node *> Chain{&Root};
  while (Chain.back()->Children.size() == 1 &&
         Chain.back()->Children.front()->Loop)
    Chain.push_back(Chain.back()->Children.front());
  return Chain;
}

Schedule permute(llvm::ArrayRef<const Node *> Order) {
  const Node *Deepest =
      *llvm::max_element(Order, [](const Node *A, const Node *B) {
        return A != B && B->isWithin(*A);
      });
  Schedule Result = asWritten(*Deepest).Children;
  for (const Node *Loop : llvm::reverse(Order))
    Result = Schedule{Scheduled{Loop, std::move(Result)}};
  return Result;
}

void forEachScheduled(const Schedule &Order,
                      llvm::function_ref<void(
                          const Scheduled &, llvm::ArrayRef<const Scheduled *>)>
                          Visit) {
  std::vector<const Scheduled *> Around;
  walk(Order, Around, Visit);
}

llvm::Error fitBounds(Schedule &Order, const LoopNest &Nest,
                      llvm::function_ref<bool(const Node &)> NamesRoot) {
  return BoundFitter(Nest, NamesRoot).fit(Order, std::nullopt, {});
}

llvm::Error fitPermutedBounds(Schedule &Order, const LoopNest &Nest) {
  return BoundFitter(Nest, nullptr).fitChain(Order);
}

} // namespace tma::analysis
