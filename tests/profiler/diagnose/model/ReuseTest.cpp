#include "profiler/diagnose/model/Reuse.h"

#include <gmock/gmock.h>
#include <random>

using namespace testing;

namespace tma::model {
namespace {

constexpr Reuse::Capacities Sizes = {512, 8192, 400'000};
constexpr uint64_t FirstLine = 1 << 20;

/// The share of each level in the last of some bursts. \p Line is told the
/// burst and the place in it.
std::array<double, 4>
levelsOf(const std::function<uint64_t(unsigned, unsigned)> &Line) {
  constexpr unsigned Bursts = 20, Length = 4000;
  Reuse Model;
  std::vector<LineTouch> Touches(Length);
  for (unsigned Burst = 0; Burst < Bursts; ++Burst) {
    for (unsigned N = 0; N < Length; ++N)
      Touches[N] = {FirstLine + Line(Burst, N)};
    Model.addBurst(Touches);
  }
  Model.place(Touches, Sizes);
  std::array<double, 4> Shares{};
  for (const LineTouch &T : Touches)
    Shares[size_t(T.From)] += 1.0 / Length;
  return Shares;
}

TEST(Reuse, FindsTheCacheThatHoldsAWorkingSet) {
  std::mt19937_64 Random(1);
  for (const auto &[Lines, Holder] : {std::pair{300, Level::First},
                                      {5000, Level::Second},
                                      {150'000, Level::Third},
                                      {8'000'000, Level::Beyond}})
    EXPECT_GT(levelsOf([&](unsigned, unsigned) {
                return Random() % Lines;
              })[size_t(Holder)],
              0.8)
        << Lines << " lines";
}

TEST(Reuse, IsNotMisledByAFewLinesSpreadWide) {
  std::mt19937_64 Random(2);
  std::vector<uint64_t> Nodes(4000);
  std::ranges::generate(Nodes, [&] { return Random() % 100'000'000; });
  const auto Shares =
      levelsOf([&](unsigned, unsigned) { return Nodes[Random() % 4000]; });
  EXPECT_GT(Shares[0] + Shares[1], 0.9);
}

TEST(Reuse, TellsHotLinesFromColdOnesOfTheSameLoad) {
  std::mt19937_64 Random(3);
  EXPECT_THAT(
      levelsOf([&](unsigned, unsigned N) {
        return Random() % (N % 4 ? 50 : 50'000'000);
      }),
      ElementsAre(DoubleNear(0.75, 0.05), _, _, DoubleNear(0.25, 0.05)));
}

TEST(Reuse, JudgesASweepByItsRange) {
  const auto Sweep = [](unsigned Lines) {
    return levelsOf([=](unsigned Burst, unsigned N) {
      return (Burst * 1'234'567ULL + N / 8) % Lines;
    });
  };
  EXPECT_NEAR(Sweep(100'000)[size_t(Level::Third)], 1.0 / 8, 0.01);
  EXPECT_NEAR(Sweep(4'000'000)[size_t(Level::Beyond)], 1.0 / 8, 0.01);
}

TEST(Reuse, SeesStridesCollide) {
  const auto Column = [](unsigned RowLines) {
    return levelsOf([=](unsigned, unsigned N) { return N % 100 * RowLines; });
  };
  EXPECT_GT(Column(65)[size_t(Level::First)], 0.95);
  EXPECT_LT(Column(64)[size_t(Level::First)], 0.05);
}

} // namespace
} // namespace tma::model
