#include "rules/analysis/nest/Locality.h"

#include "profiler/profile/ByteSize.h"
#include "rules/advice/Locations.h"
#include "rules/advice/Wording.h"

#include <cmath>
#include <numeric>

using namespace clang;

namespace tma::analysis {
namespace {

// Stands for any size that is not known.
constexpr double Many = 1000;
// What a factor such as the number of colour channels is taken to be.
constexpr double Few = 3;
// The lines of a loop this short are still cached when it runs again.
constexpr double ShortTrips = 16;
// A line that is written goes back to memory too.
constexpr double WriteWeight = 1.5;
// Waiting for the last addition to a sum costs about this much of a line.
// It is more where the lines come from the second cache, and their pages from
// the TLB, as they do for a column of up to so many rows.
constexpr double SerialSumCost = 0.2;
constexpr double SerialSumCostIfCached = 0.45;
constexpr uint64_t CachedRows = 1536;
// A first-level cache picks the set for a line by its place in so many bytes.
constexpr uint64_t WayBytes = 4096;
// To break ties, each loop further out counts for this much of the one inside.
constexpr double OuterWeight = 0.02;
// A struct this large explains a long stride by itself.
constexpr int64_t LargeRecord = 256;

/// Neighbours such as `a[i - 1]` and `a[i + 1]` share their lines.
Place withoutOffsets(Place Where) {
  for (Step &S : Where.Steps)
    S.Index = unwrapped(S.Index).folded().varyingPart();
  return Where;
}

bool isDataDependent(const Place &Where) {
  return llvm::any_of(Where.Steps, [](const Step &S) {
    return S.Index.anySymbol([](const Symbol &Part) {
      return Part.Varies &&
             (Part.Kind == Symbol::Stored || Part.Kind == Symbol::Unknown);
    });
  });
}

/// How many sets of the first-level cache the lines of a pass fall into.
uint64_t setsReachedBy(const AccessPattern &Pattern) {
  return WayBytes / std::gcd<uint64_t>(std::abs(Pattern.Stride), WayBytes);
}

std::string collisionsOf(const AccessPattern &Pattern) {
  if (!collides(Pattern))
    return "";
  return llvm::formatv(
      "; as a multiple of {0}, that step reaches only {1} of the cache's {2} "
      "sets, which padding each row by {3} bytes would cure",
      byteSize(WayBytes / setsReachedBy(Pattern)), setsReachedBy(Pattern),
      WayBytes / CacheLineBytes, CacheLineBytes);
}

} // namespace

bool collides(const AccessPattern &Pattern) {
  constexpr uint64_t FewSets = 4;
  return Pattern.Kind == AccessPattern::Shape::Strided &&
         setsReachedBy(Pattern) <= FewSets;
}

bool isWasteful(const TracedAccess &Traced, const Machine &Host) {
  // A pass over fewer lines finds them all cached the next time.
  constexpr uint64_t MinLinesPerPass = 24;
  const AccessPattern &P = Traced.Pattern;
  const uint64_t Step = std::abs(P.Stride);
  const bool Jumps = P.Kind == AccessPattern::Shape::Strided ||
                     P.Kind == AccessPattern::Shape::Scattered;
  return Jumps && Step >= CacheLineBytes &&
         P.BytesUsedPerLine <= CacheLineBytes / 2 &&
         P.Span > Host.L1DataBytes && P.Span >= MinLinesPerPass * Step;
}

Locality::Locality(const LoopNest &Nest) : Nest(Nest) { measure(Nest.Where); }

void Locality::measure(const Site &Loop) {
  if (Loop.Measured.Trips)
    MeasuredTrips[Loop.Node] = *Loop.Measured.Trips;
  HasCostlyJumps |= !Loop.Measured.L3Misses.empty();
  for (const TracedAccess &Traced : Loop.Measured.Accesses) {
    const uint64_t Step = std::abs(Traced.Pattern.Stride);
    HasCostlyJumps |=
        Step >= CacheLineBytes &&
        (collides(Traced.Pattern) || Traced.Pattern.Span > CachedRows * Step);
  }
  for (const Site *Inner : Loop.Children)
    measure(*Inner);
}

double Locality::trips(const CountedLoop &Loop) const {
  double Trips = Many;
  for (const Polynomial &A : Loop.Bounds)
    for (const Polynomial &B : Loop.Bounds)
      if (const auto Width = unwrapped(A + B).folded().asConstant())
        Trips = std::min(Trips,
                         std::abs(double(*Width + 1) / double(Loop.Increment)));
  // An outer loop shows only the few iterations that fit into a burst.
  const Node *Own = Nest.find(Loop.Source);
  const bool IsInnermost =
      !Own || llvm::none_of(Own->Children, std::mem_fn(&Node::Loop));
  if (IsInnermost && MeasuredTrips.lookup_or(Loop.Source, Many) <= ShortTrips)
    Trips = std::min(Trips, MeasuredTrips.lookup(Loop.Source));
  return std::max(Trips, 1.0);
}

double Locality::slope(const Polynomial &Index, const Symbol *Counter) const {
  const Polynomial Simple = unwrapped(Index).folded();
  // In `(y * w + x) * channels + c`, all but a short loop's counter have it.
  const auto IsInterleaving = [&](const Symbol *Factor) {
    const auto [Scaled, Rest] = Simple.divide(Factor);
    const bool HasTwoDimensions = llvm::any_of(
        Scaled.terms(), [](const auto &Term) { return Term.first.size() > 1; });
    return HasTwoDimensions &&
           llvm::all_of(Nest.nodes(),
                        [&](const Node &N) {
                          return !N.Loop || !Rest.mentions(N.Loop->Counter) ||
                                 trips(*N.Loop) <= ShortTrips;
                        }) &&
           (Rest.varies() || Rest.asConstant());
  };
  double Sum = 0;
  for (const auto &[Product, Factor] : Simple.terms()) {
    if (!Polynomial(Product, 1).mentions(Counter))
      continue;
    double Term = std::abs(static_cast<double>(Factor));
    for (const Symbol *S : Product) {
      if (S == Counter)
        continue;
      if (!Polynomial::of(S).mentions(Counter)) {
        Term *= IsInterleaving(S) ? Few : Many;
        continue;
      }
      // Clamped, wrapped around or halved, an index still moves in step.
      const bool Follows =
          S->Kind != Symbol::Stored && S->Kind != Symbol::Unknown &&
          S->Kind != Symbol::Length && S->Kind != Symbol::Operator;
      double Steepest = Follows || S->Name == "&" || S->Name == ">>" ? 0 : Many;
      for (const Polynomial &Operand :
           llvm::ArrayRef(S->Operands).drop_front(S->Kind == Symbol::Select))
        Steepest = std::max(Steepest, slope(Operand, Counter));
      Term *= Steepest;
    }
    Sum += Term;
  }
  return Sum;
}

double Locality::stride(const Place &Where, const CountedLoop &Loop) const {
  double Bytes = 0;
  for (const auto [Depth, S] : llvm::enumerate(Where.Steps)) {
    const bool HasSize =
        !S.Type->isIncompleteType() && S.Type->isConstantSizeType();
    const bool SelectsRow = Depth + 1 < Where.storageDepth();
    const double Unit =
        HasSize && !SelectsRow
            ? static_cast<double>(
                  Nest.AST.getTypeSizeInChars(S.Type).getQuantity())
            : Many;
    Bytes += slope(S.Index, Loop.Counter) * Unit;
  }
  return Bytes * std::abs(static_cast<double>(Loop.Increment));
}

bool Locality::walksAlong(const Place &Where, const CountedLoop &Loop) const {
  const double Bytes = stride(Where, Loop);
  return 0 < Bytes && Bytes < CacheLineBytes;
}

bool Locality::stepsOverRecords(const Place &Where) const {
  return llvm::any_of(Where.Steps, [&](const Step &S) {
    return S.Index.varies() && S.Type->isRecordType() &&
           containerName(S.Type).empty() &&
           Nest.AST.getTypeSizeInChars(S.Type).getQuantity() >= LargeRecord;
  });
}

double Locality::costOf(const Access &A,
                        llvm::ArrayRef<const CountedLoop *> Loops) const {
  Place Where = A.Where;
  const auto LinesPerIteration = [&](const CountedLoop *Loop) {
    return std::min(1.0, stride(Where, *Loop) / CacheLineBytes);
  };
  double Lines = A.Writes ? WriteWeight : 1;
  while (Loops.size() > 1 && trips(*Loops.back()) <= ShortTrips) {
    const CountedLoop *Short = Loops.consume_back();
    Lines *= std::max(1.0, trips(*Short) * LinesPerIteration(Short));
    // A window such as `for (k = y - 1; k <= y + 1; k++)` moves with its start.
    for (Step &S : Where.Steps)
      S.Index = unwrapped(S.Index).substitute(Short->Counter, Short->Start);
  }
  double Iterations = 1;
  for (const CountedLoop *Loop : Loops)
    Iterations *= trips(*Loop);
  double Each = LinesPerIteration(Loops.back());
  if (Each == 0 && A.Reduces && A.Reduces->Hazard == Reduction::Rounds)
    Each = HasCostlyJumps ? SerialSumCost : SerialSumCostIfCached;
  double Weight = 1;
  for (const CountedLoop *Outer : llvm::reverse(Loops.drop_back())) {
    Weight *= OuterWeight;
    Each += Weight * std::log2(1 + stride(A.Where, *Outer)) / 32;
  }
  return Lines * Each * Iterations;
}

double Locality::cost(const Schedule &Order, const Node &Part) const {
  // Accesses under the same innermost loop fetch a line once for all of them.
  struct Stream {
    const Scheduled *Innermost;
    Place Where;
    double Cost;
  };
  std::vector<Stream> Streams;
  forEachScheduled(Order, [&](const Scheduled &Each,
                              llvm::ArrayRef<const Scheduled *> Around) {
    if (Each.Of->Loop || !Each.Of->isWithin(Part))
      return;
    for (const Access &A : Each.Of->Does.Accesses) {
      auto Loops = llvm::map_to_vector(
          Around, [](const Scheduled *Outer) { return Outer->Of->Loop; });
      llvm::append_range(Loops, llvm::drop_begin(A.When.Loops, Around.size()));
      // What jumps whichever loop is innermost has no say in the order.
      if (llvm::all_of(Loops,
                       [&](const CountedLoop *Loop) {
                         return stride(A.Where, *Loop) >= CacheLineBytes;
                       }) &&
          isDataDependent(A.Where))
        continue;
      const Stream New{Around.back(), withoutOffsets(A.Where),
                       costOf(A, Loops)};
      const auto Same = llvm::find_if(Streams, [&](const Stream &Old) {
        return Old.Innermost == New.Innermost && Old.Where == New.Where;
      });
      if (Same == Streams.end())
        Streams.push_back(New);
      else
        Same->Cost = std::max(Same->Cost, New.Cost);
    }
  });
  double Total = 0;
  for (const Stream &Each : Streams)
    Total += Each.Cost;
  return Total;
}

const Access *Locality::sourceOf(const TracedAccess &Traced,
                                 const Stmt &Loop) const {
  const SourceManager &SM = Nest.AST.getSourceManager();
  const bool Jumps = std::abs(Traced.Pattern.Stride) >= CacheLineBytes;
  const auto Distance = [&](const Access &A) {
    const auto Counted =
        std::ranges::find(A.When.Loops, &Loop, &CountedLoop::Source);
    const double Bytes =
        Counted == A.When.Loops.end() ? 0 : stride(A.Where, **Counted);
    const SourcePosition Begin = positionOf(A.Source->getBeginLoc(), SM);
    const SourcePosition End = endOf(A.Source->getEndLoc(), SM);
    const auto Outside = [](unsigned At, unsigned From, unsigned To) {
      return At < From ? From - At : At - std::min(At, To);
    };
    // What the access does says more than a column, which is only a hint.
    return std::tuple(Counted != A.When.Loops.end() &&
                          Jumps != (Bytes >= CacheLineBytes),
                      A.Where.Root != Place::Unknown && !A.Where.varies(),
                      Traced.Pattern.Writes && !A.Writes,
                      Outside(Traced.Line, Begin.Line, End.Line),
                      Outside(Traced.Column, Begin.Column, End.Column));
  };
  const Access *Best = nullptr;
  for (const Node &N : Nest.nodes())
    for (const Access &A : N.Does.Accesses)
      if (isWithin(A.Source->getBeginLoc(), &Loop, SM) &&
          (!Best || Distance(A) < Distance(*Best)))
        Best = &A;
  return Best;
}

std::vector<Note> Locality::notesOn(llvm::ArrayRef<TracedAccess> Traced,
                                    const Stmt &Loop) const {
  constexpr size_t MaxNotes = 3;
  std::vector<Note> Notes;
  for (const TracedAccess &Each : Traced) {
    const Access *Source = sourceOf(Each, Loop);
    Note Seen =
        noteAt((Source ? Source->Source : &Loop)->getSourceRange(),
               describe(Each.Pattern) + collisionsOf(Each.Pattern), Nest.AST);
    const auto Repeats = [&](const Note &Old) {
      return Old.Where == Seen.Where || Old.Message == Seen.Message;
    };
    if (Notes.size() < MaxNotes && llvm::none_of(Notes, Repeats))
      Notes.push_back(std::move(Seen));
  }
  return Notes;
}

} // namespace tma::analysis
