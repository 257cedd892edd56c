#include "profiler/profile/Diagnosis.h"
#include "profiler/profile/RunShares.h"

#include <gtest/gtest.h>

namespace tma {
namespace {

/// One instruction that has a second of CPU time on each of so many CPUs.
Roofline positionOf(Work Done, unsigned Cpus) {
  Profile P{.Recorded = {.WallSeconds = 1, .UserSeconds = 1.0 * Cpus},
            .Host = {.Limits = MachineLimits{.MemoryBytesPerSecond = 20e9,
                                             .PeakFlops = 50e9,
                                             .AllThreadsBytesPerSecond = 40e9}},
            .Modules = {{}}};
  P.Modules[0].Instructions[0] = {.Samples = uint64_t{1000} * Cpus,
                                  .Does = Done};
  return diagnose(P, {{{0, 0}, 1}}, {}).Position.value();
}

TEST(Roofline, NamesTheRoofThatIsNear) {
  EXPECT_EQ(positionOf({1e9, 2e9, 18e9}, 1).limit(), Roofline::Roof::Bandwidth);
  EXPECT_EQ(positionOf({1e9, 45e9, 1e9}, 1).limit(), Roofline::Roof::Compute);
  EXPECT_EQ(positionOf({1e9, 2e9, 2e9}, 1).limit(), std::nullopt);
}

TEST(Roofline, ThreadsShareMemoryButNotArithmetic) {
  const Roofline Eight = positionOf({1e9, 40e9, 38e9}, 8);
  EXPECT_EQ(Eight.limit(), Roofline::Roof::Bandwidth);
  EXPECT_DOUBLE_EQ(Eight.fractionOf(Roofline::Roof::Bandwidth), 0.95);
  EXPECT_DOUBLE_EQ(Eight.fractionOf(Roofline::Roof::Compute), 0.1);
}

TEST(RunShares, ThreadsDivideTheTimeInWhichAnyRan) {
  const auto Shares =
      sharesOf({.WallSeconds = 10,
                .UserSeconds = 12,
                .SystemSeconds = 4,
                .Waits = {.RunQueueSeconds = 4, .BlockedSeconds = 2}});
  EXPECT_DOUBLE_EQ(Shares->Waiting, 0.2);
  EXPECT_DOUBLE_EQ(Shares->User, 0.48);
  EXPECT_DOUBLE_EQ(Shares->Kernel, 0.16);
  EXPECT_DOUBLE_EQ(Shares->Queued, 0.16);
  EXPECT_DOUBLE_EQ(Shares->Cpus, 2);
}

TEST(RunShares, AreUnknownWithoutTimes) {
  EXPECT_FALSE(sharesOf({}));
  EXPECT_FALSE(sharesOf({.WallSeconds = 3}));
}

TEST(RunShares, WaitsAndTheKernelLimitAGain) {
  Profile P{.Recorded = {.WallSeconds = 4, .UserSeconds = 4}};
  EXPECT_DOUBLE_EQ(speedupWithout(P, 0.75), 4);
  EXPECT_DOUBLE_EQ(speedupWithout(P, 1), 100);
  P.Recorded = {.WallSeconds = 4,
                .UserSeconds = 2,
                .SystemSeconds = 1,
                .Waits = {.BlockedSeconds = 1}};
  EXPECT_DOUBLE_EQ(speedupWithout(P, 1), 2);
}

} // namespace
} // namespace tma
