#include "profiler/diagnose/model/BranchPredictor.h"

#include <gmock/gmock.h>
#include <random>

namespace tma::model {
namespace {

/// The share of mispredicts in the second half of a loop over \p Outcome, of
/// which zero falls through.
double missRate(const std::function<uint32_t(unsigned)> &Outcome) {
  constexpr unsigned Trips = 40'000;
  BranchPredictor Predictor;
  unsigned Misses = 0;
  for (unsigned Trip = 0; Trip < Trips; ++Trip) {
    const uint32_t Target = Outcome(Trip);
    Misses += !Predictor.predicts(100, Target) && Trip >= Trips / 2;
    if (Target != 0)
      Predictor.noteJump(100, Target);
    Predictor.noteJump(200, 90);
  }
  return Misses / (Trips / 2.0);
}

TEST(BranchPredictor, LearnsEveryShortPeriod) {
  std::mt19937 Random(1);
  for (const unsigned Period : {1, 2, 3, 7, 16, 33, 100, 500}) {
    for (const unsigned Targets : {2, 9}) {
      std::vector<uint32_t> Pattern(Period);
      std::ranges::generate(Pattern, [&] { return Random() % Targets; });
      EXPECT_LT(missRate([&](unsigned N) { return Pattern[N % Period]; }), 0.02)
          << Period << " outcomes of " << Targets;
    }
  }
}

TEST(BranchPredictor, ForeseesTheEndOfAShortLoop) {
  EXPECT_EQ(missRate([](unsigned N) { return N % 20 != 0; }), 0);
}

TEST(BranchPredictor, CannotBeatChance) {
  std::mt19937 Random(2);
  EXPECT_NEAR(missRate([&](unsigned) { return Random() % 2; }), 0.5, 0.02);
  EXPECT_NEAR(missRate([&](unsigned) { return Random() % 4; }), 0.75, 0.02);
  EXPECT_NEAR(missRate([&](unsigned) { return Random() % 10 == 0; }), 0.11,
              0.02);
}

TEST(BranchPredictor, FollowsAnEarlierBranch) {
  std::mt19937 Random(3);
  uint32_t Coin = 0;
  // Every second outcome repeats the one before.
  EXPECT_LT(missRate([&](unsigned N) {
              return 1 + 2 * (N % 2) + (N % 2 ? Coin : Coin = Random() % 2);
            }),
            0.3);
}

} // namespace
} // namespace tma::model
