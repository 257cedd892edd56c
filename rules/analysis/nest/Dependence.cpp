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

/// For each copy of a node: the loops around it, and then the copy itself. None
/// if the node has no fixed place, as the header of a loop that moved has not.
std::vector<Path> pathsTo(const Node *Target, const Schedule &Order) {
  std::vector<Path> Found;
  bool HasMoved = false;
  forEachScheduled(Order, [&](const Scheduled &Each,
                              llvm::ArrayRef<const Scheduled *> Around) {
    if (Each.Of != Target)
      return;
    HasMoved |= !Each.IsIntact;
    Found.emplace_back(Around).push_back(&Each);
  });
  return HasMoved ? std::vector<Path>() : Found;
}

Conjunction holdsWithin(llvm::ArrayRef<const Scheduled *> Loops) {
  Conjunction All;
  for (const Scheduled *Loop : Loops)
    if (Loop->Runs)
      llvm::append_range(All, Loop->Runs->Holds);
  return All;
}

Conjunction inSameIteration(const Scheduled &Loop, SymbolTable &Symbols) {
  Conjunction Same = equal(Symbols.primed(Loop.clock()), Loop.clock());
  if (Loop.Runs)
    for (const Symbol *S : Loop.Runs->Settles)
      Same = Same + equal(Symbols.primed(Polynomial::of(S)), Polynomial::of(S));
  return Same;
}

/// The ways in which an execution of the first node runs before one of the
/// second. \p Sign is 1 if the second has the primed counters, else -1.
std::vector<Conjunction> waysToPrecede(const Path &First, const Path &Second,
                                       int Sign, SymbolTable &Symbols) {
  std::vector<Conjunction> Ways;
  Conjunction SameSoFar =
      holdsWithin(Sign > 0 ? First : Second) +
      Symbols.primed(holdsWithin(Sign > 0 ? Second : First));
  for (const auto [Ours, Theirs] : llvm::zip(First, Second)) {
    if (Ours != Theirs) {
      // Siblings lie in one vector, in their order.
      if (Ours < Theirs)
        Ways.push_back(SameSoFar);
      break;
    }
    if (Ours == First.back() || Theirs == Second.back())
      break;
    const Polynomial Ahead =
        (Symbols.primed(Ours->clock()) - Ours->clock()) * Sign;
    Ways.push_back(SameSoFar +
                   Conjunction{Ahead - (Ours->Runs ? Ours->Runs->Tick : 1)});
    SameSoFar = SameSoFar + inSameIteration(*Ours, Symbols);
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

bool Dependences::mayMeetWithin(const Access &A, const Access &B, size_t Steps,
                                llvm::ArrayRef<const Scheduled *> Loops,
                                size_t Shared, const Conjunction &When) {
  Conjunction Together =
      When + holdsWithin(Loops) + Nest.symbols().primed(holdsWithin(Loops));
  for (const Scheduled *Loop : Loops.take_front(Shared))
    Together = Together + inSameIteration(*Loop, Nest.symbols());
  return mayMeetWhen(A, B, Steps, {Together});
}

bool Dependences::mayBeSwapped(const PlacedAccess &First,
                               const PlacedAccess &Second, size_t Steps,
                               const Schedule &Order) {
  const std::vector<Path> NewFirsts = pathsTo(First.In, Order);
  const std::vector<Path> NewSeconds = pathsTo(Second.In, Order);
  if (NewFirsts.empty() || NewSeconds.empty())
    return mayMeet(First.What, Second.What, Steps);

  const Schedule Original{asWritten(Nest.root())};
  // With many copies of each, it pays to see first where they can meet at all.
  const bool IsCopied = NewFirsts.size() * NewSeconds.size() > 1;
  std::vector<Conjunction> Cases;
  for (const Conjunction &Before :
       waysToPrecede(pathsTo(First.In, Original).front(),
                     pathsTo(Second.In, Original).front(), 1, Nest.symbols())) {
    const Preconditions Unguarded = Needs;
    if (IsCopied && !mayMeetWhen(First.What, Second.What, Steps, {Before}) &&
        Needs.conditions() == Unguarded.conditions())
      continue;
    Needs = Unguarded;
    for (const Path &NewFirst : NewFirsts)
      for (const Path &NewSecond : NewSeconds)
        for (const Conjunction &After :
             waysToPrecede(NewSecond, NewFirst, -1, Nest.symbols()))
          if (Nest.solver().mayHold(Before + After))
            Cases.push_back(Before + After);
  }
  return !Cases.empty() &&
         mayMeetWhen(First.What, Second.What, Steps, std::move(Cases));
}

} // namespace tma::analysis
