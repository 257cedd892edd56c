// A loop that was unrolled four times has four loads, each of which steps four
// times as far as the one load in the source. Debug info cannot tell which
// instructions are such copies, since a load that is folded into an addition
// takes the addition's position. Their addresses can:
//
//   a[i][j], unrolled twice      x.......x.......|x.......x.......|
//   a[i][j - 1] + a[i][j + 1]    x.x.............|x.x.............|
//   a[i - 1][j] + a[i][j]        x...............|x...............|
//                                 one machine step
//
// Streams with the same step that run side by side form a group. Their places
// within one step repeat with some period, and the shortest period is the
// stride of the source loop. Neighbours in a stencil do not shorten it, and
// another array is too far away to join the group. Scalar inserts, the lanes of
// a gather and consecutive vectors are all copies in this sense.
#include "profiler/diagnose/Streams.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace llvm;

namespace tma {
namespace {

using Shape = AccessPattern::Shape;

/// Of a stream's steps, the share that must agree for it to have a stride.
constexpr double RegularShare = 0.75;

/// A small gap is not worth a mention either: a loop over an array of vectors
/// reads one pointer of each three.
bool isDense(uint64_t Used, uint64_t Stride) {
  constexpr uint64_t SmallGap = 16;
  return 4 * Used >= 3 * Stride ||
         (3 * Used >= Stride && Stride - Used <= SmallGap);
}

template <typename T> T median(MutableArrayRef<T> Values) {
  T *Middle = Values.begin() + Values.size() / 2;
  std::nth_element(Values.begin(), Middle, Values.end());
  return *Middle;
}

/// A stream with a constant step.
struct Walk {
  int64_t Step;
  /// Where it was, or would have been, in iteration 0.
  uint64_t Origin;
  uint32_t Index;
  auto operator<=>(const Walk &) const = default;
};

/// An access under a condition may advance with every iteration, like a[i], or
/// only when it runs, like out[n++].
std::optional<Walk> findWalk(const Stream &S, uint32_t Index) {
  const auto &T = S.Touches;
  for (const bool PerIteration : {true, false}) {
    const auto StepTo = [&](size_t I) {
      const auto Bytes = int64_t(T[I].Address - T[I - 1].Address);
      const int64_t Iterations = T[I].Iteration - T[I - 1].Iteration;
      return PerIteration && Iterations > 1 && Bytes % Iterations == 0
                 ? Bytes / Iterations
                 : Bytes;
    };
    size_t Leading = 1; // Boyer and Moore's majority vote.
    for (size_t I = 1, Lead = 0; I < T.size(); ++I) {
      if (Lead == 0)
        Leading = I;
      Lead += StepTo(I) == StepTo(Leading) ? 1 : -1;
    }
    const int64_t Step = StepTo(Leading);
    const auto Agreeing = count_if(seq<size_t>(1, T.size()),
                                   [&](size_t I) { return StepTo(I) == Step; });
    if (double(Agreeing) >= RegularShare * double(T.size() - 1))
      return Walk{Step, T[Leading].Address - Step * T[Leading].Iteration,
                  Index};
  }
  return std::nullopt;
}

/// The bytes of each cache line that a set of streams touched.
class LineCoverage {
public:
  void add(const Stream &S) {
    for (const Stream::Touch &T : S.Touches)
      for (uint64_t At = T.Address, End = At + S.Bytes; At < End;) {
        const uint64_t Offset = At % CacheLineBytes;
        const uint64_t Bytes = std::min(End - At, CacheLineBytes - Offset);
        Masks[At / CacheLineBytes] |= maskTrailingOnes<uint64_t>(Bytes)
                                      << Offset;
        At += Bytes;
      }
  }

  /// In a typical line of this stream.
  uint32_t bytesPerLine(const Stream &S) const {
    SmallVector<uint32_t, 32> Used;
    for (const Stream::Touch &T : S.Touches)
      Used.push_back(std::popcount(Masks.lookup(T.Address / CacheLineBytes)));
    return median<uint32_t>(Used);
  }

private:
  SmallDenseMap<uint64_t, uint64_t, 32> Masks;
};

/// The range of addresses that a set of streams touched.
struct Extent {
  void add(const Stream &S) {
    for (const Stream::Touch &T : S.Touches) {
      Low = std::min(Low, T.Address);
      High = std::max(High, T.Address + S.Bytes);
    }
  }
  uint64_t bytes() const { return High - Low; }

