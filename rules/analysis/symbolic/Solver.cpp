#include "rules/analysis/symbolic/Solver.h"

#include <isl/constraint.h>
#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

namespace tma::analysis {
namespace {

// Some tens of milliseconds for one question.
constexpr unsigned long MaxOperations = 200'000;
// Beyond this, the definitions of further symbols are left out.
constexpr int MaxCases = 128;

using Set =
    std::unique_ptr<isl_set, decltype([](isl_set *S) { isl_set_free(S); })>;

/// Holds if one of its conjunctions does. They exclude each other.
using Cases = std::vector<Conjunction>;

Cases definitionOf(const Symbol &S, const SymbolTable &Symbols) {
  const Polynomial Self = Polynomial::of(&S);
  const auto When = [&](const Conjunction &If, const Polynomial &Value) {
    return If + equal(Self, Value);
  };
  const std::vector<Polynomial> &Op = S.Operands;
  switch (S.Kind) {
  case Symbol::Constant:
    return {When({}, Op[0])};
  case Symbol::Min:
    return {When({Op[1] - Op[0]}, Op[0]), When({Op[0] - Op[1] - 1}, Op[1])};
  case Symbol::Max:
    return {When({Op[0] - Op[1]}, Op[0]), When({Op[1] - Op[0] - 1}, Op[1])};
  case Symbol::Select:
    return {When({Op[0]}, Op[1]), When({negated(Op[0])}, Op[2])};
  case Symbol::Quotient: {
    const std::optional<Coefficient> By = Op[1].folded().asConstant();
    if (!By || *By <= 0)
      return {{}};
    const Polynomial Rest = Op[0] - Self * *By;
    return {{Op[0], Rest, *By - 1 - Rest},
            {negated(Op[0]), -Rest, *By - 1 + Rest}};
  }
  case Symbol::Remainder:
    return {{Op[0], Op[1] - 1, Self, Op[1] - 1 - Self},
            {negated(Op[0]), Op[1] - 1, -Self, Op[1] - 1 + Self},
            {-Op[1]}};
  case Symbol::Wrapped: {
    const auto [Least, Greatest] = Symbols.rangeOf(S.Type);
    if (Symbols.isWide(S.Type))
      return {When({Op[0]}, Op[0]), {negated(Op[0]), Self - Greatest / 2}};
    return {When({Op[0] - Least, Greatest - Op[0]}, Op[0]),
            {Least - 1 - Op[0], Self - Least, Greatest - Self},
            {Op[0] - Greatest - 1, Self - Least, Greatest - Self}};
  }
  default:
    return {{}};
  }
}

/// Conditions, with all that is known of the symbols in them, as an isl set.
class Problem {
public:
  /// With \p KeepNames, isl is not told the values of named constants, so that
  /// it gives its answers in the user's own terms.
  Problem(isl_ctx *Context, const SymbolTable &Symbols,
          const Conjunction &Conditions, bool KeepNames = false)
      : Context(Context), KeepNames(KeepNames) {
    isl_ctx_reset_operations(Context);
    Clauses.push_back({Conditions});
    llvm::SmallPtrSet<const Symbol *, 16> Defined;
    // Definitions add clauses, which may bring further symbols.
    size_t Next = 0;
    while (Next < Clauses.size())
      for (const Conjunction &Case : Cases(Clauses[Next++]))
        for (const Polynomial &Each : Case)
          for (const Polynomial Linear = linear(Each);
               const auto &[Product, Factor] : Linear.terms())
            addVariable(Product, Symbols, Defined);
  }

  Set solutions() const {
    Conjunction Certain;
    for (const Cases &Clause : Clauses)
      if (Clause.size() == 1)
        llvm::append_range(Certain, Clause.front());
    Set All = setOf(Certain);
    for (const Cases &Clause : Clauses) {
      if (Clause.size() == 1)
        continue;
      Set Any(isl_set_empty(space()));
      for (const Conjunction &Case : Clause) {
        Set Both(
            isl_set_intersect(isl_set_copy(All.get()), setOf(Case).release()));
        if (isl_set_is_empty(Both.get()) != isl_bool_true)
          Any.reset(isl_set_union_disjoint(Any.release(), Both.release()));
      }
      if (isl_set_n_basic_set(Any.get()) <= MaxCases)
        All = std::move(Any);
    }
    return All;
  }

