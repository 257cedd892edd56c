#include "advisor/diff/Comparison.h"

#include "profiler/merge/Merger.h"

#include "llvm/ADT/STLExtras.h"

#include <gmock/gmock.h>
#include <random>

using namespace llvm;
using testing::Contains;
using testing::HasSubstr;

namespace tma {
namespace {

struct Function {
  std::string Symbol;
  double Seconds;
  std::string File = "/src/a.cpp";
  unsigned Line = 10;
};

/// Of one thread that had the machine to itself.
Profile profileOf(StringRef Build, ArrayRef<Function> Functions) {
  Profile P{.Recorded = {.Command = {"./app"}},
            .Modules = {{"/src/app", Build.str(), true}}};
  P.Recorded.Cpus = 4;
  P.Recorded.Waits.BlockedSeconds = 0;
  for (const auto &[Index, F] : enumerate(Functions)) {
    const auto Samples = static_cast<uint64_t>(std::lround(F.Seconds * 1000));
    const auto Id = static_cast<uint32_t>(Index);
    P.Functions.push_back(F.Symbol);
    P.Files.push_back({F.File});
    P.Modules[0].Instructions[Id] = {.Frames = {{Id, Id, F.Line}},
                                     .Samples = Samples};
    P.Stacks.push_back({{0, Id}, NoIndex, Samples});
    P.Recorded.TimerInterrupts += Samples;
    P.Recorded.WallSeconds = P.Recorded.UserSeconds += F.Seconds;
  }
  return P;
}

Profile runOf(StringRef Build, double Seconds) {
  return profileOf(Build, {{"f", Seconds}});
}

Profile runsOf(StringRef Build, ArrayRef<double> Seconds, uint64_t Weight = 1) {
  Merger Sum;
  for (const double Each : Seconds)
    cantFail(Sum.add(runOf(Build, Each), Weight));
  return Sum.finish();
}

Comparison compared(Profile Before, Profile After) {
  return cantFail(
      compare({"old", std::move(Before)}, {"new", std::move(After)}));
}

using enum Gate::Outcome;
Gate::Outcome outcomeOf(Profile Before, Profile After) {
  return cantFail(judge(compared(std::move(Before), std::move(After)), 0.05))
      .Result;
}

/// The milliseconds before and after of each function, largest change first.
using Rows = std::vector<std::pair<long, long>>;
Rows rowsOf(ArrayRef<Function> Before, ArrayRef<Function> After) {
  Rows All;
  for (const FunctionChange &F :
       compared(profileOf("1", Before), profileOf("2", After)).Functions)
    All.emplace_back(std::lround(F.Seconds.Before * 1000),
                     std::lround(F.Seconds.After * 1000));
  return All;
}

TEST(Comparison, UntouchedCodeDoesNotGrow) {
  const Comparison C = compared(profileOf("1", {{"f", 3}, {"g", 1}}),
                                profileOf("2", {{"f", 0.1}, {"g", 1.02}}));
  EXPECT_TRUE(C.Functions[0].Seconds.isReal());
  EXPECT_FALSE(C.Functions[1].Seconds.isReal());
  EXPECT_TRUE(C.Warnings.empty());
}

TEST(Matching, SurvivesClonesNewParametersAndMoves) {
  EXPECT_EQ(rowsOf({{"_Z1fi", 1}, {"g.constprop.0", 2}, {"h", 3}},
                   {{"_Z1fil", 4, "/other/a.cpp", 90},
                    {"g.isra.0", 4},
                    {"h", 4, "/src/b.cpp"}}),
            (Rows{{1000, 4000}, {2000, 4000}, {3000, 4000}}));
}

TEST(Matching, KeepsStaticFunctionsOfOneNameApart) {
  EXPECT_EQ(
      rowsOf({{"f", 1, "/1/a.c"}, {"f", 2, "/1/x/b.c"}, {"f", 3, "/1/y/b.c"}},
             {{"f", 3, "/2/y/b.c"}, {"f", 7, "/2/x/b.c"}, {"f", 2, "/2/a.c"}}),
      (Rows{{2000, 7000}, {1000, 2000}, {3000, 3000}}));
}

TEST(Matching, PairsLambdasInOrderOrNotAtAll) {
  const Function First = {"main::{lambda at line 5}", 1, "/src/a.cpp", 5},
                 Second = {"main::{lambda at line 9}", 2, "/src/a.cpp", 9},
                 Third = {"_ZZ4mainENK3$_1clEv", 1, "/src/a.cpp", 9},
                 Fourth = {"_ZZ4mainENKUlvE0_clEv", 5, "/src/a.cpp", 13};
  EXPECT_EQ(rowsOf({First, Second}, {Fourth, Third}),
            (Rows{{2000, 5000}, {1000, 1000}}));
  EXPECT_EQ(rowsOf({First, Second}, {Fourth}), (Rows{{3000, 5000}}));
}

TEST(Gate, JudgesSingleRuns) {
  EXPECT_EQ(outcomeOf(runOf("1", 1), runOf("2", 0.5)), Pass);
  EXPECT_EQ(outcomeOf(runOf("1", 1), runOf("2", 1.04)), Pass);
  EXPECT_EQ(outcomeOf(runOf("1", 1), runOf("2", 1.055)), Inconclusive);
  EXPECT_EQ(outcomeOf(runOf("1", 1), runOf("2", 1.1)), Fail);
}

TEST(Gate, AsksMoreOfOneBuildAgainstItself) {
  EXPECT_EQ(outcomeOf(runOf("1", 1), runOf("1", 1.1)), Inconclusive);
  EXPECT_EQ(outcomeOf(runOf("1", 1), runOf("1", 1.3)), Fail);
}

TEST(Gate, CountsWaitingButNotABusyMachine) {
  Profile Queued = runOf("2", 1), Asleep = Queued;
  Queued.Recorded.WallSeconds = Asleep.Recorded.WallSeconds = 2;
  Queued.Recorded.Waits.RunQueueSeconds = 1;
  Asleep.Recorded.Waits.BlockedSeconds = 1;
  EXPECT_EQ(outcomeOf(runOf("1", 1), Queued), Pass);
  EXPECT_EQ(outcomeOf(runOf("1", 1), Asleep), Fail);
}

TEST(Gate, GoesByTheWallClockOfThreads) {
  Profile Parallel = runOf("1", 4), Crowded = runOf("2", 8);
  Parallel.Recorded.WallSeconds = 1;
  // Sixteen threads on four CPUs queue behind each other on any machine.
  Crowded.Recorded.WallSeconds = 2;
  Crowded.Recorded.Waits.RunQueueSeconds = 24;
  EXPECT_EQ(outcomeOf(Parallel, runOf("2", 4)), Fail);
  EXPECT_EQ(outcomeOf(Parallel, Crowded), Fail);
  EXPECT_EQ(outcomeOf(runOf("2", 3), Parallel), Pass);
}

TEST(Gate, ComparesMergedProfilesPerRunAndByTheirSpread) {
  EXPECT_EQ(outcomeOf(runOf("1", 1), runsOf("2", {1, 1, 1}, 7)), Pass);
  EXPECT_EQ(outcomeOf(runsOf("1", {1, 1, 1}), runsOf("2", {1.05, 1.06, 1.055})),
            Fail);
  EXPECT_EQ(outcomeOf(runsOf("1", {0.8, 1, 1.2}), runsOf("2", {0.9, 1.1, 1.3})),
            Inconclusive);
}

TEST(Gate, IsSeldomWrongOnANoisyMachine) {
  std::mt19937 Random(1);
  const auto Five = [&](StringRef Build, double Mean) {
    std::vector<double> Seconds(5);
    for (double &Each : Seconds)
      Each = std::normal_distribution(Mean, Mean * 0.06)(Random);
    return runsOf(Build, Seconds);
  };
  int Alarms = 0, Misses = 0;
  for (int Trial = 0; Trial < 200; ++Trial) {
    Alarms += outcomeOf(Five("1", 1), Five("2", 1)) == Fail;
    Misses += outcomeOf(Five("1", 1), Five("2", 1.2)) != Fail;
  }
  EXPECT_LT(Alarms, 20);
  EXPECT_LT(Misses, 10);
}

TEST(Comparison, WarnsOfWhatElseDiffers) {
  Profile Before = runOf("1", 1), After = runOf("2", 1);
  Before.Host.Cpu = "one";
  After.Host.Cpu = "another";
  After.Recorded.Command = {"./app", "large"};
  After.Recorded.Bursts = 10;
  After.Recorded.AttachedTo = 42;
  const Comparison C = compared(Before, After);
  for (const char *Words : {"different commands", "different machines",
                            "timer evidence", "already running"})
    EXPECT_THAT(C.Warnings, Contains(HasSubstr(Words)));
  EXPECT_THAT(toString(judge(C, 0.05).takeError()), HasSubstr("new is of a"));
}

} // namespace
} // namespace tma
