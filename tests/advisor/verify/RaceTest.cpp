// Simulated experiments, seeded, under kinds of noise that break a t-test.
#include "advisor/verify/speed/Race.h"

#include <gmock/gmock.h>

#include <numbers>

namespace tma {
namespace {

using enum Verdict::Kind;
using testing::ElementsAre;

constexpr Deadlines Never = {Clock::time_point::max(),
                             Clock::time_point::max()};

enum class Noise { Gaussian, HeavyTailed, Bimodal, Drifting, Alternating };

/// A machine on which successive runs take a random factor longer.
class Machine {
public:
  Machine(Noise Kind, unsigned Seed) : Kind(Kind), Random(Seed) {}

  double run(double Seconds) {
    const double Jitter = std::exp(0.03 * Normal(Random));
    return Seconds * Jitter * disturbance();
  }

private:
  double disturbance() {
    const double Chance = Uniform(Random);
    switch (Kind) {
    case Noise::Gaussian:
      return 1;
    case Noise::HeavyTailed:
      return 1 + 0.03 * std::tan(Chance * std::numbers::pi / 2);
    case Noise::Bimodal:
      return Chance < 0.2 ? 1.5 : 1;
    case Noise::Drifting:
      return Level *= std::exp(0.04 * (Chance - 0.3));
    case Noise::Alternating:
      return ++Runs % 2 ? 1.05 : 1;
    }
    return 1;
  }

  Noise Kind;
  std::mt19937 Random;
  std::normal_distribution<> Normal;
  std::uniform_real_distribution<> Uniform;
  double Level = 1;
  unsigned Runs = 0;
};

PairedRuns experiment(Noise Kind, double TrueSpeedup, unsigned Seed) {
  Machine M(Kind, Seed);
  std::mt19937 Coin(~Seed);
  return llvm::cantFail(compareSpeed([&] { return M.run(TrueSpeedup); },
                                     [&] { return M.run(1); }, Never, Coin));
}

class UnderNoise : public testing::TestWithParam<Noise> {};

TEST_P(UnderNoise, IntervalCoversTheTruthAtEveryLookAtOnce) {
  constexpr int Experiments = 200, Pairs = 30;
  constexpr double Truth = 1.2;
  int Misses = 0;
  for (int Seed = 0; Seed < Experiments; ++Seed) {
    Machine M(GetParam(), Seed);
    std::mt19937 Coin(~Seed);
    PairedRuns C;
    bool Missed = false;
    while (C.pairs() < Pairs && !Missed) {
      const double First = M.run(1), Second = M.run(1);
      Coin() % 2 ? C.add(Truth * First, Second) : C.add(Truth * Second, First);
      const std::optional<Speedup> S = C.speedup();
      Missed = S && (S->Low > Truth || S->High < Truth);
    }
    Misses += Missed;
  }
  // 5%, and two standard errors of this simulation.
  EXPECT_LE(Misses, Experiments * 0.08);
}

TEST_P(UnderNoise, NoChangeIsSeldomCalledFaster) {
  int Calls = 0;
  for (int Seed = 0; Seed < 100; ++Seed)
    Calls += experiment(GetParam(), 1, Seed).result() == Faster;
  EXPECT_LE(Calls, 5);
}

TEST_P(UnderNoise, TenPercentIsFound) {
  int Calls = 0;
  for (int Seed = 0; Seed < 50; ++Seed)
    Calls += experiment(GetParam(), 1.1, Seed).result() == Faster;
  EXPECT_GE(Calls, 45);
}

INSTANTIATE_TEST_SUITE_P(PairedRuns, UnderNoise,
                         testing::Values(Noise::Gaussian, Noise::HeavyTailed,
                                         Noise::Bimodal, Noise::Drifting,
                                         Noise::Alternating));

TEST(PairedRuns, SixClearPairsAreEnoughAndFiveAreNot) {
  PairedRuns C;
  for (const double Original : {3.0, 3.1, 2.9, 3.05, 2.95})
    C.add(Original, 1);
  EXPECT_EQ(C.result(), NotTried);
  C.add(3, 1);
  EXPECT_TRUE(C.settled());
  EXPECT_EQ(C.result(), Faster);
  EXPECT_NEAR(C.speedup()->Estimate, 3, 0.01);
  EXPECT_NEAR(C.speedup()->Low, 2.85, 0.05);
  EXPECT_NEAR(C.speedup()->High, 3.15, 0.05);
}

TEST(PairedRuns, ALossIsSlower) {
  EXPECT_EQ(experiment(Noise::Gaussian, 0.8, 1).result(), Slower);
}

TEST(PairedRuns, TwoSpeedsAreUnstableThoughTheBestRunIsFast) {
  PairedRuns C;
  for (int I = 0; I < 20; ++I)
    C.add(1, I % 2 ? 0.6 : 1.4);
  EXPECT_EQ(C.result(), Unstable);
}

TEST(Race, NoRunsAreMadePastTheDeadline) {
  std::mt19937 Coin(1);
  const auto Run = [] { return 1.0; };
  const Clock::time_point Now = Clock::now();
  EXPECT_EQ(llvm::cantFail(compareSpeed(Run, Run, {Now, Now}, Coin)).pairs(),
            0U);
  EXPECT_EQ(
      llvm::cantFail(compareSpeed(Run, Run, {Now, Never.Hard}, Coin)).pairs(),
      PairedRuns::MinPairs);
}

TEST(Race, LosersAreDroppedEarly) {
  const std::optional<double> Costs[] = {2, 1.15, std::nullopt, 1};
  std::vector<int> Runs(std::size(Costs));
  std::mt19937 Coin(1);
  const std::vector<size_t> Order = rankCandidates(
      Runs.size(),
      [&](size_t I) {
        ++Runs[I];
        return Costs[I];
      },
      Never.Hard, Coin);
  EXPECT_THAT(Order, ElementsAre(3, 1, 0));
  EXPECT_THAT(Runs, ElementsAre(1, 3, 1, 3));
}

TEST(Race, TheRulesOrderBreaksATie) {
  std::mt19937 Coin(1);
  EXPECT_THAT(rankCandidates(
                  3, [](size_t) { return 1.0; }, Never.Hard, Coin),
              ElementsAre(0, 1, 2));
}

} // namespace
} // namespace tma
