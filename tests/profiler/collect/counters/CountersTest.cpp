// Everything above the system call, on synthetic PMUs.
#include "profiler/collect/counters/CountedTopDown.h"
#include "profiler/collect/counters/table/Tree.h"
#include "tests/profiler/collect/counters/FakeKernel.h"
#include "tests/profiler/collect/counters/Session.h"

#include "llvm/ADT/ScopeExit.h"

#include <random>

using namespace llvm;
using namespace testing;
using namespace std::chrono_literals;

namespace tma::pmu {
namespace {

using enum Bucket;

constexpr const char *Skylake = "GenuineIntel-6-55-4";
constexpr const char *IceLake = "GenuineIntel-6-6A-6";
constexpr const char *Sapphire = "GenuineIntel-6-8F-8";
constexpr const char *Alder = "GenuineIntel-6-97-2";
constexpr const char *Zen3 = "AuthenticAMD-25-01-1";
constexpr const char *Zen4 = "AuthenticAMD-25-11-1";

/// Two places in real code, for samples to fall on.
[[gnu::noinline]] int here(int X) { return X * 3; }
[[gnu::noinline]] int there(int X) { return X * 5; }
const auto Here = reinterpret_cast<uint64_t>(&here);
const auto There = reinterpret_cast<uint64_t>(&there);

Phase phase(StringRef CpuId, const Numbers &PerCycle, uint64_t Ip = Here,
            StringRef Pmu = "") {
  Phase P{.Ip = Ip};
  if (Pmu == "cpu_atom")
    P.Core = FakeKernel::AtomType;
  for (const auto &[Name, Rate] : PerCycle) {
    const Encoding Code = findCpu(CpuId, Pmu).find(Name)->Code;
    P.Rates[{Code.Config, Code.Config1}] = Rate;
  }
  return P;
}

/// A Golden Cove that loses so much to memory, and retires the rest.
Phase goldenCove(double Memory, uint64_t Ip = Here) {
  return phase(Sapphire,
               {{"slots", 6},
                {"TOPDOWN.SLOTS_P", 6},
                {"topdown_retiring", 6 - 6 * Memory},
                {"UOPS_RETIRED.SLOTS", 6 - 6 * Memory},
                {"topdown_be_bound", 6 * Memory},
                {"TOPDOWN.BACKEND_BOUND_SLOTS", 6 * Memory},
                {"topdown_mem_bound", 6 * Memory},
                {"TOPDOWN.MEMORY_BOUND_SLOTS", 6 * Memory},
                {"load_stalls", Memory},
                {"l1_miss_stalls", Memory},
                {"l2_miss_stalls", Memory},
                {"l3_miss_stalls", Memory},
                {"MEM_LOAD_RETIRED.L3_MISS", Memory / 100},
                {"MEM_TRANS_RETIRED.LOAD_LATENCY_GT_64", Memory / 1000},
                {"branch_misses", 0.001},
                {"BR_INST_RETIRED.NEAR_TAKEN", 0.1},
                {"instructions", 2}},
               Ip);
}

class FakeRun : public Session {
public:
  explicit FakeRun(FakeKernel &K, const CounterOptions &Options = {})
      : Session(K), K(K) {
    EXPECT_EQ(prepare(Options), "");
    Live->attach(FakeKernel::Program, /*FromExec=*/true);
    K.exec();
  }

  FakeRun &run(unsigned Milliseconds, const Phase &P,
               pid_t Thread = FakeKernel::Program) {
    for (unsigned I = 0; I < Milliseconds; ++I) {
      K.tick(Thread, P);
      Live->noteRunning(Thread, 1);
      if (++Ticks % 20 == 0)
        Live->collect(K.now().count());
    }
    return *this;
  }

