#include "advisor/causal/Clocks.h"

#include <gtest/gtest.h>

namespace tma {
namespace {

constexpr pid_t A = 1, B = 2, C = 3;
constexpr double Lead = 0.001;

/// A runs code that is to be twice as fast, and B does not.
Clocks twoThreads(double Cpus = 2) {
  Clocks Times(Cpus, Lead);
  Times.switchIn(A);
  Times.switchIn(B);
  Times.setPace(A, 0.5);
  Times.setPace(B, 1);
  return Times;
}

TEST(Clocks, TheOthersMustWaitForTheFasterCode) {
  Clocks Times = twoThreads();
  Times.advanceTo(1);
  EXPECT_GT(Times.timeOf(B), Times.horizon());
  Times.block(B);
  Times.hold(B);
  Times.advanceTo(2);
  EXPECT_LE(Times.timeOf(B), Times.horizon());
  Times.switchIn(B);
  EXPECT_DOUBLE_EQ(Times.timeOf(A), 1);
  EXPECT_DOUBLE_EQ(Times.timeOf(B), 1);
}

TEST(Clocks, NobodyWaitsForABlockedThread) {
  Clocks Times = twoThreads();
  Times.advanceTo(1);
  Times.block(A);
  EXPECT_LE(Times.timeOf(B), Times.horizon());
}

TEST(Clocks, AWakerPassesOnItsGain) {
  Clocks Times = twoThreads();
  Times.block(B);
  Times.advanceTo(1);
  Times.switchIn(B);
  EXPECT_DOUBLE_EQ(Times.timeOf(B), 0.5);
}

TEST(Clocks, SoDoesOneThatHasEnded) {
  Clocks Times = twoThreads();
  Times.block(B);
  Times.advanceTo(1);
  Times.end(A);
  Times.switchIn(B);
  EXPECT_DOUBLE_EQ(Times.timeOf(B), 0.5);
}

TEST(Clocks, AWakeUpSetsNoClockBack) {
  Clocks Times = twoThreads();
  Times.advanceTo(1);
  Times.block(B);
  Times.advanceTo(1.2);
  Times.switchIn(B);
  EXPECT_DOUBLE_EQ(Times.timeOf(B), 1);
}

TEST(Clocks, SleepsAndDisksGetNoFaster) {
  for (const bool IsSleep : {true, false}) {
    Clocks Times = twoThreads();
    Times.block(B);
    if (!IsSleep)
      Times.waitsOutside(B);
    Times.advanceTo(1);
    Times.switchIn(B);
    if (IsSleep)
      Times.timedOut(B);
    EXPECT_DOUBLE_EQ(Times.timeOf(B), 1);
    EXPECT_DOUBLE_EQ(Times.totals().OverlapSeconds, 1);
  }
}

TEST(Clocks, NobodyOvertakesASleeper) {
  Clocks Times = twoThreads();
  Times.advanceTo(1);
  Times.hold(B);
  Times.mayTimeOut(A);
  Times.block(A);
  Times.advanceTo(1.4);
  EXPECT_GT(Times.timeOf(B), Times.horizon());
  Times.advanceTo(1.5);
  EXPECT_LE(Times.timeOf(B), Times.horizon());
}

TEST(Clocks, OtherProgramsCostNothing) {
  Clocks Times = twoThreads();
  Times.preempt(B);
  Times.advanceTo(1);
  Times.switchIn(B);
  EXPECT_DOUBLE_EQ(Times.timeOf(B), 0);
}

TEST(Clocks, AHeldThreadStillNeedsItsShareOfTheCpus) {
  Clocks Times = twoThreads(/*Cpus=*/1);
  Times.hold(B);
  Times.advanceTo(1);
  EXPECT_DOUBLE_EQ(Times.timeOf(A), 1);
}

TEST(Clocks, ABystanderIsNotTakenForTheWaker) {
  Clocks Times = twoThreads(/*Cpus=*/3);
  Times.advanceTo(1);
  Times.switchIn(C);
  Times.setPace(C, 1);
  const double Start = Times.timeOf(C);
  Times.block(B);
  Times.advanceTo(3);
  Times.switchIn(B);
  EXPECT_DOUBLE_EQ(Times.timeOf(B), Start + 2);
}

} // namespace
} // namespace tma
