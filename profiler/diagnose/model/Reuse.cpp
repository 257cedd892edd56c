#include "profiler/diagnose/model/Reuse.h"

#include "llvm/ADT/AddressRanges.h"
#include "llvm/ADT/STLExtras.h"

#include <random>

using namespace llvm;

namespace tma::model {
namespace {

constexpr unsigned LinesPerPage = 64;
constexpr double UsualLinesOfPage = 8;
constexpr double TlbPages = 2048;
/// A user with this share of a burst's lines counts as busy.
constexpr double BusyShare = 0.02;
constexpr double LoopingShare = 0.75;
constexpr uint64_t TouchesToKnowRange = 256;
constexpr uint32_t BurstsOfPhase = 3;
constexpr double TailWeight = 3;
/// A user's own counts are blended with so many of the whole burst's.
constexpr double PriorLines = 4;

/// Eight ways with LRU replacement, so it shows strides that collide.
class SetAssociativeCache {
public:
  explicit SetAssociativeCache(double Lines)
      : Sets(bit_floor(std::max<size_t>(size_t(Lines) / Ways, 1))) {}

  bool hits(uint64_t Line) {
    auto &Set = Sets[Line & (Sets.size() - 1)];
    auto *const Found = std::find(Set.begin(), Set.end() - 1, Line);
    const bool Hit = *Found == Line;
    std::shift_right(Set.begin(), Found + 1, 1);
    Set.front() = Line;
    return Hit;
  }

private:
  static constexpr size_t Ways = 8;
  std::vector<std::array<uint64_t, Ways>> Sets;
};

/// Pages lie anywhere, but a line keeps its place within its page.
uint64_t physical(uint64_t Line) {
  return uint64_t{DenseMapInfo<uint64_t>::getHashValue(Line / LinesPerPage)} *
             LinesPerPage +
         Line % LinesPerPage;
}

/// A prefetcher that follows misses to neighbouring lines.
class StreamDetector {
public:
  bool follows(uint64_t Line) {
    constexpr uint64_t Reach = 2;
    const bool IsNear = any_of(
        Recent, [&](uint64_t Old) { return Line - Old + Reach <= 2 * Reach; });
    Recent[Misses++ % Recent.size()] = Line;
    return IsNear;
  }

private:
  std::array<uint64_t, 16> Recent{};
  size_t Misses = 0;
};

/// How many lines of a burst were in no other, in one, in two, and in more.
struct Repeats {
  std::array<double, 4> Lines{};

  void add(uint32_t Others) { ++Lines[std::min(Others, 3U)]; }
  double total() const { return sum_of(Lines); }
};

} // namespace

class Reuse::Placement {
public:
  Placement(Reuse &Known, ArrayRef<LineTouch> Touches, const Capacities &Sizes)
      : Known(Known), Sizes(Sizes), OtherBursts(Touches.size(), Repeated) {
    ++Known.Visit;
    for (const auto &[T, Others] : zip(Touches, OtherBursts)) {
      LineRecord &Record = Known.Lines[T.Line];
      if (std::exchange(Record.LastVisit, Known.Visit) == Known.Visit)
        continue;
      Others = Record.Bursts - 1;
      ByUser[T.User].add(Others);
      Overall.add(Others);
    }
    double BusyFirstTouches = 0;
    for (const auto &[User, Counts] : ByUser)
      if (Counts.total() >= BusyShare * Overall.total() &&
          Known.Users.at(User).Touches >= TouchesToKnowRange) {
        BusyRanges.insert(rangeOf(User));
        BusyFirstTouches += Counts.total();
      }
    for (const AddressRange &Range : BusyRanges)
      BusyLines += double(Range.size());
    Loops = BusyFirstTouches >= LoopingShare * Overall.total();
  }

  void place(MutableArrayRef<LineTouch> Touches) {
    SetAssociativeCache First(Sizes[0]);
    SetAssociativeCache Second(Sizes[1]);
    StreamDetector Prefetcher;
    for (const auto &[T, Others] : zip(Touches, OtherBursts)) {
      if (First.hits(T.Line))
        continue;
      T.Streams |= Prefetcher.follows(T.Line);
      const double Distance =
          Others == Repeated ? Overall.total() : distance(T.User, Others);
      T.From = draw(Distance, T.Streams);
      const bool IsInSecond = Second.hits(physical(T.Line));
      if (Others == Repeated)
        T.From = IsInSecond ? Level::Second : Level::Third;
      const double Pages =
          Loops ? std::min(Distance, linesInPlay(T.User) / LinesPerPage)
                : Distance / UsualLinesOfPage;
      T.MissesTlb = !T.Streams && Dice(Random) * Pages > TlbPages;
    }
  }

private:
  static constexpr uint32_t Repeated = UINT32_MAX;