  Profile end() { return finish(Ticks / 1000.0); }

private:
  FakeKernel &K;
  unsigned Ticks = 0;
};

Matcher<TopDown> has(Bucket B, double Share, double Error = 0.005) {
  return Contains(Pair(B, Field(&Figure::Share, DoubleNear(Share, Error))));
}

std::vector<std::string> sampledBy(FakeKernel &K) {
  return probeCounters(K).Cores.at(0).Sampled;
}

std::string refusalOf(FakeKernel &K) {
  return Session(K).prepare({.Use = CounterUse::Full});
}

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
  EXPECT_NEAR(Counted.Events.at("instructions") / Rates["instructions"], 1, 1e-3);
  EXPECT_EQ(Counted.Tree.size(), Expected.size());
  for (const auto &[B, F] : Expected)
    EXPECT_THAT(Counted.Tree, has(B, F.Share, 1e-4)) << nameOf(B).str();
  EXPECT_THAT(P.Recorded.Limitations, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(
    WithAndWithoutWatchdog, EveryCpu,
    Combine(Values("GenuineIntel-6-5E-3", Skylake, "GenuineIntel-6-7E-5",
                   "GenuineIntel-6-8C-1", IceLake, Sapphire,
                   "GenuineIntel-6-AD-1", Alder, Zen3, Zen4,
                   "AuthenticAMD-26-02-1"),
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
  Run.run(1500, phase(Zen4, {{"ex_ret_ops", 6}, {"de_src_op_disp.all", 6}}, There));
  const CodeAddress A = Run.codeAt(Here), B = Run.codeAt(There);
  const Profile P = Run.end();
  EXPECT_THAT(countedTopDown(P.Counted, {A}), has(BranchMispredicts, 0.75, 0.03));
  EXPECT_THAT(countedTopDown(P.Counted, {B}), has(Retiring, 1, 0.03));
}

TEST(Counters, PreciseSamplesBecomeMissesOfInstructions) {
  for (const auto *Id : {Sapphire, Zen4}) {
    FakeKernel K(Id);
    FakeRun Run(K);
    Run.run(500, Id == Zen4 ? phase(Id, {{"ibs_op", 1}, {"ibs_l3_misses", 0.01}})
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
  EXPECT_THAT(countedTopDown(FakeRun(K).run(200, goldenCove(0.7)).end().Counted),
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
          .run(100, {{{{0x72, 0}, 3}, {{0x71, 0}, 3}}, Here, FakeKernel::AtomType})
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
              ElementsAre(HasSubstr("threads at a time"), HasSubstr("were lost"),
                          HasSubstr("perf_event_max_sample_rate")));
}

TEST(Counters, StillCountsWithoutLockedMemory) {
  FakeKernel K(Sapphire);
  K.LockableBytes = 0;
  const Profile P = FakeRun(K).run(200, goldenCove(0.7)).end();
  EXPECT_THAT(countedTopDown(P.Counted), has(MemoryBound, 0.7));
  EXPECT_THAT(P.Recorded.Limitations, ElementsAre(HasSubstr("mlock")));
}

TEST(SelfTest, RefusesCountersThatAreWrong) {
  FakeKernel NoCycles(Sapphire), TooMany(Zen4), Held(Zen4);
  NoCycles.Silent = {0x3c};
  TooMany.InstructionsCounted = 50;
  Held.HeldCounters = 6;
  EXPECT_THAT(refusalOf(NoCycles), HasSubstr("and 0 cycles"));
  EXPECT_THAT(refusalOf(TooMany), HasSubstr("gave 10000000 instructions"));
  EXPECT_THAT(refusalOf(Held), HasSubstr("holds the counters"));
  EXPECT_THAT(FakeRun(NoCycles).run(50, goldenCove(0.5)).end().Counted.Cores,
              IsEmpty());
}

TEST(SelfTest, TellsAContainerFromAMachineWithoutPmu) {
  FakeKernel Container(Sapphire), Guest(Sapphire);
  Container.RefusesAll = std::errc::operation_not_permitted;
  Guest.unlist("");
  EXPECT_THAT(refusalOf(Container), HasSubstr("--cap-add PERFMON"));
  EXPECT_THAT(refusalOf(Guest), HasSubstr("no PMU"));
}

TEST(SelfTest, ASilentCounterIsNeverTakenForNoBottleneck) {
  FakeKernel K(Sapphire);
  K.Silent = {0x20d1, 0x9000947};
  const Profile P = FakeRun(K).run(200, goldenCove(0.7)).end();
  EXPECT_THAT(countedTopDown(P.Counted),
              AllOf(has(MemoryBound, 0.7), Not(Contains(Key(DramBound))),
                    Not(Contains(Key(StoreBound)))));
  EXPECT_THAT(P.Recorded.Limitations,
              ElementsAre(HasSubstr("MEM_LOAD_RETIRED.L3_MISS")));
  EXPECT_THAT(Session(K).prepare({.Events = {"mem_load_retired.l3_miss"}}),
              HasSubstr("stayed at zero"));
}

TEST(SelfTest, RunsOncePerBoot) {
  SmallString<128> Folder;
  ASSERT_FALSE(sys::fs::createUniqueDirectory("counters", Folder));
  const scope_exit Remove(
      [&] { std::ignore = sys::fs::remove_directories(Folder); });
  FakeKernel K(Sapphire);
  K.CacheFile = (Folder + "/new/counters").str();
  K.Silent = {0x20d1};
  const auto Tests = [&] {
    K.Exercises = 0;
    EXPECT_THAT(FakeRun(K).end().Recorded.Limitations, SizeIs(1));
    return K.Exercises > 0;
  };
  EXPECT_TRUE(Tests());
  EXPECT_FALSE(Tests());
  K.Files["/proc/sys/kernel/random/boot_id"] = "another";
  EXPECT_TRUE(Tests());
  std::error_code Ignored;
  raw_fd_ostream(K.CacheFile, Ignored) << "\xff damaged";
  EXPECT_TRUE(Tests());
}

TEST(SelfTest, WhereSwitchingIsSlowOnlyTheUserMayAskForIt) {
  FakeKernel K(Sapphire);
  K.SwitchTime = 100us;
  const Profile P = FakeRun(K).run(200, goldenCove(0.7)).end();
  EXPECT_NEAR(P.Counted.Cores.at(0).Coverage, 1, 1e-9);
  EXPECT_THAT(countedTopDown(P.Counted), has(MemoryBound, 0.7));
  EXPECT_EQ(K.Interrupts, 0U);
  EXPECT_THAT(P.Recorded.Limitations, ElementsAre(HasSubstr("slow to switch")));
  EXPECT_THAT(countedTopDown(FakeRun(K, {.Use = CounterUse::Full})
                                 .run(200, goldenCove(0.7))
                                 .end()
                                 .Counted),
              has(DataTlb, 0));
}

TEST(Precise, IntelUsesPebsAndBranchRecords) {
  FakeKernel New(Sapphire), Old(Skylake);
  New.Files["/proc/sys/kernel/perf_event_max_sample_rate"] = "250";
  EXPECT_THAT(sampledBy(New),
              UnorderedElementsAre("MEM_LOAD_RETIRED.L3_MISS:upp",
                                   "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_64:upp",
                                   "branch_misses:upp",
                                   "BR_INST_RETIRED.NEAR_TAKEN:u"));
  EXPECT_THAT(sampledBy(Old), Contains("BR_MISP_RETIRED.ALL_BRANCHES_PEBS:upp"));
  EXPECT_EQ(probeCounters(New).Cores[0].Levels, 4U);
}

TEST(Precise, StepsDownToWhatAGuestHas) {
  FakeKernel K(Sapphire);
  K.HasBranchRecords = false;
  K.MostPrecise = 1;
  EXPECT_THAT(sampledBy(K), AllOf(SizeIs(3), Each(EndsWith(":up"))));
  K.MostPrecise = 0;
  EXPECT_THAT(sampledBy(K), UnorderedElementsAre("MEM_LOAD_RETIRED.L3_MISS:u",
                                                 "branch_misses:u"));
}

TEST(Precise, AmdUsesIbsWhereItMay) {
  FakeKernel K(Zen4), Older(Zen3);
  const auto WithIbs =
      UnorderedElementsAre("ibs_op:u", "ibs_l3_misses:u", "ex_ret_brn_tkn:u");
  EXPECT_THAT(sampledBy(K), WithIbs);
  K.unlist("ibs_op/format/swfilt");
  EXPECT_THAT(sampledBy(K), UnorderedElementsAre("branch_misses:u", "dram_fills:u",
                                                 "ex_ret_brn_tkn:u"));
  K.IsPrivileged = true;
  EXPECT_THAT(sampledBy(K), WithIbs);
  EXPECT_THAT(sampledBy(Older), UnorderedElementsAre("ibs_op:u", "dram_fills:u",
                                                     "ex_ret_brn_tkn:u"));
}

TEST(NamedEvents, AreCountedAndPlacedInAnySpelling) {
  FakeKernel K(Sapphire);
  const std::vector<std::string> Names = {
      "topdown.memory_bound_slots", "cpu/event=0xa4,umask=0x10/", "r10a4:u"};
  FakeRun Run(K, {CounterUse::None, Names});
  const CodeAddress Code = Run.run(100, goldenCove(0.5)).codeAt(Here);
  const Profile P = Run.end();
  EXPECT_THAT(P.Counted.Cores, IsEmpty());
  EXPECT_THAT(P.Counted.Requested,
              AllOf(SizeIs(3), Each(Pair(_, DoubleNear(9e8, 1e5)))));
  EXPECT_THAT(P.Events, AllOf(SizeIs(3), Each(Field(&SampledEvent::CountAt,
                                                    ElementsAre(Key(Code))))));
}

TEST(NamedEvents, AreRefusedWithTheCause) {
  FakeKernel K(Sapphire);
  const auto Refusal = [&](const char *Name) {
    return Session(K).prepare({.Events = {Name}});
  };
  EXPECT_THAT(Refusal("nonsense"), HasSubstr("not an event"));
  EXPECT_THAT(Refusal(""), HasSubstr("not an event"));
  EXPECT_THAT(Refusal("cpu/event=0xc5,umask=0x100/"), HasSubstr("not an event"));
  EXPECT_THAT(Refusal("cycles:k"), HasSubstr("paranoid=1"));
  EXPECT_THAT(Refusal("topdown-retiring"), HasSubstr("does not count alone"));
  K.unlist("");
  EXPECT_THAT(Refusal("cycles"), HasSubstr("no PMU"));
}

} // namespace
} // namespace tma::pmu
