#include "rules/analysis/nest/Preconditions.h"

namespace tma::analysis {
namespace {

constexpr Coefficient BusyTrips = 8;

/// The last value of a counter that moves by one up to a single limit.
std::optional<Polynomial> lastValue(const CountedLoop &Loop) {
  if (Loop.Bounds.size() != 2 || (Loop.Increment != 1 && Loop.Increment != -1))
    return std::nullopt;
  return Polynomial::of(Loop.Counter) + Loop.Bounds.back() * Loop.Increment;
}

/// `2 * n - 1 >= 0` as `n - 1 >= 0`.
Polynomial lowestTerms(const Polynomial &Condition) {
  const Coefficient Constant = Condition.constantTerm();
  const auto [Divisor, Reduced] = (Condition - Constant).factored();
  return Reduced + (Constant - (Constant < 0 ? Divisor - 1 : 0)) / Divisor;
}

/// At least \p Value: a wide value that wraps only gets larger.
Polynomial withSubtrahendsUnwrapped(const Polynomial &Value,
                                    const SymbolTable &Symbols) {
  return Value.substitute([&](const Symbol &S) {
    const bool IsSubtracted =
        S.Kind == Symbol::Wrapped && Symbols.isWide(S.Type) &&
        Value.divide(&S).first.asConstant().value_or(0) < 0;
    return IsSubtracted ? S.Operands.front() : Polynomial::of(&S);
  });
}

} // namespace

bool mayFault(const Symbol &S) {
  if (S.Kind == Symbol::Quotient || S.Kind == Symbol::Remainder)
    return S.Operands[1].folded().asConstant().value_or(0) <= 0;
  return S.Name == "<<" || S.Name == ">>" || S.Where.mayBeInvalid();
}

Preconditions::Preconditions(const LoopNest &Nest) : Nest(&Nest) {
  for (const Node &N : Nest.nodes()) {
    if (!N.Loop)
      continue;
    const Symbol *Counter = N.Loop->Counter;
    Conjunction Running = Busy + N.Loop->Bounds;
    for (const Polynomial &Bound : N.Loop->Bounds)
      Running.push_back(Bound.substitute(
          Counter, Polynomial::of(Counter) + N.Loop->Increment * BusyTrips));
    if (Nest.solver().mayHold(Running))
      Busy = std::move(Running);
  }
}

bool Preconditions::attempt(llvm::function_ref<bool()> Change) {
  Preconditions Before = *this;
  if (Change())
    return true;
  *this = std::move(Before);
  return false;
}

bool Preconditions::require(const Polynomial &Condition,
                            const Conjunction &Region) {
  Solver &Solve = Nest->solver();
  if (Solve.implies(Conditions + Region, Condition))
    return true;
  return !Condition.varies() && attempt([&] {
    if (!requireComputable(Condition))
      return false;
    Conditions.push_back(lowestTerms(Condition));
    return Solve.mayHold(Conditions + Busy);
  });
}

bool Preconditions::requireThroughout(const Polynomial &Condition,
                                      const Conjunction &Region) {
  Solver &Solve = Nest->solver();
  const Conjunction Known = Conditions + Region;
  if (Solve.implies(Known, Condition))
    return true;
  // `n * rows + columns` is not negative if none of the three is.
  for (const Symbol *Stride : stridesIn(Condition)) {
    const auto [Rows, Columns] = Condition.divide(Stride);
    for (const int Borrowed : {0, 1})
      if (Solve.implies(Known, Polynomial::of(Stride)) &&
          Solve.implies(Known, Columns + Polynomial::of(Stride) * Borrowed) &&
          requireThroughout(Rows - Borrowed, Region))
        return true;
  }
  return requireBound(Solve.upperBound(-Condition, Region), 0, Region);
}

bool Preconditions::requireComputable(const Polynomial &Value) {
  return attempt([&] {
    return !Value.anySymbol([&](const Symbol &S) {
      if (!mayFault(S))
        return false;
      const Origin *From = Nest->originOf(&S);
      if (!From || llvm::is_contained(Pending, &S))
        return true;
      Pending.push_back(&S);
      const bool IsReached = requireReached(From->When);
      Pending.pop_back();
      return !IsReached;
    });
  });
}

bool Preconditions::requireCorner(
    llvm::ArrayRef<const CountedLoop *> Loops,
    std::vector<std::pair<const Symbol *, Polynomial>> Chosen) {
  if (Loops.empty())
    return true;
  const CountedLoop &Loop = *Loops.consume_front();
  const auto Fixed = [&](Polynomial Value) {
    for (const auto &[Counter, At] : Chosen)
      Value = Value.substitute(Counter, At);
    return Value;
  };
  // The first iteration will do, unless an inner loop is empty just then.
  for (const std::optional<Polynomial> &At :
       {std::optional(Loop.Start), lastValue(Loop)}) {
    if (!At)
      continue;
    Chosen.emplace_back(Loop.Counter, Fixed(*At));
    // The start is sure to be a whole number of steps from itself.
    const auto Holds = [&](const Polynomial &Bound) {
      return (Loop.Increment != 1 && Loop.Increment != -1 &&
              Bound.mentions(Loop.Counter) &&
              llvm::is_contained(Loop.Restrictions, Bound)) ||
             require(Fixed(Bound));
    };
    if (attempt([&] {
          return llvm::all_of(Loop.Restrictions + Loop.Bounds, Holds) &&
                 requireCorner(Loops, Chosen);
        }))
      return true;
    Chosen.pop_back();
  }
  return false;
}

bool Preconditions::requireReached(const Occasion &When) {
  return !When.IsConditional && requireCorner(When.Loops, {});
}

bool Preconditions::requireBound(const std::optional<Solver::Bound> &Top,
                                 const Polynomial &Ceiling,
                                 const Conjunction &Region) {
  return Top && attempt([&] {
           return llvm::all_of(
               Top->Provided + Conjunction{Ceiling - Top->Value},
               [&](const Polynomial &P) { return require(P, Region); });
         });
}

bool Preconditions::requireLongRows(const Polynomial &Excess,
                                    const Conjunction &Region) {
  for (const auto &[Product, Factor] : Excess.terms()) {
    const Symbol *Length = Product.size() == 1 ? Product.front() : nullptr;
    if (Factor != -1 || !Length || Length->Kind != Symbol::Length ||
        !Length->Varies || Length->Where.Steps.back().Kind != Step::Owned)
      continue;
    const Place Rows = Length->Where.prefix(Length->Where.Steps.size() - 1);
    const std::optional<Solver::Bound> Top =
        Nest->solver().upperBound(Excess + Polynomial::of(Length), Region);
    if (Rows.varies() || Rows.mayBeInvalid() || !Top ||
        !Top->Provided.empty() || !requireComputable(Top->Value))
      return false;
    if (llvm::none_of(RowLengths, [&](const RowLength &Old) {
          return Old.Row.isLike(Length->Where) &&
                 Old.Row.prefix(Rows.Steps.size()) == Rows &&
                 Old.Length == Top->Value + 1;
        }))
      RowLengths.push_back({Length->Where, Top->Value + 1});
    return true;
  }
  return false;
}

bool Preconditions::excludeCase(const Conjunction &Given,
                                const Conjunction &Others) {
  if (!Nest->solver().mayHold(Conditions + Given + Others))
    return true;
  for (size_t Index = Others.size(); Index-- > 0;) {
    Conjunction Rest = Others;
    Rest.erase(Rest.begin() + static_cast<ptrdiff_t>(Index));
    Rest = Given + Rest;
    const Polynomial Excess = withoutWrapping(
        withSubtrahendsUnwrapped(Others[Index], Nest->symbols()), Rest);
    if (requireLongRows(Excess, Rest) ||
        requireBound(Nest->solver().upperBound(Excess, Rest), -1, Rest))
      return true;
  }
  return false;
}

bool Preconditions::exclude(const Conjunction &Given,
                            const Conjunction &Others) {
  return attempt([&] {
    return llvm::all_of(
        casesOf(Others).value_or(std::vector<Conjunction>{Others}),
        [&](const Conjunction &Case) { return excludeCase(Given, Case); });
  });
}

bool Preconditions::exclude(const Failure &F) {
  Conjunction Given;
  for (const CountedLoop *Loop : F.When.Loops)
    Given = Given + Loop->Bounds + Loop->Restrictions;
  Conjunction Others;
  for (const Polynomial &Each : F.When.Domain)
    if (!llvm::is_contained(Given, Each))
      Others.push_back(Each);
  return exclude(Given, Others);
}

Polynomial Preconditions::withoutWrapping(const Polynomial &Index,
                                          const Conjunction &Domain) {
  const SymbolTable &Symbols = Nest->symbols();
  return Index.substitute([&](const Symbol &S) {
    if (S.Kind != Symbol::Wrapped)
      return Polynomial::of(&S);
    const Polynomial Operand = withoutWrapping(S.Operands.front(), Domain);
    const auto [Least, Greatest] = Symbols.rangeOf(S.Type);
    const bool Fits = attempt([&] {
      return requireThroughout(Operand - Least, Domain) &&
             (Symbols.isWide(S.Type) ||
              requireThroughout(Greatest - Operand, Domain));
    });
    return Fits ? Operand : Polynomial::of(&S);
  });
}

} // namespace tma::analysis
