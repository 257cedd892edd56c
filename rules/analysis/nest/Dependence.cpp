// Two accesses meet where their subscripts are equal. isl can decide that for
// linear subscripts, and `i * n + j` is not one. But
//
//   n * (i - i') + (j - j') == 0   means   i == i' and j == j'
//
// as long as j - j' is smaller than n. Where the loop bounds do not show that
// (the row stride is a variable of its own, say), the guard tests it.
#include "rules/analysis/nest/Dependence.h"

namespace tma::analysis {
namespace {

using Path = std::vector<const Scheduled *>;

/// The loops around a node, and then the node itself.
Path pathTo(const Node *Target, const Schedule &Order) {
  Path Found;
  forEachScheduled(Order, [&](const Scheduled &Each,
                              llvm::ArrayRef<const Scheduled *> Around) {
    if (Each.Of != Target || !Each.IsIntact)
      return;
    Found = Around;
    Found.push_back(&Each);
  });
  return Found;
}

/// The ways in which an execution of the first node runs before one of the
/// second. \p Sign is 1 if the second has the primed counters, else -1.
std::vector<Conjunction> waysToPrecede(const Path &First, const Path &Second,
                                       int Sign, SymbolTable &Symbols) {
  std::vector<Conjunction> Ways;
  Conjunction SameSoFar;
  for (const auto [Ours, Theirs] : llvm::zip(First, Second)) {
    if (Ours != Theirs) {
      // Siblings lie in one vector, in their order.
      if (Ours < Theirs)
        Ways.push_back(SameSoFar);
      break;
    }
    if (Ours == First.back() || Theirs == Second.back())
      break;
    const CountedLoop &Loop = *Ours->Of->Loop;
    const Polynomial Counter = Polynomial::of(Loop.Counter);
    const Polynomial Ahead = (Symbols.primed(Counter) - Counter) *
                             (Loop.Increment > 0 ? Sign : -Sign);
    Ways.push_back(SameSoFar + Conjunction{Ahead - 1});
    SameSoFar = SameSoFar + equal(Ahead, 0);
  }
  return Ways;
}

/// An address wraps as a 64-bit number does.
Polynomial asAddress(const Polynomial &Index, const SymbolTable &Symbols) {
  return Index.substitute([&](const Symbol &S) {
    return S.Kind == Symbol::Wrapped && Symbols.isWide(S.Type)
               ? asAddress(S.Operands.front(), Symbols)
               : Polynomial::of(&S);
  });
}

} // namespace

std::vector<PlacedAccess> accessesOf(const LoopNest &Nest) {
  std::vector<PlacedAccess> All;
  for (const Node &N : Nest.nodes())
    for (const Access &A : N.Does.Accesses)
      if (A.Reduces || llvm::none_of(All, [&](const PlacedAccess &Old) {
            return Old.In == &N && Old.What.Where == A.Where &&
                   Old.What.Writes == A.Writes && !Old.What.Reduces &&
                   Old.What.When.Domain == A.When.Domain;
          }))
        All.push_back({&N, A});
  return All;
}

std::optional<Conjunction>
Dependences::zeroByStride(const Polynomial &Difference, const Symbol *Stride,
                          const Conjunction &Domain, bool MayGuard) {
  const auto [Rows, Columns] = Difference.divide(Stride);
  const Coefficient Scale = Rows.varyingPart().factored().first;
  const Polynomial Width = Polynomial::of(Stride) * Scale;
  Polynomial WholeRows;
  for (const auto &[Product, Factor] : Rows.terms())
    WholeRows += {Product, Factor / Scale};

  // In `i * n + (n - 1 - j)`, the second n belongs to the column.
  for (const int Borrowed : {0, 1, -1}) {
    const Polynomial Row = WholeRows - Borrowed;
    const Polynomial Column = Difference - Row * Width;
    const Preconditions Before = Needs;
    const std::optional<Conjunction> SameColumn = zeroOf(Column, Domain, false);
    if (SameColumn && Needs.exclude(Domain, {Column - Width}) &&
        Needs.exclude(Domain, {-Column - Width}) &&
        (MayGuard || Needs.conditions() == Before.conditions()))
      if (const std::optional<Conjunction> SameRow =
              zeroOf(Row, Domain, MayGuard))
        return *SameRow + *SameColumn;
    Needs = Before;
  }
  return std::nullopt;
}

std::optional<Conjunction> Dependences::zeroOf(const Polynomial &Difference,
                                               const Conjunction &Domain,
                                               bool MayGuard) {
  const std::vector<const Symbol *> Strides = stridesIn(Difference);
  if (Strides.empty())
    return equal(Difference, 0);
  for (const Symbol *Stride : Strides)
    if (auto Equations = zeroByStride(Difference, Stride, Domain, MayGuard))
      return Equations;
  return std::nullopt;
}

bool Dependences::mayMeetWhen(const Access &A, const Access &B, size_t Steps,
                              std::vector<Conjunction> Cases) {
  SymbolTable &Symbols = Nest.symbols();
  const Conjunction Domain = A.When.Domain + Symbols.primed(B.When.Domain);
  Conjunction Same;
  const auto MayStillMeet = [&] {
    std::erase_if(Cases, [&](const Conjunction &Case) {
      return !Nest.solver().mayHold(Needs.conditions() + Domain + Same + Case);
    });
    return !Cases.empty();
  };
  const auto IndexOf = [&](const Access &Of, size_t Step, bool MayGuard) {
    const Polynomial Index = asAddress(Of.Where.Steps[Step].Index, Symbols);
    return MayGuard ? Needs.withoutWrapping(Index, Of.When.Domain) : Index;
  };
  // A guard is added only if what can be proven is not enough.
  const Preconditions Before = Needs;
  for (const bool MayGuard : {false, true}) {
    for (size_t Step = 0; Step < Steps; ++Step) {
      const Polynomial Difference = IndexOf(A, Step, MayGuard) -
                                    Symbols.primed(IndexOf(B, Step, MayGuard));
      Same =
          Same +
          zeroOf(Difference.folded(), Domain, MayGuard).value_or(Conjunction{});
    }
    if (!MayStillMeet())
      return false;
  }
  Needs = Before;
  return true;
}

bool Dependences::mayMeet(const Access &A, const Access &B, size_t Steps) {
  return mayMeetWhen(A, B, Steps, {{}});
}

bool Dependences::mayBeSwapped(const PlacedAccess &First,
                               const PlacedAccess &Second, size_t Steps,
                               const Schedule &Order) {
  const Path NewFirst = pathTo(First.In, Order);
  const Path NewSecond = pathTo(Second.In, Order);
  // What has no one place in the new order, such as the header of a loop that
  // moved, could run at any time.
  if (NewFirst.empty() || NewSecond.empty())
    return mayMeet(First.What, Second.What, Steps);

  const Schedule Original{asWritten(Nest.root())};
  std::vector<Conjunction> Cases;
  for (const Conjunction &Before :
       waysToPrecede(pathTo(First.In, Original), pathTo(Second.In, Original), 1,
                     Nest.symbols()))
    for (const Conjunction &After :
         waysToPrecede(NewSecond, NewFirst, -1, Nest.symbols()))
      if (Nest.solver().mayHold(Before + After))
        Cases.push_back(Before + After);
  return !Cases.empty() &&
         mayMeetWhen(First.What, Second.What, Steps, std::move(Cases));
}

} // namespace tma::analysis
