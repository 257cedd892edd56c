#include "profiler/diagnose/FlowTally.h"

#include <gmock/gmock.h>

using namespace std::chrono_literals;
using namespace testing;

namespace tma {
namespace {

/// Each module has 0x1000 addresses.
Trace traceOf(Burst Seen) {
  return {std::move(Seen), [](uint64_t Address) {
            return CodeAddress{uint32_t(Address / 0x1000), Address % 0x1000};
          }};
}

Trace loopAt(uint64_t Top, std::chrono::nanoseconds Running) {
  return traceOf({.Start = Top,
                  .End = Top + 1,
                  .Branches = std::vector<TakenBranch>(8000, {Top + 8, Top}),
                  .Running = Running});
}

Profile profileOf(const FlowTally &Tally) {
  Profile P{.Modules = std::vector<Module>(2)};
  Tally.store(P);
  return P;
}

TEST(FlowTally, CallIntoLibraryIsInBothModulesAndUnfinishedRunInNeither) {
  FlowTally Tally;
  Tally.addRecord(
      traceOf({.Start = 0x10,
               .End = 0x48,
               .Branches = {{0x20, 0x1100}, {0x1110, 0x25}, {0x30, 0x40}}}),
      7);
  const Profile P = profileOf(Tally);
  EXPECT_THAT(P.Modules[0].Flow,
              ElementsAre(Pair(FlowLeg{0, 0x25, 0x30}, FieldsAre(7, 1)),
                          Pair(FlowLeg{0x20, 0, 0}, FieldsAre(7, 1))));
  EXPECT_THAT(P.Modules[1].Flow, ElementsAre(Key(FlowLeg{0, 0x100, 0x110}),
                                             Key(FlowLeg{0x110, 0, 0})));
}

TEST(FlowTally, InTheSameTimeSlowerCodeRanLessOften) {
  FlowTally Tally;
  Tally.addBurst(loopAt(0x100, 50us), 10ms);
  Tally.addBurst(loopAt(0x200, 500us), 5ms);
  Tally.addBurst(loopAt(0x200, 500us), 5ms);
  const ControlFlow Flow = profileOf(Tally).Modules[0].Flow;
  const FlowCount Fast = Flow.at({0x108, 0x100, 0x108}),
                  Slow = Flow.at({0x208, 0x200, 0x208});
  EXPECT_NEAR(double(Fast.Executions) / double(Slow.Executions), 10, 0.01);
  EXPECT_EQ(Slow.Records, 2);
}

TEST(BurstShares, FollowTheRateOfBurstsThoughSamplesComeInClumps) {
  BurstShares Shares;
  for (const int BurstsPerClump : {1, 2}) {
    BurstShares::Duration Claimed{};
    for (int Clump = 0; Clump < 50; ++Clump) {
      Shares.noteSample(20);
      for (int Burst = 0; Burst < BurstsPerClump; ++Burst)
        Claimed = Shares.claim();
    }
    EXPECT_NEAR(Claimed.count(), 20.0 / BurstsPerClump, 2);
  }
}

} // namespace
} // namespace tma
