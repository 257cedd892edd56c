#include "profiler/collect/BurstPacer.h"
#include "profiler/collect/BranchPacer.h"

#include <gtest/gtest.h>

using namespace std::chrono_literals;

namespace tma {
namespace {

class Pacing : public testing::Test {
protected:
  /// The attempts made while the program spends this long at one address.
  unsigned spend(BurstPacer::Duration Time, uint64_t Address,
                 bool Traceable = true) {
    const Trace Seen({.Start = Address, .End = Address + 16},
                     [](uint64_t At) { return CodeAddress{0, At}; });
    unsigned Attempts = 0;
    for (const auto End = Now + Time; Now < End; Now += 1ms) {
      Pacer.noteSample({0, Address}, 1);
      if (Now < Pacer.due())
        continue;
      ++Attempts;
      Held += Cost;
      Pacer.noteAttempt(Now, Cost, Traceable ? &Seen : nullptr);
    }
    return Attempts;
  }

  BurstPacer Pacer;
  BurstPacer::Duration Now{}, Held{}, Cost = 100us;
};

TEST_F(Pacing, DenseAtFirstAndAgainForNewHotCode) {
  EXPECT_GE(spend(200ms, 0x1000), 16U);
  EXPECT_GE(spend(800ms, 0x1000), 12U);
  spend(20s, 0x1000);
  EXPECT_LE(spend(10s, 0x1000), 21U);
  EXPECT_GE(spend(100ms, 0x9000), 5U);
  EXPECT_LE(spend(1s, 0x9000), 3U);
}

TEST_F(Pacing, GivesUpOnCodeThatCannotBeTraced) {
  spend(20s, 0x1000, false);
  EXPECT_LE(spend(10s, 0x1000, false), 21U);
}

TEST_F(Pacing, CostlyBurstsInEverNewCodeStayWithinTheBudget) {
  Cost = 1ms;
  for (uint64_t Spot = 0; Spot < 1000; ++Spot)
    spend(30ms, Spot << 12);
  EXPECT_LT(Held, Now * 3 / 1000);
  EXPECT_GT(Held, Now / 1000);
}

TEST(BranchPacing, CoversTheRunWithinItsShareWhateverBurstsCost) {
  for (const BranchPacer::Duration Cost : {100us, 900us})
    for (const auto &[Run, ForTraining, Share] : {std::tuple(1s, false, 0.007),
                                                  {30s, false, 0.0065},
                                                  {4s, true, 0.032}}) {
      BranchPacer Pacer(ForTraining);
      BranchPacer::Duration Spent{}, LongestGap{};
      for (BranchPacer::Duration Now{}; Now < Run; Now = Pacer.due()) {
        Pacer.noteAttempt(Now, Cost);
        Spent += Cost;
        LongestGap = std::max(LongestGap, Pacer.due() - Now);
      }
      EXPECT_LT(Spent, Run * Share * 1.2 + 8 * Cost);
      EXPECT_GT(Spent, Run * Share * 0.75);
      EXPECT_LT(LongestGap, 400 * Cost);
    }
}

} // namespace
} // namespace tma
