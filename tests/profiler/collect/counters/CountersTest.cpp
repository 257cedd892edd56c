// Counting and sampling, on synthetic PMUs.
#include "tests/profiler/collect/counters/FakeRun.h"

#include <random>

using namespace llvm;
using namespace testing;
using namespace std::chrono_literals;

namespace tma::pmu {
namespace {

using enum Bucket;

class EveryCpu : public TestWithParam<std::tuple<const char *, unsigned>> {};

// With steady rates, taking turns must lose nothing.
TEST_P(EveryCpu, CountsEveryBucketThatItHasAFormulaFor) {
  const auto [Id, Held] = GetParam();
  FakeKernel K(Id);
  K.HeldCounters = Held;
  K.IsPrivileged = true;
  K.Files["/sys/devices/system/cpu/smt/active"] = "1";
  const Cpu &Core = findCpu(Id, "");
  std::mt19937 Random(7);
  Numbers Rates;
  for (const EventKind &E : Core.Events)
    if (!E.IsImported && E.Name != Cycles)
      Rates[E.Name.str()] = std::uniform_real_distribution(0.1, 0.4)(Random);
  const Profile P = FakeRun(K).run(300, phase(Id, Rates)).end();

  Rates[Cycles.str()] = 1;
  for (double &Rate : make_second_range(Rates))
    Rate *= 0.9e9;
  const TopDown Expected =
      nest(figuresOf(Core, Rates, {{"smt", 1}, {"ghz", 3}}), Basis::Counted);
  const CoreCounts &Counted = P.Counted.Cores.at(0);
  EXPECT_EQ(Counted.Core, Core.Name);
  EXPECT_NEAR(Counted.Events.at("instructions") / Rates["instructions"], 1,
              1e-3);
  EXPECT_EQ(Counted.Tree.size(), Expected.size());
  for (const auto &[B, F] : Expected)
    EXPECT_THAT(Counted.Tree, has(B, F.Share, 1e-4)) << nameOf(B).str();
  EXPECT_THAT(P.Recorded.Limitations, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutWatchdog, EveryCpu,
                         Combine(Values("GenuineIntel-6-5E-3", Skylake,
                                        "GenuineIntel-6-7E-5",
                                        "GenuineIntel-6-8C-1", IceLake,
                                        Sapphire, "GenuineIntel-6-AD-1", Alder,
                                        Zen3, Zen4, "AuthenticAMD-26-02-1"),
                                 Values(0, 1)));

TEST(Counters, DrillsDownAndReportsCoverage) {
  FakeKernel K(Sapphire);
  const Profile P = FakeRun(K).run(3500, goldenCove(0.7)).end();
  EXPECT_THAT(countedTopDown(P.Counted),
              AllOf(has(Retiring, 0.3), has(MemoryBound, 0.7),
                    has(DramBound, 0.7), has(L2Bound, 0)));
  EXPECT_THAT(P.Counted.Cores[0].Coverage, AllOf(Gt(0.05), Lt(0.5)));
  EXPECT_NEAR(P.Counted.Cores[0].Events.at("cycles"), 10.5e9, 1e6);
  EXPECT_LT(K.LongestUnread, 1100ms);
  EXPECT_LT(K.Interrupts, 3.5 * 3000);
}

TEST(Counters, GivesEachOfTwoInterleavedFunctionsItsOwnTree) {
  FakeKernel K(Sapphire);
  FakeRun Run(K);
  std::mt19937 Random(1);
  const Phase Phases[] = {goldenCove(0.9, Here), goldenCove(0.1, There)};
  for (unsigned I = 0; I < 8000; ++I)
    Run.run(1, Phases[Random() % 2]);
  const CodeAddress A = Run.codeAt(Here), B = Run.codeAt(There);
  const Profile P = Run.end();
  EXPECT_THAT(countedTopDown(P.Counted, {A}),
              AllOf(has(MemoryBound, 0.9, 0.06), has(DramBound, 0.9, 0.1)));
  EXPECT_THAT(countedTopDown(P.Counted, {B}), has(Retiring, 0.9, 0.06));
  EXPECT_THAT(countedTopDown(P.Counted, {A, B}), has(MemoryBound, 0.5, 0.04));
  EXPECT_EQ(countedTopDown(P.Counted, {A}).at(Retiring).How, Basis::Sampled);
  EXPECT_THAT(countedTopDown(P.Counted, {CodeAddress{A.Module, 1}}), IsEmpty());
  EXPECT_THAT(P.Events, Each(Field(&SampledEvent::Name, HasSubstr(":u"))));
}

TEST(Counters, PlacesSlotsOnZen) {
  FakeKernel K(Zen4);
  FakeRun Run(K);
  Run.run(1500, phase(Zen4, {{"ex_ret_ops", 1.5},
                             {"de_src_op_disp.all", 6},
                             {"branch_misses", 0.03}}));
  Run.run(1500,
          phase(Zen4, {{"ex_ret_ops", 6}, {"de_src_op_disp.all", 6}}, There));
  const CodeAddress A = Run.codeAt(Here), B = Run.codeAt(There);
  const Profile P = Run.end();
  EXPECT_THAT(countedTopDown(P.Counted, {A}),
              has(BranchMispredicts, 0.75, 0.03));
  EXPECT_THAT(countedTopDown(P.Counted, {B}), has(Retiring, 1, 0.03));
}

TEST(Counters, PreciseSamplesBecomeMissesOfInstructions) {
  for (const auto *Id : {Sapphire, Zen4}) {
    FakeKernel K(Id);
    FakeRun Run(K);
    Run.run(500, Id == Zen4
                     ? phase(Id, {{"ibs_op", 1}, {"ibs_l3_misses", 0.01}})
                     : goldenCove(0.5));
    const CodeAddress Code = Run.codeAt(Here);
    const Profile P = Run.end();
    const Instruction &I = *P.instructionAt(Code);
    ASSERT_TRUE(I.L3Misses && I.Mispredicts) << Id;
    EXPECT_EQ(I.L3Misses->Share, 1);
    EXPECT_THAT(I.L3Misses->Cycles, Optional(DoubleNear(300, 1e-6)));
    EXPECT_EQ(I.Mispredicts->How, Basis::Sampled);
  }
}

TEST(Counters, KeepsKindsOfCoreApart) {
  FakeKernel K(Alder);
  FakeRun Run(K, {.Events = {"instructions"}});
  Run.run(600, goldenCove(0.8));
  Run.run(200, phase(Alder, {{"TOPDOWN_RETIRING.ALL", 5}, {"instructions", 4}},
                     Here, "cpu_atom"));
  const Profile P = Run.end();
  ASSERT_EQ(P.Counted.Cores.size(), 2U);
  const CoreCounts &Big = P.Counted.Cores[0], &Small = P.Counted.Cores[1];
  EXPECT_NEAR(Big.TimeShare, 0.75, 1e-3);
  EXPECT_NEAR(Small.Events.at("cycles"), 0.6e9, 1e6);
  EXPECT_THAT(Big.Tree, has(MemoryBound, 0.8));
  EXPECT_THAT(Small.Tree, has(Retiring, 1));
  EXPECT_THAT(countedTopDown(P.Counted),
              AllOf(has(MemoryBound, 0.6), has(Retiring, 0.4)));
  EXPECT_NEAR(P.Counted.Requested.at("instructions"), 6e9, 1e7);
}

TEST(Counters, LeavesOutAKindOfCoreThatWasNeverUsed) {
  FakeKernel K(Alder);
  const Profile P = FakeRun(K).run(600, goldenCove(0.8)).end();
  EXPECT_THAT(P.Counted.Cores, SizeIs(1));
  EXPECT_THAT(P.Recorded.Limitations, IsEmpty());
}

TEST(Counters, SkylakeWithABusySiblingNeedsNoPrivilege) {
  FakeKernel K(Skylake);
  K.Files["/sys/devices/system/cpu/smt/active"] = "1";
  const Profile P =
      FakeRun(K)
          .run(200, phase(Skylake, {{"CPU_CLK_UNHALTED.REF_XCLK", 0.01},
                                    {"UOPS_RETIRED.RETIRE_SLOTS", 1},
                                    {"UOPS_ISSUED.ANY", 1},
                                    {"INT_MISC.RECOVERY_CYCLES", 0.1}}))
          .end();
  EXPECT_THAT(countedTopDown(P.Counted),
              AllOf(has(Retiring, 0.5), has(BadSpeculation, 0.1),
                    has(BackendBound, 0.4)));
}

TEST(Counters, GuestWithoutPerfMetricsUsesGeneralCounters) {
  FakeKernel K(Sapphire);
  K.unlist("cpu/events");
  EXPECT_THAT(
      countedTopDown(FakeRun(K).run(200, goldenCove(0.7)).end().Counted),
      AllOf(has(Retiring, 0.3), has(MemoryBound, 0.7)));
}

TEST(Counters, UnknownCpuUsesWhatTheKernelLists) {
  FakeKernel Old("GenuineIntel-6-3F-2");
  const CoreCounts Counted =
      FakeRun(Old).run(100, goldenCove(0.7)).end().Counted.Cores.at(0);
  EXPECT_THAT(Counted.Tree, IsEmpty());
  EXPECT_NEAR(Counted.Events.at("instructions"), 6e8, 1e5);

  FakeKernel New("GenuineIntel-6-AA-4");
  const Profile P =
      FakeRun(New)
          .run(100, goldenCove(0.7))
          .run(100,
               {{{{0x72, 0}, 3}, {{0x71, 0}, 3}}, Here, FakeKernel::AtomType})
          .end();
  EXPECT_THAT(P.Counted.Cores.at(0).Tree, has(MemoryBound, 0.7));
  EXPECT_THAT(P.Counted.Cores.at(1).Tree, has(FrontendBound, 0.5));
}

TEST(Counters, GroupThatNeverRunsIsNotMeasured) {
  FakeKernel K(Sapphire);
  FakeRun Run(K);
  K.HeldCounters = 2;
  const Profile P = Run.run(600, goldenCove(0.7)).end();
  EXPECT_THAT(countedTopDown(P.Counted), Not(Contains(Key(DramBound))));
  EXPECT_THAT(P.Recorded.Limitations, Contains(HasSubstr("never counted")));
}

TEST(Counters, CountsThreadsAndSamplesTheBusyOnes) {
  FakeKernel K(Sapphire);
  FakeRun Run(K);
  const size_t Counting = K.openEvents();
  for (pid_t Thread = 1; Thread <= 100; ++Thread)
    Run.run(2, goldenCove(0.5), FakeKernel::Program + Thread);
  EXPECT_EQ(K.openEvents(), Counting);
  for (pid_t Thread = 101; Thread <= 200; ++Thread) {
    Run.run(10, goldenCove(0.5), FakeKernel::Program + Thread);
    K.Ended.insert(FakeKernel::Program + Thread);
  }
  const Profile P = Run.end();
  EXPECT_NEAR(P.Counted.Cores.at(0).Events.at("cycles"), 3.6e9, 1e6);
  EXPECT_THAT(P.Recorded.Limitations, IsEmpty());
}

TEST(Counters, SaysWhatSamplingMissed) {
  FakeKernel K(Sapphire);
  K.LockableBytes = 16 << 10;
  FakeRun Run(K);
  for (pid_t Thread = 1; Thread <= 100; ++Thread)
    Run.run(6, goldenCove(0.5), FakeKernel::Program + Thread);
  EXPECT_LT(K.openEvents(), 500U);
  K.announce(PERF_RECORD_LOST, 5);
  K.announce(PERF_RECORD_THROTTLE, 0);
  EXPECT_THAT(Run.end().Recorded.Limitations,
              ElementsAre(HasSubstr("threads at a time"),
                          HasSubstr("were lost"),
                          HasSubstr("perf_event_max_sample_rate")));
}

TEST(Counters, StillCountsWithoutLockedMemory) {
  FakeKernel K(Sapphire);
  K.LockableBytes = 0;
  const Profile P = FakeRun(K).run(200, goldenCove(0.7)).end();
  EXPECT_THAT(countedTopDown(P.Counted), has(MemoryBound, 0.7));
  EXPECT_THAT(P.Recorded.Limitations, ElementsAre(HasSubstr("mlock")));
}

TEST(Counters, SamplesWhereEventsCannotShareARing) {
  FakeKernel K(Sapphire);
  K.SharesRings = false;
  FakeRun Run(K);
  const CodeAddress Code = Run.run(1000, goldenCove(0.7)).codeAt(Here);
  EXPECT_THAT(countedTopDown(Run.end().Counted, {Code}), has(MemoryBound, 0.7));
}

TEST(Counters, JoinsThreadsThatAlreadyRun) {
  FakeKernel K(Sapphire);
  Session S(K);
  ASSERT_EQ(S.prepare({}), "");
  K.Ended = {2};
  for (pid_t Thread = 1; Thread <= 50; ++Thread)
    S.Live->attach(Thread, /*FromExec=*/false);
  for (unsigned Turn = 0; Turn < 200; ++Turn)
    K.tick(Turn % 2 ? 1 : 3, goldenCove(Turn % 2 ? 0.2 : 0.6));
  const Profile P = S.finish(0.2);
  EXPECT_THAT(countedTopDown(P.Counted), has(MemoryBound, 0.4));
  EXPECT_THAT(P.Recorded.Limitations, ElementsAre(HasSubstr("leave out")));
}

} // namespace
} // namespace tma::pmu
