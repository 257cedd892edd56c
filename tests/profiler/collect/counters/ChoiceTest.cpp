// Which events are trusted and chosen, on synthetic PMUs.
#include "tests/profiler/collect/counters/FakeRun.h"

#include "llvm/ADT/ScopeExit.h"

using namespace llvm;
using namespace testing;
using namespace std::chrono_literals;

namespace tma::pmu {
namespace {

using enum Bucket;

std::vector<std::string> sampledBy(FakeKernel &K) {
  return probeCounters(K).Cores.at(0).Sampled;
}

std::string refusalOf(FakeKernel &K) {
  return Session(K).prepare({.Use = CounterUse::Full});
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
  K.HeldCounters = 4; // Another profiler's, for now.
  EXPECT_TRUE(Tests());
  K.HeldCounters = 1;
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
  EXPECT_THAT(sampledBy(Old),
              Contains("BR_MISP_RETIRED.ALL_BRANCHES_PEBS:upp"));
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
  const auto WithIbs = UnorderedElementsAre(
      "ibs_op:u", "ibs_l3_misses:u", "branch_misses:u", "ex_ret_brn_tkn:u");
  EXPECT_THAT(sampledBy(K), WithIbs);
  K.unlist("ibs_op/format/swfilt");
  EXPECT_THAT(sampledBy(K),
              UnorderedElementsAre("branch_misses:u", "dram_fills:u",
                                   "ex_ret_brn_tkn:u"));
  K.IsPrivileged = true;
  EXPECT_THAT(sampledBy(K), WithIbs);
  EXPECT_THAT(sampledBy(Older),
              UnorderedElementsAre("ibs_op:u", "dram_fills:u",
                                   "branch_misses:u", "ex_ret_brn_tkn:u"));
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
  EXPECT_THAT(Refusal("cpu/event=0xc5,umask=0x100/"),
              HasSubstr("not an event"));
  EXPECT_THAT(Refusal("cycles:k"), HasSubstr("paranoid=1"));
  EXPECT_THAT(Refusal("topdown-retiring"), HasSubstr("does not count alone"));
  K.unlist("");
  EXPECT_THAT(Refusal("cycles"), HasSubstr("no PMU"));
}

// It must be set before libpfm4 is first used, whichever test does that.
const int KnowsAllCpus = setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);

TEST(NamedEvents, ComeFromLibpfmWithItsMistakesCorrected) {
  ASSERT_EQ(KnowsAllCpus, 0);
  const std::map<std::string, std::pair<uint64_t, uint64_t>> Encodings = {
      {"spr::BR_INST_RETIRED:NEAR_CALL", {0x2c4, 0}},
      {"spr::TOPDOWN:BAD_SPEC_SLOTS", {0x4a4, 0}},
      {"spr::TOPDOWN:MEMORY_BOUND_SLOTS:c=2", {0x20010a4, 0}},
      {"spr::INT_MISC:UNKNOWN_BRANCH_CYCLES", {0x40ad, 7}},
      {"spr::UOPS_RETIRED:MS", {0x4c2, 8}},
      {"spr::ARITH:IDIV_ACTIVE", {0x10008b0, 0}},
      {"spr::EXE:AMX_BUSY", {0x2b7, 0}},
      {"branches", {0xc4, 0}}};
  for (const auto &[Name, Code] : Encodings) {
    FakeKernel K(Sapphire);
    const Profile P =
        FakeRun(K, {CounterUse::None, {Name}}).run(1, {{{Code, 1}}}).end();
    EXPECT_THAT(P.Counted.Requested,
                ElementsAre(Pair(Name, DoubleNear(3e6, 1))));
  }
}

} // namespace
} // namespace tma::pmu
