#include "profiler/diagnose/Lanes.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma {
namespace {

using Shape = AccessPattern::Shape;

/// Lanes that walk one array, in one iteration of the machine's loop.
struct Piece {
  uint64_t Low;
  AccessPattern Pattern;
  Lanes Members;

  uint64_t high() const { return Low + Pattern.Span; }
};

/// The machine's loop moves it little, and not in step with the other lanes.
bool staysNear(const std::optional<Judgement> &J) {
  return !J || J->Pattern.Kind == Shape::Fixed ||
         (J->Pattern.Kind == Shape::Sequential && J->Copies == 1);
}

/// Those that skip through memory from lane to lane, in order of address.
std::vector<Piece> judgeAcross(ArrayRef<Lanes> Gathers,
                               ArrayRef<const Stream *> Streams) {
  std::vector<Stream> Across;
  for (const Lanes &Gather : Gathers) {
    Across.push_back({.Bytes = Streams[Gather.front()]->Bytes});
    for (const auto &[Lane, Index] : enumerate(Gather))
      Across.back().Touches.push_back(
          {Streams[Index]->Touches.front().Address, uint32_t(Lane)});
  }
  const auto Judged =
      judgeStreams(to_vector_of<const Stream *>(make_pointer_range(Across)));
  std::vector<Piece> Pieces;
  for (const auto &[Gather, S, J] : zip(Gathers, Across, Judged))
    if (J && is_contained({Shape::Strided, Shape::Scattered}, J->Pattern.Kind))
      Pieces.push_back(
          {std::ranges::min(S.Touches, {}, &Stream::Touch::Address).Address,
           J->Pattern, Gather});
  std::ranges::sort(Pieces, {}, &Piece::Low);
  return Pieces;
}

} // namespace

void judgeUnrolledLanes(std::vector<Lanes> Gathers,
                        ArrayRef<const Stream *> Streams, uint32_t FewTrips,
                        MutableArrayRef<std::optional<Judgement>> Judged) {
  erase_if(Gathers, [&](const Lanes &Gather) {
    return !all_of(Gather,
                   [&](uint32_t Lane) { return staysNear(Judged[Lane]); });
  });
  if (Gathers.empty())
    return;
  const std::vector<Piece> Pieces = judgeAcross(Gathers, Streams);
  for (ArrayRef<Piece> Rest = Pieces; !Rest.empty();) {
    Piece Whole = Rest.consume_front();
    while (!Rest.empty() &&
           Rest.front().Low <= Whole.high() + std::abs(Whole.Pattern.Stride)) {
      const Piece &Next = Rest.consume_front();
      Whole.Pattern.Span = std::max(Whole.high(), Next.high()) - Whole.Low;
      append_range(Whole.Members, Next.Members);
    }
    if (Whole.Members.size() > FewTrips)
      for (const uint32_t Lane : Whole.Members)
        Judged[Lane] = {Whole.Pattern, uint32_t(Whole.Members.size()),
                        Whole.Members.front()};
  }
}

} // namespace tma
