#include "rules/analysis/symbolic/Polynomial.h"

#include "rules/analysis/symbolic/Symbol.h"

namespace tma::analysis {
namespace {

bool isOlder(const Symbol *A, const Symbol *B) { return A->Id < B->Id; }

} // namespace

bool MonomialOrder::operator()(const Monomial &A, const Monomial &B) const {
  // Products first and the constant last, as people write them.
  if (A.size() != B.size())
    return A.size() > B.size();
  return std::ranges::lexicographical_compare(A, B, isOlder);
}

Polynomial::Polynomial(Monomial Product, Coefficient Factor) {
  llvm::sort(Product, isOlder);
  if (Factor != 0)
    Terms.emplace(std::move(Product), Factor);
}

Coefficient Polynomial::coefficientOf(const Monomial &Product) const {
  const auto Found = Terms.find(Product);
  return Found == Terms.end() ? 0 : Found->second;
}

std::optional<Coefficient> Polynomial::asConstant() const {
  if (Terms.empty() || Terms.begin()->first.empty())
    return constantTerm();
  return std::nullopt;
}

const Symbol *Polynomial::asSymbol() const {
  if (Terms.size() != 1)
    return nullptr;
  const auto &[Product, Factor] = *Terms.begin();
  return Product.size() == 1 && Factor == 1 ? Product.front() : nullptr;
}

bool Polynomial::anySymbol(
    llvm::function_ref<bool(const Symbol &)> Test) const {
  // Operands are shared, so a plain recursion could take exponential time.
  llvm::SmallPtrSet<const Symbol *, 16> Seen;
  llvm::SmallVector<const Polynomial *> Pending{this};
  while (!Pending.empty())
    for (const auto &[Product, Factor] : Pending.pop_back_val()->Terms)
      for (const Symbol *S : Product) {
        if (!Seen.insert(S).second)
          continue;
        if (Test(*S))
          return true;
        llvm::append_range(Pending, llvm::make_pointer_range(S->Operands));
      }
  return false;
}

bool Polynomial::mentions(const Symbol *S) const {
  return anySymbol([S](const Symbol &Other) { return &Other == S; });
}

bool Polynomial::varies() const {
  return anySymbol([](const Symbol &S) { return S.Varies; });
}

std::pair<Polynomial, Polynomial> Polynomial::divide(const Symbol *S) const {
  Polynomial Quotient;
  Polynomial Remainder;
  for (const auto &[Product, Factor] : Terms) {
    Monomial Rest = Product;
    if (auto *Found = llvm::find(Rest, S); Found != Rest.end()) {
      Rest.erase(Found);
      Quotient += {Rest, Factor};
    } else {
      Remainder += {Rest, Factor};
    }
  }
  return {Quotient, Remainder};
}

std::pair<Coefficient, Polynomial> Polynomial::factored() const {
  Coefficient Divisor = 0;
  for (Coefficient Factor : llvm::make_second_range(Terms))
    while (Factor != 0)
      Factor = std::exchange(Divisor, Factor < 0 ? -Factor : Factor) % Factor;
  Polynomial Reduced = *this;
  for (Coefficient &Factor : llvm::make_second_range(Reduced.Terms))
    Factor /= Divisor;
  return {std::max<Coefficient>(Divisor, 1), Reduced};
}

Polynomial Polynomial::varyingPart() const {
  Polynomial Part = *this;
  std::erase_if(Part.Terms, [](const auto &Term) {
    return !Polynomial(Term.first, 1).varies();
  });
  return Part;
}

Polynomial Polynomial::substitute(
    llvm::function_ref<Polynomial(const Symbol &)> ValueOf) const {
  Polynomial Sum;
  for (const auto &[Product, Factor] : Terms) {
    Polynomial Term = Factor;
    for (const Symbol *S : Product)
      Term = Term * ValueOf(*S);
    Sum += Term;
  }
  return Sum;
}

Polynomial Polynomial::substitute(const Symbol *S,
                                  const Polynomial &Value) const {
  return substitute(
      [&](const Symbol &Other) { return &Other == S ? Value : of(&Other); });
}

Polynomial Polynomial::folded() const {
  const auto IsNamed = [](const Symbol *S) {
    return S->Kind == Symbol::Constant;
  };
  if (llvm::none_of(Terms, [&](const auto &Term) {
        return llvm::any_of(Term.first, IsNamed);
      }))
    return *this;
  return substitute([](const Symbol &S) {
    return S.Kind == Symbol::Constant ? S.Operands.front() : of(&S);
  });
}

Polynomial &Polynomial::operator+=(const Polynomial &Other) {
  for (const auto &[Product, Factor] : Other.Terms) {
    Coefficient &Sum = Terms[Product];
    Sum += Factor;
    if (Sum == 0)
      Terms.erase(Product);
  }
  return *this;
}

Polynomial operator*(const Polynomial &A, const Polynomial &B) {
  Polynomial Sum;
  for (const auto &[Left, LeftFactor] : A.Terms)
    for (const auto &[Right, RightFactor] : B.Terms) {
      Monomial Product = Left;
      Product.append(Right);
      Sum += {Product, LeftFactor * RightFactor};
    }
  return Sum;
}

} // namespace tma::analysis