  Set setOf(const Conjunction &Conditions) const {
    isl_basic_set *Result = isl_basic_set_universe(space());
    for (const Polynomial &Each : Conditions) {
      isl_constraint *Row =
          isl_constraint_alloc_inequality(isl_local_space_from_space(space()));
      const Polynomial Linear = linear(Each);
      for (const auto &[Product, Factor] : Linear.terms())
        Row = Product.empty()
                  ? isl_constraint_set_constant_val(Row, valueOf(Factor))
                  : isl_constraint_set_coefficient_val(
                        Row, isl_dim_set, positionOf(Product), valueOf(Factor));
      Result = isl_basic_set_add_constraint(Result, Row);
    }
    return Set(isl_set_from_basic_set(Result));
  }

  /// Frees every variable that varies, but for \p Kept.
  Set forgetVarying(Set Points, const Symbol *Kept = nullptr) const {
    for (const auto [Position, Product] : llvm::enumerate(Variables))
      if (Product != Monomial{Kept} && Polynomial(Product, 1).varies())
        Points.reset(
            isl_set_eliminate(Points.release(), isl_dim_set, Position, 1));
    return Points;
  }

  /// The inequalities that describe any part of the set.
  Conjunction faces(Set Points) const {
    Points.reset(isl_set_remove_divs(Points.release()));
    Conjunction Faces;
    isl_basic_set_list *Parts = isl_set_get_basic_set_list(Points.get());
    for (int Part = 0; Part < isl_basic_set_list_size(Parts); ++Part) {
      isl_basic_set *Convex = isl_basic_set_list_get_at(Parts, Part);
      isl_constraint_list *Rows = isl_basic_set_get_constraint_list(Convex);
      for (int Index = 0; Index < isl_constraint_list_size(Rows); ++Index) {
        isl_constraint *Row = isl_constraint_list_get_at(Rows, Index);
        if (const std::optional<Polynomial> Face = polynomialOf(Row)) {
          Faces.push_back(*Face);
          if (isl_constraint_is_equality(Row) == isl_bool_true)
            Faces.push_back(-*Face);
        }
        isl_constraint_free(Row);
      }
      isl_constraint_list_free(Rows);
      isl_basic_set_free(Convex);
    }
    isl_basic_set_list_free(Parts);
    return Faces;
  }

private:
  Polynomial linear(const Polynomial &Value) const {
    return KeepNames ? Value : Value.folded();
  }

  void addVariable(const Monomial &Product, const SymbolTable &Symbols,
                   llvm::SmallPtrSetImpl<const Symbol *> &Defined) {
    if (Product.empty() || llvm::is_contained(Variables, Product))
      return;
    Variables.push_back(Product);
    for (const Symbol *S : Product) {
      if (!Defined.insert(S).second || S->Kind == Symbol::Constant)
        continue;
      // Only the sign: the far ends of a range would pass for loop bounds.
      const std::optional<Range> Own = Symbols.rangeOf(*S);
      if (Own && Own->Least == 0)
        Clauses.push_back({{Polynomial::of(S)}});
      if (Own && !KeepNames && Own->Greatest <= UINT32_MAX)
        Clauses.push_back({{Polynomial::of(S) - Own->Least,
                            Own->Greatest - Polynomial::of(S)}});
      Clauses.push_back(definitionOf(*S, Symbols));
    }
  }

  isl_space *space() const {
    return isl_space_set_alloc(Context, 0, Variables.size());
  }

  int positionOf(const Monomial &Product) const {
    return static_cast<int>(llvm::find(Variables, Product) - Variables.begin());
  }

  isl_val *valueOf(Coefficient Number) const {
    const Coefficient Magnitude = Number < 0 ? -Number : Number;
    const uint64_t Words[] = {static_cast<uint64_t>(Magnitude),
                              static_cast<uint64_t>(Magnitude >> 64)};
    isl_val *Value = isl_val_int_from_chunks(Context, 2, sizeof *Words, Words);
    return Number < 0 ? isl_val_neg(Value) : Value;
  }

  std::optional<Polynomial> polynomialOf(isl_constraint *Row) const {
    Polynomial Sum;
    bool Fits = true;
    const auto Add = [&](const Monomial &Product, isl_val *Factor) {
      Fits &= Factor && std::abs(isl_val_get_d(Factor)) < 0x1p48;
      if (Fits)
        Sum += {Product, isl_val_get_num_si(Factor)};
      isl_val_free(Factor);
    };
    Add({}, isl_constraint_get_constant_val(Row));
    for (const Monomial &Product : Variables)
      Add(Product, isl_constraint_get_coefficient_val(Row, isl_dim_set,
                                                      positionOf(Product)));
    return Fits ? std::optional(Sum) : std::nullopt;
  }