  AddressRange rangeOf(uint32_t User) const {
    const Habits &H = Known.Users.at(User);
    return {H.Lowest, H.Highest + 1};
  }

  double linesInPlay(uint32_t User) const {
    if (Known.Users.at(User).Touches < TouchesToKnowRange)
      return HUGE_VAL;
    const AddressRange Own = rangeOf(User);
    return BusyRanges.contains(Own) ? BusyLines
                                    : BusyLines + double(Own.size());
  }

  double recurrence(uint32_t User, uint32_t Others) const {
    const auto LinesSeen = [&](uint32_t Times) {
      return ByUser.at(User).Lines[Times] +
             PriorLines * Overall.Lines[Times] / Overall.total();
    };
    double Expected = Others - 0.5;
    if (Others < 2)
      Expected = (Others + 1) * LinesSeen(Others + 1) / LinesSeen(Others);
    if (Others == 1)
      Expected = std::max(Expected, LinesSeen(1) / (LinesSeen(0) + 1));
    Expected = std::min(Expected, Others + 2.0);
    return Expected > 0 ? linesElsewhere(User) / Expected : HUGE_VAL;
  }

  /// Those of the other bursts. A user that keeps turning up shows how long its
  /// phase of the run lasts.
  double linesElsewhere(uint32_t User) const {
    const Habits &H = Known.Users.at(User);
    const uint64_t All =
        H.Bursts >= BurstsOfPhase ? H.Until - H.Since : Known.LinesSoFar;
    return std::max(double(All) - Overall.total(), Overall.total());
  }

  double distance(uint32_t User, uint32_t Others) {
    double Bound = linesInPlay(User);
    // Outside a loop, a line that no other burst had is only known to be rarer
    // than those that they had. Such distances have a long tail.
    if (!Loops)
      Bound = linesElsewhere(User) / std::pow(Dice(Random), TailWeight);
    return std::min(recurrence(User, Others), Bound);
  }

  /// Scattered touches hit in proportion to what fits. A cyclic sweep that is
  /// too large for a cache evicts most lines before they come round.
  Level draw(double Distance, bool Sweeps) {
    const double Chance = Dice(Random);
    const double Needed = Distance * (Sweeps ? std::cbrt(Chance) : Chance);
    return Level(std::ranges::lower_bound(Sizes, Needed) - Sizes.begin());
  }

  Reuse &Known;
  const Capacities &Sizes;
  /// For each touch, the other bursts that had its line.
  std::vector<uint32_t> OtherBursts;
  DenseMap<uint32_t, Repeats> ByUser;
  Repeats Overall;
  AddressRanges BusyRanges;
  double BusyLines = 0;
  /// The busy users account for the burst, so their ranges bound it.
  bool Loops = false;
  std::minstd_rand Random{Known.Visit};
  std::uniform_real_distribution<float> Dice;
};

void Reuse::addBurst(ArrayRef<LineTouch> Touches) {
  ++Visit;
  const uint64_t Before = LinesSoFar;
  SmallVector<uint32_t> Present;
  for (const LineTouch &T : Touches) {
    LineRecord &Record = Lines[T.Line];
    if (std::exchange(Record.LastVisit, Visit) != Visit) {
      ++Record.Bursts;
      ++LinesSoFar;
    }
    Habits &H = Users[T.User];
    ++H.Touches;
    H.Lowest = std::min(H.Lowest, T.Line);
    H.Highest = std::max(H.Highest, T.Line);
    if (std::exchange(H.LastVisit, Visit) != Visit)
      Present.push_back(T.User);
  }
  for (const uint32_t User : Present) {
    Habits &H = Users[User];
    H.Since = H.Bursts++ ? H.Since : Before;
    H.Until = LinesSoFar;
  }
}

void Reuse::place(MutableArrayRef<LineTouch> Touches, const Capacities &Sizes) {
  Placement(*this, Touches, Sizes).place(Touches);
}

} // namespace tma::model