  uint64_t Low = UINT64_MAX;
  uint64_t High = 0;
};

/// Where a group's streams lie within one step: each place and its width.
using Places = SmallVector<std::pair<uint64_t, uint32_t>, 8>;

uint32_t countCopies(const Places &Sorted, uint64_t Step) {
  for (uint32_t Shift = 1; Shift < Sorted.size(); ++Shift) {
    const uint32_t Copies = Sorted.size() / Shift;
    if (Sorted.size() % Shift == 0 && Step % Copies == 0 &&
        all_of(seq<size_t>(Shift, Sorted.size()), [&](size_t I) {
          return Sorted[I].first - Sorted[I - Shift].first == Step / Copies;
        }))
      return Copies;
  }
  return 1;
}

uint64_t bytesCovered(const Places &Sorted, uint64_t Step) {
  uint64_t Covered = 0;
  uint64_t End = 0;
  for (const auto &[Place, Bytes] : Sorted) {
    Covered += std::max(End, Place + Bytes) - std::max(End, Place);
    End = std::max(End, Place + Bytes);
  }
  return std::min(Covered, Step);
}

Judgement judgeGroup(ArrayRef<Walk> Group, ArrayRef<const Stream *> Streams) {
  const uint64_t Step = std::abs(Group[0].Step);
  Judgement J{.Leader = Group[0].Index};
  Extent Range;
  Places Sorted;
  for (const Walk &W : Group) {
    Range.add(*Streams[W.Index]);
    Sorted.emplace_back((W.Origin - Group[0].Origin) % Step,
                        Streams[W.Index]->Bytes);
  }
  sort(Sorted);
  const uint64_t Covered = bytesCovered(Sorted, Step);
  Sorted.erase(
      unique(Sorted, [](auto A, auto B) { return A.first == B.first; }),
      Sorted.end());
  J.Copies = countCopies(Sorted, Step);

  AccessPattern &P = J.Pattern;
  P.Span = Range.bytes();
  P.Stride = Group[0].Step / J.Copies;
  P.Kind = isDense(Covered / J.Copies, Step / J.Copies) ? Shape::Sequential
                                                        : Shape::Strided;
  if (P.Kind == Shape::Sequential || std::abs(P.Stride) <= CacheLineBytes) {
    P.BytesUsedPerLine = divideNearest(Covered * CacheLineBytes, Step);
  } else {
    LineCoverage Lines;
    for (const Walk &W : Group)
      Lines.add(*Streams[W.Index]);
    P.BytesUsedPerLine = Lines.bytesPerLine(*Streams[J.Leader]);
  }
  return J;
}

AccessPattern judgeAlone(const Stream &S, Shape Kind, uint32_t BytesPerLine) {
  Extent Range;
  Range.add(S);
  return {
      .Kind = Kind, .BytesUsedPerLine = BytesPerLine, .Span = Range.bytes()};
}

/// Steps of varying length that stay near, such as a parser's, are sequential.
AccessPattern judgeIrregular(const Stream &S, const LineCoverage &Lines) {
  SmallVector<int64_t, 32> Distances;
  for (const auto &[Before, After] : zip(S.Touches, drop_begin(S.Touches)))
    Distances.push_back(std::abs(int64_t(After.Address - Before.Address)));
  const int64_t Typical = median<int64_t>(Distances);
  AccessPattern P = judgeAlone(
      S, Typical < CacheLineBytes ? Shape::Sequential : Shape::Scattered,
      Lines.bytesPerLine(S));
  P.Stride = Typical;
  return P;
}

} // namespace

std::vector<std::optional<Judgement>>
judgeStreams(ArrayRef<const Stream *> Streams) {
  std::vector<std::optional<Judgement>> Result(Streams.size());
  SmallVector<Walk, 16> Walks;
  SmallVector<uint32_t, 16> Irregular;
  for (const uint32_t Index : seq<uint32_t>(Streams.size())) {
    const Stream &S = *Streams[Index];
    if (S.Touches.size() < 2)
      continue;
    const std::optional<Walk> W = findWalk(S, Index);
    if (!W)
      Irregular.push_back(Index);
    else if (W->Step != 0)
      Walks.push_back(*W);
    else
      Result[Index] = {
          judgeAlone(S, Shape::Fixed, std::min(S.Bytes, CacheLineBytes)), 1,
          Index};
  }

  sort(Walks);
  for (ArrayRef<Walk> Rest = Walks; !Rest.empty();) {
    size_t Size = 1;
    while (Size < Rest.size() && Rest[Size].Step == Rest[0].Step &&
           Rest[Size].Origin - Rest[Size - 1].Origin <
               uint64_t(std::abs(Rest[0].Step)) + CacheLineBytes)
      ++Size;
    const Judgement J = judgeGroup(Rest.take_front(Size), Streams);
    for (const Walk &W : Rest.take_front(Size))
      Result[W.Index] = J;
    Rest = Rest.drop_front(Size);
  }

  // Addresses cannot tell which of these are copies, so all of them may be.
  LineCoverage Lines;
  for (const uint32_t Index : Irregular)
    Lines.add(*Streams[Index]);
  for (const uint32_t Index : Irregular)
    Result[Index] = {judgeIrregular(*Streams[Index], Lines),
                     uint32_t(Irregular.size()), Index};
  return Result;
}

} // namespace tma
