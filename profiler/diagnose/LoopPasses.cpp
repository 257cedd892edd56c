// The innermost loop usually decides how well an access uses the cache. One of
// a few trips does not: the seven rows that a vertical filter reads stay cached
// while the loop around it moves along them, and the three channels of a pixel
// are adjacent even if the pixels are visited down a column. Compilers unroll
// such loops or not, as they please. So a short pass is unrolled here into the
// pass around it, whose judgement is taken where it tells something new.
#include "profiler/diagnose/LoopPasses.h"

#include "llvm/ADT/Hashing.h"

using namespace llvm;

namespace tma {
namespace {

using Shape = AccessPattern::Shape;

/// Iterations of the source loop in a short pass.
constexpr uint32_t FewTrips = 16;
/// A short pass within this many bytes is harmless whatever its order.
constexpr uint64_t SmallSpan = 4096;

bool wastesLines(const AccessPattern &P) {
  return (P.Kind == Shape::Strided || P.Kind == Shape::Scattered) &&
         P.BytesUsedPerLine <= CacheLineBytes / 2;
}

bool overrules(const AccessPattern &Outer, const AccessPattern &Inner) {
  // Coming back to the same lines is reuse, and leaves the walk what it was.
  if (Outer.Kind == Shape::Fixed)
    return false;
  return Inner.Kind == Shape::Fixed || Inner.Span > SmallSpan ||
         wastesLines(Outer);
}

} // namespace

LoopPasses::Track &LoopPasses::Pass::touch(const Access &A) {
  const uint64_t Key = hash_combine(A.Op.Instruction, A.Op.Number, A.Context);
  const auto [Known, IsNew] = Index.try_emplace(Key >> 1, Tracks.size());
  if (IsNew)
    Tracks.push_back({.Touched = {.Bytes = A.Bytes}, .First = A});
  Track &T = Tracks[Known->second];
  T.Touched.Touches.push_back({A.Address, Iteration});
  return T;
}

// Lanes that are active from the start have their tracks side by side.
std::vector<Lanes> LoopPasses::Pass::gathers() const {
  std::vector<Lanes> Found;
  for (uint32_t Next = 1; Next < Tracks.size(); ++Next) {
    const Access &A = Tracks[Next - 1].First, &B = Tracks[Next].First;
    if (B.Lane != A.Lane + 1 || B.Context != A.Context + 1 ||
        B.Op.Instruction != A.Op.Instruction)
      continue;
    if (Found.empty() || Found.back().back() != Next - 1)
      Found.push_back({Next - 1});
    Found.back().push_back(Next);
  }
  return Found;
}

void LoopPasses::enter(uint32_t Call, uint64_t Context) {
  Passes.push_back({.Call = Call, .Context = Context});
}

void LoopPasses::access(const Access &A) { Passes.back().touch(A); }

std::optional<LoopPasses::Opinion>
LoopPasses::weigh(const Pass &P, const Track &T,
                  const std::optional<Judgement> &J) {
  if (!J || (T.Inner && !overrules(J->Pattern, T.Inner->Pattern)))
    return T.Inner;
  Opinion View{J->Pattern, Tally.entryFor(T.First.Op),
               Tally.entryFor(P.Tracks[J->Leader].First.Op)};
  View.Pattern.Reads = T.First.Reads;
  View.Pattern.Writes = T.First.Writes;
  return View.Subject && View.Leader ? View : T.Inner;
}

void LoopPasses::unrollInto(Pass &Outer, const Pass &P, const Track &T,
                            const std::optional<Opinion> &View) {
  Access Copy = T.First;
  if (P.Call != NoIndex)
    Copy.Op.Call = P.Call;
  for (const Stream::Touch &Touch : T.Touched.Touches) {
    Copy.Context = hash_combine(P.Context, T.First.Context, Touch.Iteration);
    Copy.Address = Touch.Address;
    Track &Unrolled = Outer.touch(Copy);
    if (View &&
        (!Unrolled.Inner || Unrolled.Inner->Pattern.Span < View->Pattern.Span))
      Unrolled.Inner = View;
  }
}

void LoopPasses::leave() {
  const Pass P = std::move(Passes.back());
  Passes.pop_back();
  const auto Streams =
      to_vector(map_range(P.Tracks, [](const Track &T) { return &T.Touched; }));
  auto Judgements = judgeStreams(Streams);
  judgeUnrolledLanes(P.gathers(), Streams, FewTrips, Judgements);

  for (const auto &[T, J] : zip(P.Tracks, Judgements)) {
    const std::optional<Opinion> View = weigh(P, T, J);
    const uint64_t Trips =
        std::max<uint64_t>(P.Iteration + 1, T.Touched.Touches.size()) *
        (J ? J->Copies : 1);
    if (!Passes.empty() && Trips <= FewTrips) {
      unrollInto(Passes.back(), P, T, View);
    } else if (View) {
      for (const Stream::Touch &Touch : T.Touched.Touches)
        View->Leader->Lines.add(Touch.Address);
      if (View->Pattern.Span > SmallSpan)
        View->Subject->Glimpses.add(T.Touched.Touches.front().Address);
      AccessTally::vote(*View->Subject, View->Pattern, T.Touched.Touches.size(),
                        *View->Leader);
    }
  }
}

} // namespace tma
