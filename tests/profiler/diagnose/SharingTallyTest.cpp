#include "profiler/diagnose/SharingTally.h"

#include <gtest/gtest.h>

namespace tma {
namespace {

constexpr pid_t Process = 10;
constexpr uint64_t Line = 0x7000;
constexpr CodeAddress Store = {0, 0x100};
constexpr CodeAddress Load = {0, 0x200};

class SharingTallyTest : public testing::Test {
protected:
  SharingTallyTest() {
    Code.addModule("program", nullptr);
    Tally.addModule(nullptr);
  }

  /// A burst of 100 accesses of 8 bytes, which are \p Stride apart.
  void trace(pid_t Thread, CodeAddress At, uint64_t Address,
             uint64_t Stride = 0, pid_t In = Process) {
    Burst Seen{.Process = In, .Thread = Thread, .Start = At.Address};
    for (uint64_t Index = 0; Index < 100; ++Index) {
      Seen.Accesses.push_back({.Instruction = At.Address,
                               .Address = Address + Index * Stride,
                               .Bytes = 8,
                               .Reads = At == Load,
                               .Writes = At == Store});
      Seen.Branches.push_back({At.Address + 4, At.Address});
    }
    Tally.addTrace(std::make_shared<Trace>(
        std::move(Seen), [](uint64_t Pc) { return CodeAddress{0, Pc}; }));
  }

  Profile P;
  CodeModel Code{P};
  SharingTally Tally{Code};
};

TEST_F(SharingTallyTest, DifferentBytesAreFalselyShared) {
  trace(11, Store, Line + 8);
  trace(12, Store, Line + 16);
  trace(11, Store, Line + 8);
  const Sharing Found = Tally.finish();
  ASSERT_EQ(Found.Lines.size(), 1U);
  const std::vector<LineUse> &Uses = Found.Lines[0].Uses;
  ASSERT_EQ(Uses.size(), 2U);
  EXPECT_EQ(Uses[0].Thread, 11U);
  EXPECT_EQ(Uses[0].Written, 0xff00U);
  EXPECT_EQ(Uses[0].Accesses, 200U);
  EXPECT_EQ(Uses[1].Written, 0xff0000U);
  EXPECT_EQ(Found.Contenders.at(Store).False, 1);
  EXPECT_TRUE(P.instructionAt(Store));
}

TEST_F(SharingTallyTest, AReaderOfTheSameBytesSharesTrulyAndOneBesideFalsely) {
  trace(11, Store, Line);
  trace(12, Load, Line + 4);
  trace(13, Load, Line + 32);
  trace(11, Store, Line);
  const Sharing Found = Tally.finish();
  EXPECT_EQ(Found.Contenders.at(Store).True, 1);
  EXPECT_EQ(Found.Contenders.at(Load).True, 0.5);
  EXPECT_EQ(Found.Contenders.at(Load).False, 0.5);
}

TEST_F(SharingTallyTest, ReadersAndNeighbouringLinesDoNotContend) {
  for (int Round = 0; Round < 3; ++Round) {
    trace(11, Load, Line);
    trace(12, Load, Line + 8);
    trace(13, Store, Line + 64);
  }
  EXPECT_TRUE(Tally.finish().Contenders.empty());
}

TEST_F(SharingTallyTest, ThreadsThatFollowEachOtherShareNothing) {
  for (pid_t Thread = 11; Thread < 30; ++Thread)
    for (int Round = 0; Round < 3; ++Round)
      trace(Thread, Store, Line + Thread % 8 * 8L);
  EXPECT_TRUE(Tally.finish().Contenders.empty());
}

TEST_F(SharingTallyTest, ALineThatIsHandedOnIsNotShared) {
  trace(11, Store, Line);
  trace(12, Store, Line + 8);
  trace(11, Store, Line + 640);
  EXPECT_TRUE(Tally.finish().Contenders.empty());
}

TEST_F(SharingTallyTest, ProcessesHaveAddressesOfTheirOwn) {
  trace(11, Store, Line);
  trace(21, Store, Line + 8, 0, 21);
  trace(11, Store, Line);
  EXPECT_TRUE(Tally.finish().Contenders.empty());
}

TEST_F(SharingTallyTest, BytesThatChangeHandsOverTimeAreNotTrulyShared) {
  for (const uint64_t Own : {0, 8}) {
    trace(11, Store, Line + Own);
    trace(12, Store, Line + 8 - Own);
    trace(11, Store, Line + Own);
  }
  EXPECT_EQ(Tally.finish().Contenders.at(Store).True, 0);
}

TEST_F(SharingTallyTest, OneLookAtAnothersBytesIsNoTrueSharing) {
  trace(11, Store, Line);
  trace(12, Store, Line + 8);
  trace(13, Load, Line + 8, 64);
  trace(11, Store, Line);
  EXPECT_EQ(Tally.finish().Contenders.at(Store).True, 0);
}

TEST_F(SharingTallyTest, TheBusiestLineSurvivesAFloodOfOthers) {
  for (const pid_t Thread : {11, 12, 11})
    trace(Thread, Store, Line + Thread * 8L % 64);
  for (uint64_t Block = 1; Block < 200; ++Block)
    for (const pid_t Thread : {11, 12, 11})
      trace(Thread, Store, (Block << 20) + Thread * 8L % 16, 16);
  const Sharing Found = Tally.finish();
  EXPECT_LE(Found.Lines.size(), 64U);
  EXPECT_EQ(Found.Lines.at(0).Uses.at(0).Accesses, 200U);
}

TEST_F(SharingTallyTest, SamplesShowItToo) {
  const CodeAddress Caller = {0, 0x300};
  for (pid_t Turn = 0; Turn < 40; ++Turn)
    Tally.addSample({.Process = Process,
                     .Thread = 11 + Turn % 2,
                     .Stack = {Store, Caller},
                     .Address = Line + Turn % 2 * 4L,
                     .Writes = true});
  const Sharing Found = Tally.finish();
  EXPECT_EQ(Found.Contenders.at(Store).False, 1);
  EXPECT_EQ(Found.Lines.at(0).Uses.at(0).Callers, std::vector{Caller});
}

} // namespace
} // namespace tma
