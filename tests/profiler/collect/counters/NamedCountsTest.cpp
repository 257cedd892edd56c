#include "profiler/collect/counters/NamedCounts.h"

#include "profiler/collect/counters/CountedTopDown.h"

#include <gmock/gmock.h>
#include <linux/perf_event.h>

using namespace testing;

namespace tma {
namespace {

using enum Bucket;

double share(const std::vector<CoreCounts> &Cores, Bucket B) {
  return countedTopDown({Cores}).at(B).Share;
}

TEST(NamedCounts, TakesPerfsNamesWithoutACpu) {
  const auto Cores = interpretCounts("", {{"task-clock:u", 12},
                                          {"topdown-retiring:k", 900},
                                          {"slots:u", 1000},
                                          {"topdown-retiring:u", 100, 0.5},
                                          {"topdown-bad-spec:u", 200},
                                          {"topdown-fe-bound:u", 300},
                                          {"topdown-be-bound:u", 400},
                                          {"topdown-be-bound:u", 999}});
  ASSERT_EQ(Cores.size(), 1U);
  EXPECT_NEAR(share(Cores, Retiring), 0.1, 1e-9);
  EXPECT_NEAR(share(Cores, BackendBound), 0.4, 1e-9);
  EXPECT_EQ(Cores[0].Core, "");
  EXPECT_EQ(Cores[0].Coverage, 0.5);
  EXPECT_EQ(Cores[0].Events.at("task-clock:u"), 12);
}

TEST(NamedCounts, TakesTheKernelsOldTopDownEvents) {
  const auto Cores = interpretCounts("", {{"topdown-total-slots", 1000},
                                          {"topdown-slots-issued", 350},
                                          {"topdown-slots-retired", 300},
                                          {"topdown-fetch-bubbles", 100},
                                          {"topdown-recovery-bubbles", 20}});
  EXPECT_NEAR(share(Cores, BadSpeculation), 0.07, 1e-9);
  EXPECT_NEAR(share(Cores, BackendBound), 0.53, 1e-9);
}

TEST(NamedCounts, TakesPercentagesThatPerfWorkedOut) {
  const auto Cores = interpretCounts(
      "", {{"tma_backend_bound", 60}, {"tma_memory_bound", 45}});
  EXPECT_NEAR(share(Cores, MemoryBound), 0.45, 1e-9);
}

TEST(NamedCounts, DoesNotGuessTheWidthOfAnUnnamedCpu) {
  const std::vector<NamedCount> Counts = {{"cpu_cycles", 100},
                                          {"stall_slot_backend", 400}};
  EXPECT_THAT(interpretCounts("", Counts).at(0).Tree, IsEmpty());
  EXPECT_NEAR(share(interpretCounts("0x410fd4f0", Counts), BackendBound), 0.5,
              1e-9);
}

TEST(NamedCounts, TellsANeoversesWidthFromItsSlots) {
  const auto BackEnd = [](double Stalls) {
    return share(interpretCounts("", {{"cpu_cycles", 100},
                                      {"op_spec", 100},
                                      {"op_retired", 100},
                                      {"stall_slot", Stalls},
                                      {"stall_slot_frontend", Stalls - 300},
                                      {"stall_slot_backend", 300}}),
                 BackendBound);
  };
  EXPECT_NEAR(BackEnd(400), 3.0 / 5, 1e-9);
  EXPECT_NEAR(BackEnd(500), 3.0 / 5, 1e-9); // With the erratum.
  EXPECT_NEAR(BackEnd(700), 3.0 / 8, 1e-9);
}

TEST(NamedCounts, UndoesPerfsScalingOverTheOtherKindOfCore) {
  const auto Cores =
      interpretCounts("", {{"task-clock", 1},
                           {"cpu_core/cycles/", 1000, 0.75},
                           {"cpu_atom/cycles/", 1000, 0.25},
                           {"cpu_core/topdown-retiring/", 6000, 0.75},
                           {"cpu_core/topdown-bad-spec/", 0, 0.75},
                           {"cpu_core/topdown-fe-bound/", 0, 0.75},
                           {"cpu_core/topdown-be-bound/", 0, 0.75},
                           {"cpu_atom/TOPDOWN_RETIRING.ALL/", 1000, 0.25}});
  ASSERT_EQ(Cores.size(), 2U);
  EXPECT_EQ(Cores[1].TimeShare, 0.25);
  EXPECT_EQ(Cores[1].Coverage, 1);
  EXPECT_EQ(Cores[1].Events.at("cycles"), 250);
  EXPECT_NEAR(share(Cores, Retiring), 0.8, 1e-9);
}

TEST(NamedCounts, GivesNoTreeForZeros) {
  EXPECT_THAT(interpretCounts("", {}), IsEmpty());
  EXPECT_THAT(interpretCounts("GenuineIntel,6,85,4",
                              {{"cycles", 1000},
                               {"uops_issued.any", 0},
                               {"uops_retired.retire_slots", 0},
                               {"idq_uops_not_delivered.core", 0},
                               {"int_misc.recovery_cycles", 0}})
                  .at(0)
                  .Tree,
              IsEmpty());
  EXPECT_THAT(interpretCounts("AuthenticAMD,25,17,1",
                              {{"cycles", 0}, {"ex_ret_ops", 0}})
                  .at(0)
                  .Tree,
              IsEmpty());
}

TEST(NamedCounts, SampledEventsGiveATreeForAPartOfTheCode) {
  const CodeAddress A{0, 16}, B{0, 32}, Rare{0, 48};
  const Counts Counted{interpretCounts(
      "AuthenticAMD,25,17,1",
      {{"cycles:u", 201, 1, {{A, {100, 50}}, {B, {100, 50}}, {Rare, {1, 1}}}},
       {"ex_ret_ops", 660, 1, {{A, {600, 50}}, {B, {60, 5}}}}})};
  EXPECT_NEAR(countedTopDown(Counted, {B}).at(Retiring).Share, 0.1, 1e-9);
  EXPECT_NEAR(countedTopDown(Counted, {A, B}).at(Retiring).Share, 0.55, 1e-9);
  EXPECT_THAT(countedTopDown(Counted, {Rare}), IsEmpty());
}

TEST(RoleOfEvent, FollowsTheName) {
  const auto Role = [](const char *Name) {
    return roleOfEvent("", Name, /*Type=*/99, 0);
  };
  EXPECT_EQ(Role("cpu_core/cycles:Pu/"), EventRole::Time);
  EXPECT_EQ(Role("stalled-cycles-backend"), EventRole::Other);
  EXPECT_EQ(Role("MEM_LOAD_UOPS_RETIRED.L3_MISS:pp"), EventRole::L3Miss);
  EXPECT_EQ(Role("br_misp_retired.all_branches"), EventRole::Mispredict);
  EXPECT_EQ(Role("cpu/mem-loads,ldlat=30/P"), EventRole::MemoryAccess);
  EXPECT_EQ(Role("cpu/mem-loads-aux/"), EventRole::Other);
  EXPECT_EQ(Role("ibs_op/l3missonly=1/"), EventRole::Operation);
}

TEST(RoleOfEvent, FollowsTheEncodingOnItsOwnCpu) {
  const char *Intel = "GenuineIntel,6,143,8", *Amd = "AuthenticAMD,25,17,1";
  EXPECT_EQ(roleOfEvent(Intel, "r20d1", PERF_TYPE_RAW, 0x20d1),
            EventRole::L3Miss);
  EXPECT_EQ(roleOfEvent(Intel, "", PERF_TYPE_RAW, 0xc3), EventRole::Other);
  EXPECT_EQ(roleOfEvent(Amd, "", PERF_TYPE_RAW, 0xc3), EventRole::Mispredict);
  EXPECT_EQ(roleOfEvent(Amd, "", PERF_TYPE_HARDWARE, uint64_t{8} << 32),
            EventRole::Time);
  EXPECT_EQ(roleOfEvent("", "", PERF_TYPE_SOFTWARE, 0), EventRole::Time);
}

} // namespace
} // namespace tma
