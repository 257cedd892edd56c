#include "profiler/collect/counters/table/Tree.h"

#include <gmock/gmock.h>

using namespace llvm;
using namespace testing;

namespace tma::pmu {
namespace {

using enum Bucket;

std::optional<Value> evaluated(StringRef Formula) {
  return evaluate(Formula, [](StringRef Name) -> std::optional<Value> {
    if (Name == "two" || Name == "A.1:c1")
      return Value{2, {Name}};
    return std::nullopt;
  });
}

std::optional<double> number(StringRef Formula) {
  const std::optional<Value> V = evaluated(Formula);
  return V ? std::optional(V->Number) : std::nullopt;
}

TEST(Formula, FollowsArithmetic) {
  EXPECT_EQ(number("1 + two * 3 - 8 / 4 / two"), 6);
  EXPECT_EQ(number("10 - 3 - A.1:c1"), 5);
  EXPECT_EQ(number("min(1.5, two) * max(1,\n two + 1)"), 4.5);
  EXPECT_EQ(number("1 if two < 1 + 2 else 5"), 1);
  EXPECT_EQ(number("1 if 0 else 2 if 0 else 3"), 3);
}

TEST(Formula, FallsBackWhereAValueIsUnknown) {
  EXPECT_EQ(number("missing + 1"), std::nullopt);
  EXPECT_EQ(number("1 / 0"), std::nullopt);
  EXPECT_EQ(number("missing + 1 ?? 0 / 0 ?? two"), 2);
  EXPECT_EQ(number("0 ?? 1"), 0);
  EXPECT_EQ(number("1 if 1 else missing"), 1);
  EXPECT_EQ(number("1 if 1 < two else missing"), std::nullopt);
  EXPECT_THAT(evaluated("A.1:c1 * missing ?? two * two")->Events,
              ElementsAre("two"));
}

TEST(Formula, GivesNothingIfMalformed) {
  for (const char *Bad : {"", "(1", "1 2", "1 ?? +", "min(1)", "1 if 1", "1x"})
    EXPECT_EQ(number(Bad), std::nullopt) << Bad;
}

TEST(CpuTable, EveryFormulaIsWellFormedAndUsesKnownNames) {
  for (const Cpu &Core : allCpus()) {
    std::set<StringRef> Done;
    std::function<std::optional<Value>(StringRef)> Check =
        [&](StringRef Name) -> std::optional<Value> {
      const EventKind *E = Core.find(Name);
      const bool IsEvent = E && E->Name == Name;
      if (!Core.Formulas.contains(Name))
        EXPECT_TRUE(IsEvent || Name == "smt" || Name == "ghz")
            << Core.Name.str() << ": " << Name.str();
      else if (Done.insert(Name).second)
        EXPECT_TRUE(!IsEvent && evaluate(Core.Formulas.at(Name), Check))
            << Core.Name.str() << ": " << Name.str();
      return Value{0.5};
    };
    for (unsigned B = 0; B < BucketCount; ++B)
      if (Core.Formulas.contains(nameOf(Bucket(B))))
        Check(nameOf(Bucket(B)));
    for (const auto &Choices : make_second_range(Core.Sampled))
      for (const StringRef Name : Choices)
        EXPECT_TRUE(Core.find(Name)) << Name.str();
    for (const StringRef Name : {"cycles", "instructions", "branch-misses"})
      EXPECT_TRUE(Core.find(Name)) << Core.Name.str();
  }
}

TEST(CpuTable, KnowsEachFormOfIdentity) {
  const auto Name = [](StringRef Id, StringRef Pmu = "") {
    return findCpu(Id, Pmu).Name.str();
  };
  EXPECT_EQ(Name("GenuineIntel,6,143,8"), "Sapphire or Emerald Rapids");
  EXPECT_EQ(Name("GenuineIntel-6-8F"), "Sapphire or Emerald Rapids");
  EXPECT_THAT(Name("GenuineIntel-6-B7-1", "cpu_atom"), EndsWith("E-core"));
  EXPECT_THAT(Name("GenuineIntel-6-B7-1", "cpu"), EndsWith("P-core"));
  EXPECT_THAT(Name("GenuineIntel-6-BE-0", "cpu"), EndsWith("E-core"));
  EXPECT_EQ(Name("AuthenticAMD,25,1,1"), "Zen");
  EXPECT_EQ(Name("AuthenticAMD,25,97,2"), "Zen 4");
  EXPECT_EQ(Name("AuthenticAMD-26-44-0"), "Zen 5");
  EXPECT_EQ(Name("0x00000000410fd492"), "Neoverse N2 before r0p3");
  EXPECT_EQ(Name("0x00000000410fd493"), "Neoverse N2");
  EXPECT_EQ(Name("0x00000000411fd401"), "Neoverse V1");
  for (const char *Other : {"", "?", "0x610f0d0c", "GenuineIntel,6,60,3"})
    EXPECT_EQ(Name(Other), "Generic") << Other;
}

TEST(CpuTable, KnowsEachSpellingOfAnEvent) {
  const auto Name = [](StringRef Cpu, StringRef Event) {
    const EventKind *E = cpuNamed(Cpu)->find(Spelling(Event));
    return E ? E->Name.str() : "";
  };
  for (const char *Text :
       {"int_misc.clears_count:u", "cpu_core/INT_MISC.CLEARS_COUNT/u",
        "cpu/INT_MISC.RECOVERY_CYCLES,cmask=1,edge/", "r104010d",
        "cpu@INT_MISC.RECOVERY_CYCLES\\,cmask\\=1\\,edge@",
        "INT_MISC.RECOVERY_CYCLES:c1:e1", "int_misc.clears_count [cpu_core]",
        "cpu/event=0x0d,umask=0x1,cmask=1,edge=1,period=100/pp"})
    EXPECT_EQ(Name("Ice Lake", Text), "INT_MISC.CLEARS_COUNT") << Text;
  EXPECT_EQ(Name("Zen 4", "cpu/event=0x1a0,umask=0x1e/"),
            "de_no_dispatch_per_slot.backend_stalls");
  EXPECT_EQ(Name("Neoverse V2", "armv8_pmuv3_0/event=0x4005/"),
            "STALL_BACKEND_MEM");
  for (const char *Text :
       {"", "/", "cycles:c7", "cycles/in_tx=1/", "r0", "TOPDOWN.SLOTS_P:u=2"})
    EXPECT_EQ(Name("Ice Lake", Text), "") << Text;
}

TEST(Tree, DividesAParentByItsChildrensCycles) {
  const TopDown Tree = nest({{BackendBound, {0.8}},
                             {MemoryBound, {0.6}},
                             {L1Bound, {0.05}},
                             {DataTlb, {0.2}},
                             {L2Bound, {-0.01}},
                             {L3Bound, {0}},
                             {DramBound, {0.15}},
                             {DramLatency, {0.2}},
                             {DramBandwidth, {0.7}},
                             {StoreBound, {0}},
                             {Divider, {0.1}}},
                            Basis::Counted);
  EXPECT_NEAR(Tree.at(MemoryBound).Share, 0.6, 1e-9);
  EXPECT_NEAR(Tree.at(DataTlb).Share, 0.15, 1e-9);
  EXPECT_EQ(Tree.at(L2Bound).Share, 0);
  EXPECT_NEAR(Tree.at(DramBandwidth).Share, 0.35, 1e-9);
  EXPECT_FALSE(Tree.contains(Divider));
}

} // namespace
} // namespace tma::pmu
