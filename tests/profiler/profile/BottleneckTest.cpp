#include "profiler/profile/Bottleneck.h"

#include <gmock/gmock.h>

#include <random>

namespace tma {
namespace {

using enum Bucket;
using testing::ElementsAre;

TopDown counted(const std::map<Bucket, double> &Shares) {
  TopDown Tree;
  for (const auto &[B, Share] : Shares)
    Tree[B] = {Share, Basis::Counted};
  return Tree;
}

TEST(Completion, TheModelDividesWhatWasCountedOnlyAsAWhole) {
  const TopDown Tree = completed(counted({{Retiring, 0.2},
                                          {BadSpeculation, 0},
                                          {FrontendBound, 0.2},
                                          {BackendBound, 0.6}}),
                                 treeOf({{Retiring, 50},
                                         {DramLatency, 30},
                                         {Divider, 10},
                                         {Unexplained, 10}}));
  EXPECT_EQ(Tree.at(BackendBound).How, Basis::Counted);
  EXPECT_EQ(Tree.at(DramLatency).How, Basis::Modelled);
  EXPECT_DOUBLE_EQ(shareIn(Tree, Retiring), 0.2);
  EXPECT_DOUBLE_EQ(shareIn(Tree, DramLatency), 0.45);
  EXPECT_DOUBLE_EQ(shareIn(Tree, CoreBound), 0.15);
  EXPECT_NEAR(shareIn(Tree, Unexplained), 0, 1e-9);
}

TEST(Completion, ACountedPartHoldsUpItsModelledParent) {
  const TopDown Tree = completed(counted({{BranchMispredicts, 0.5}}),
                                 treeOf({{Retiring, 30}, {Ports, 70}}));
  EXPECT_DOUBLE_EQ(shareIn(Tree, BadSpeculation), 0.5);
  EXPECT_DOUBLE_EQ(shareIn(Tree, CoreBound), 0.35);
}

TEST(Completion, TheModelDoesNotDivideWhatItNeverSaw) {
  const TopDown Tree = completed(
      counted({{Retiring, 0.3}, {BackendBound, 0.7}}), treeOf({{Retiring, 1}}));
  EXPECT_FALSE(Tree.contains(MemoryBound));
  EXPECT_EQ(bottleneckOf(Tree), BackendBound);
}

TEST(Completion, WhicheverCountersAreMissingTheSlotsAddUp) {
  std::mt19937 Random(1);
  const auto AnyTree = [&] {
    TimeSplit Time;
    for (unsigned B = 0; B < BucketCount; ++B)
      if (static_cast<Bucket>(B) != BackendBound)
        Time[static_cast<Bucket>(B)] = 1 + static_cast<double>(Random() % 100);
    return treeOf(Time);
  };
  for (unsigned Trial = 0; Trial < 200; ++Trial) {
    TopDown Measured = AnyTree();
    std::erase_if(Measured, [&](auto &) { return Random() % 2; });
    const TopDown Tree = completed(Measured, AnyTree());
    double Sum = 0;
    for (const Bucket B : mainBuckets(Tree))
      Sum += shareIn(Tree, B);
    ASSERT_NEAR(Sum, 1, 1e-9);
    for (const auto &[B, F] : Measured)
      ASSERT_EQ(shareIn(Tree, B), F.Share);
    for (const auto &[B, F] : Tree)
      ASSERT_LE(F.Share,
                (parentOf(B) ? shareIn(Tree, *parentOf(B)) : 1) + 1e-9);
  }
}

TEST(Bottleneck, MemoryAndCoreCompeteApart) {
  EXPECT_EQ(bottleneckOf(treeOf({{Retiring, 40}, {L2Bound, 30}, {Ports, 30}})),
            Retiring);
  EXPECT_EQ(
      bottleneckOf(treeOf({{Retiring, 30}, {L2Bound, 20}, {L3Bound, 20}})),
      MemoryBound);
}

TEST(Bottleneck, IsNotNamedOnTooLittle) {
  const TopDown Puzzle = treeOf({{Unexplained, 70}, {Ports, 30}});
  EXPECT_EQ(bottleneckOf(Puzzle), std::nullopt);
  EXPECT_EQ(causeOf(Puzzle), Unexplained);
  EXPECT_EQ(causeOf(counted({{FrontendBound, 0.1}})), std::nullopt);
  EXPECT_EQ(causeOf({}), std::nullopt);
}

TEST(Bottleneck, IsNeverTheOtherThread) {
  const TopDown Tree =
      counted({{SmtContention, 0.5}, {Retiring, 0.2}, {FrontendBound, 0.3}});
  EXPECT_EQ(bottleneckOf(Tree), FrontendBound);
  EXPECT_DOUBLE_EQ(stalledIn(Tree), 0.3);
}

TEST(DrillDown, GoesAsDeepAsExplainsMuch) {
  EXPECT_THAT(partsOf(treeOf({{DramLatency, 60}, {L2Bound, 30}, {DataTlb, 10}}),
                      MemoryBound),
              ElementsAre(DramLatency, L2Bound));
  EXPECT_THAT(partsOf(treeOf({{MemoryBound, 70}, {L2Bound, 30}}), MemoryBound),
              ElementsAre(MemoryBound));
}

} // namespace
} // namespace tma