  isl_ctx *Context;
  bool KeepNames;
  std::vector<Cases> Clauses;
  std::vector<Monomial> Variables;
};

} // namespace

Solver::Solver(SymbolTable &Symbols, Conjunction Facts)
    : Symbols(Symbols), Facts(std::move(Facts)),
      Context(isl_ctx_alloc(), isl_ctx_free) {
  isl_options_set_on_error(Context.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(Context.get(), MaxOperations);
}

bool Solver::mayHold(const Conjunction &Conditions) {
  const auto [Answer, IsNew] = KnownToHold.try_emplace(Conditions);
  if (IsNew) {
    const Problem Question(Context.get(), Symbols, Conditions + Facts);
    Answer->second =
        isl_set_is_empty(Question.solutions().get()) != isl_bool_true;
  }
  return Answer->second;
}

bool Solver::alwaysInhabited(const Conjunction &Region,
                             const Conjunction &Premise) {
  // Freeing a symbol that has a definition would let it take any value.
  for (const Polynomial &Each : Region)
    for (const auto &[Product, Factor] : Each.terms())
      if (Polynomial(Product, 1).varies() &&
          (Product.size() > 1 || Product.front()->Kind != Symbol::Counter))
        return false;
  const Problem Question(Context.get(), Symbols, Region + Premise + Facts);
  const Set Inhabited = Question.forgetVarying(Question.setOf(Region));
  return isl_set_is_subset(Question.setOf(Premise + Facts).get(),
                           Inhabited.get()) == isl_bool_true;
}

std::optional<Polynomial> Solver::linearUpperBound(const Polynomial &Value,
                                                   const Conjunction &Region) {
  const auto [Answer, IsNew] = KnownBounds.try_emplace({Value, Region});
  if (IsNew)
    Answer->second = findUpperBound(Value, Region);
  return Answer->second;
}

std::optional<Polynomial> Solver::findUpperBound(const Polynomial &Value,
                                                 const Conjunction &Region) {
  const Polynomial Top = Symbols.unknown();
  const Problem Question(Context.get(), Symbols, Region + equal(Top, Value),
                         /*KeepNames=*/true);
  std::optional<Polynomial> Best;
  Conjunction Tried;
  // Such a limit may be LONG_MAX, which no guard can multiply.
  const auto HasWide = [&](const Polynomial &Bound) {
    return Bound.anySymbol([&](const Symbol &S) {
      return S.Kind == Symbol::Stored && Symbols.isWide(S.Type);
    });
  };
  for (const Polynomial &Face : Question.faces(
           Question.forgetVarying(Question.solutions(), Top.asSymbol()))) {
    const Polynomial Candidate = Face + Top;
    if (Candidate.varies() || llvm::is_contained(Tried, Candidate))
      continue;
    Tried.push_back(Candidate);
    if (!implies(Region, Candidate - Value))
      continue;
    // Of two that are not always in one order, the simpler is usually tighter.

    const bool IsTighter = Best && implies(Region, *Best - Candidate);
    const bool IsLooser = Best && implies(Region, Candidate - *Best);
    if (Best && !IsTighter && !IsLooser &&
        (Candidate.size() == Best->size() || HasWide(Candidate) ||
         HasWide(*Best)))
      Best = Symbols.apply(Symbol::Min, {*Best, Candidate}, {});
    else if (!Best || (IsTighter == IsLooser ? Candidate.size() < Best->size()
                                             : IsTighter))
      Best = Candidate;
  }
  return Best;
}

std::optional<Solver::Bound> Solver::upperBound(const Polynomial &Value,
                                                const Conjunction &Region) {
  // Value is the sum of each stride times something linear that varies.
  Bound Result;
  std::map<Monomial, Polynomial, MonomialOrder> ByStride;
  for (const auto &[Product, Factor] : Value.terms()) {
    Monomial Stride;
    Monomial Varying;
    for (const Symbol *S : Product)
      (S->Varies ? Varying : Stride).push_back(S);
    if (Varying.size() > 1)
      return std::nullopt;
    (Varying.empty() ? Result.Value : ByStride[Stride]) +=
        {Varying.empty() ? Stride : Varying, Factor};
  }
  for (const auto &[Stride, Linear] : ByStride) {
    // isl gives no bound on a multiple of a counter, only on the counter.
    const auto [Scale, Reduced] = Linear.factored();
    const std::optional<Polynomial> Top = linearUpperBound(Reduced, Region);
    if (!Top)
      return std::nullopt;
    Result.Value += Polynomial(Stride, Scale) * *Top;
    for (const Symbol *S : Stride)
      if (!implies(Region, Polynomial::of(S)))
        Result.Provided.push_back(Polynomial::of(S));
  }
  return Result;
}

std::optional<Solver::Bound> Solver::lowerBound(const Polynomial &Value,
                                                const Conjunction &Region) {
  std::optional<Bound> Result = upperBound(-Value, Region);
  if (Result)
    Result->Value = -Result->Value;
  return Result;
}

} // namespace tma::analysis
