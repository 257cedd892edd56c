#include "advisor/analyze/Hotspots.h"
#include "advisor/analyze/Caveats.h"
#include "rules/advice/Overhead.h"

#include <gmock/gmock.h>

#include <random>

namespace tma {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

enum : uint32_t { App, Libc };
enum : uint32_t { Own, Vector };
enum : uint32_t { Main, Work, At, Index, Malloc, IntMalloc };

class MadeUpProfile : public testing::Test {
protected:
  /// A new instruction, and a node of the stack tree for it.
  uint32_t add(uint32_t Module, std::vector<Frame> Frames, uint64_t Samples,
               uint32_t Caller = NoIndex, uint32_t Loop = NoIndex) {
    const uint64_t Address = P.Stacks.size();
    P.Modules[Module].Instructions[Address] = {.Frames = std::move(Frames),
                                               .Loop = Loop};
    P.Stacks.push_back({{Module, Address}, Caller, Samples});
    return Address;
  }

  Instruction &codeOf(uint32_t Node) {
    return P.Modules[P.Stacks[Node].Code.Module].Instructions.at(Node);
  }

  uint32_t addLoop(uint32_t Line) {
    std::vector<MachineLoop> &Loops = P.Modules[App].Loops;
    const uint32_t Latch =
        add(App, {{Work, Own, Line}}, 0, NoIndex, Loops.size());
    Loops.push_back({.Latch = Latch});
    return Loops.size() - 1;
  }

  std::vector<std::string> hotspots() const {
    std::vector<std::string> Rows;
    for (const Hotspot &H : breakDown(P).Hotspots)
      for (const HotLine &L : H.Lines)
        Rows.push_back(llvm::formatv("{0}>{1}:{2} {3:P0}", H.Where.Function,
                                     L.Callee, L.Line, L.Share));
    return Rows;
  }

  Profile P{
      .Recorded = {.WallSeconds = 1, .UserSeconds = 1},
      .Modules = {{"/p/app", "", true}, {"/usr/lib/libc.so"}},
      .Functions = {"main", "work", "at", "index", "malloc", "int_malloc"},
      .Files = {{"/p/a.cpp"}, {"/usr/include/c++/12/vector"}}};
};

using Hotspots = MadeUpProfile;
using Caveats = MadeUpProfile;

TEST_F(Hotspots, InlinedLibraryCodeIsTheUsersLine) {
  add(App, {{Index, Vector, 900}, {Work, Own, 12}}, 70);
  add(App, {{Work, Own, 11}}, 30);
  EXPECT_THAT(hotspots(), ElementsAre("work>:12 70%", "work>:11 30%"));
}

TEST_F(Hotspots, AnAccessorIsChargedToTheLoopThatUsesIt) {
  addLoop(11);
  add(App, {{At, Own, 3}, {Work, Own, 12}, {Main, Own, 20}}, 90, NoIndex, 0);
  add(App, {{Work, Own, 11}, {Main, Own, 20}}, 10, NoIndex, 0);
  EXPECT_THAT(hotspots(), ElementsAre("work>:12 90%", "work>:11 10%"));
}

TEST_F(Hotspots, AOneLineFunctionWithItsOwnLoopIsNoAccessor) {
  addLoop(19);
  addLoop(12);
  add(App, {{Work, Own, 12}, {Main, Own, 20}}, 90, NoIndex, 1);
  add(App, {{Main, Own, 19}}, 10, NoIndex, 0);
  EXPECT_THAT(hotspots(), ElementsAre("work>:12 90%", "main>:19 10%"));
}

TEST_F(Hotspots, ALibraryCallNamesWhatTheUserCalled) {
  const uint32_t Call = add(App, {{Work, Own, 12}}, 0);
  const uint32_t Entry = add(Libc, {{Malloc}}, 10, Call);
  add(Libc, {{IntMalloc}}, 60, Entry);
  add(Libc, {}, 30, Call);
  EXPECT_THAT(hotspots(),
              ElementsAre("work>malloc:12 70%", "work>libc.so:12 30%"));
}

TEST_F(Hotspots, AGeneratedCopyConstructorIsChargedToItsCaller) {
  for (const char *Name : {"_ZN6RecordC2ERKS_", "ns::Pair<int>::Pair"}) {
    const auto Copier = static_cast<uint32_t>(P.Functions.size());
    P.Functions.emplace_back(Name);
    const uint32_t Call = add(App, {{Copier, Own, 3}, {Work, Own, 12}}, 0);
    add(Libc, {{Malloc}}, 50, Call);
  }
  EXPECT_THAT(hotspots(),
              testing::UnorderedElementsAre("work>_ZN6RecordC2ERKS_:12 50%",
                                            "work>ns::Pair<int>::Pair:12 50%"));
}

TEST_F(Hotspots, OverheadNeedsNoSymbolsWithinLibcAndCountsTheKernel) {
  P.Functions.emplace_back("_ZNSt6vectorIiSaIiEE17_M_realloc_insertEv");
  P.Functions.emplace_back("strtod");
  const auto From = [&](uint32_t Line) {
    return add(App, {{Work, Own, Line}}, 0);
  };
  add(Libc, {}, 10, From(1));
  add(Libc, {}, 20, add(Libc, {{Malloc}}, 0, From(2)));
  add(Libc, {}, 30, add(App, {{IntMalloc + 1, Vector, 9}}, 0, From(3)));
  add(Libc, {}, 40, add(Libc, {{IntMalloc + 2}}, 0, From(4)));
  P.Recorded.SystemSeconds = 1;
  P.Recorded.Waits.Faults = {{.Why = KernelEntry::Cause::MinorFault,
                              .Stack = {P.Stacks[From(5)].Code},
                              .Count = 500'000}};
  std::vector<std::string> Rows;
  for (const auto &[Key, Share] : overheadOf(P))
    Rows.push_back(llvm::formatv("{0}: {1}", std::get<1>(Key),
                                 describe(Bill{{Key, Share}})));
  EXPECT_THAT(Rows, ElementsAre("1: 5% of the time in copying and destroying",
                                "2: 10% of the time in malloc and free",
                                "3: 15% of the time in growth",
                                "5: 50% of the time in the kernel's paging"));
}

TEST_F(Hotspots, LostAndUnattributedSamplesMakeUpTheRest) {
  add(App, {{Work, Own, 12}}, 50);
  P.Stacks.push_back({.Samples = 30});
  P.Recorded.LostSamples = 20;
  EXPECT_THAT(hotspots(), ElementsAre("work>:12 50%"));
  EXPECT_DOUBLE_EQ(breakDown(P).Unattributed, 0.3);
  EXPECT_DOUBLE_EQ(breakDown(P).Lost, 0.2);
}

TEST_F(Hotspots, AStallIsChargedToTheLoadAndNotToTheLineAfterIt) {
  codeOf(add(App, {{Work, Own, 12}}, 0)).Time = {{Bucket::DramLatency, 90}};
  codeOf(add(App, {{Work, Own, 13}}, 100)).Time = {{Bucket::Retiring, 10}};
  EXPECT_THAT(hotspots(), ElementsAre("work>:12 90%", "work>:13 10%"));
  EXPECT_DOUBLE_EQ(breakDown(P).Whole.Tree.at(Bucket::MemoryBound).Share, 0.9);
}

TEST_F(Hotspots, AnUnsampledLoadInALibraryHasTheCallersOfItsNeighbour) {
  const uint32_t First = add(App, {{Work, Own, 12}}, 0);
  const uint32_t Second = add(App, {{Main, Own, 20}}, 0);
  Instruction &Load = codeOf(add(Libc, {{Malloc}}, 0));
  Load.Time = {{Bucket::DramLatency, 100}};
  Load.L3Misses = Misses{.Share = 1};
  const uint32_t Next = add(Libc, {{Malloc}}, 75, First);
  P.Stacks.push_back({P.Stacks[Next].Code, Second, 25});
  EXPECT_THAT(hotspots(),
              ElementsAre("work>malloc:12 75%", "main>malloc:20 25%"));
  EXPECT_DOUBLE_EQ(breakDown(P).Loads.at(0).Figures.Share, 0.75);
}

TEST_F(Hotspots, ALoopHasItsCopiesAndItsCalleesButNotTheLoopsWithin) {
  const uint32_t Outer = addLoop(10), Vectorised = addLoop(11),
                 Rest = addLoop(11);
  add(App, {{Work, Own, 12}}, 40, NoIndex, Vectorised);
  add(Libc, {{Malloc}}, 35, add(App, {{Work, Own, 12}}, 0, NoIndex, Rest));
  add(App, {{Work, Own, 14}}, 25, NoIndex, Outer);
  const std::vector<HotLoop> Loops = breakDown(P).Loops;
  ASSERT_EQ(Loops.size(), 2U);
  EXPECT_EQ(Loops[0].Where.Line, 11U);
  EXPECT_DOUBLE_EQ(Loops[0].MostSpeedup.value(), 4);
  EXPECT_DOUBLE_EQ(Loops[1].Share, 0.25);

  P.Events = {{.Name = "cache-misses", .Role = EventRole::L3Miss}};
  EXPECT_FALSE(breakDown(P).Loops[0].MostSpeedup);
}

TEST_F(Hotspots, UnrolledCopiesOfALoadAreOneLoad) {
  codeOf(add(App, {{Work, Own, 12, 5}}, 50)).L3Misses = Misses{0.5, 1.0};
  codeOf(add(App, {{Work, Own, 12, 5}}, 50)).L3Misses = Misses{0.25, 0.5};
  codeOf(add(App, {{Work, Own, 12, 9}}, 50)).L3Misses = Misses{0.25, 0.1};
  const std::vector<MissSite> Loads = breakDown(P).Loads;
  ASSERT_EQ(Loads.size(), 2U);
  EXPECT_DOUBLE_EQ(Loads[0].Figures.Share, 0.75);
  EXPECT_DOUBLE_EQ(Loads[0].Figures.Rate.value(), 0.75);
}

TEST_F(Hotspots, AFurtherEventIsPlacedByLine) {
  const auto At = [&](uint32_t Line) {
    return P.Stacks[add(App, {{Work, Own, Line}}, 50)].Code;
  };
  P.Events = {{.Name = "cpu-clock", .Role = EventRole::Time},
              {.Name = "page-faults",
               .Count = 100,
               .CountAt = {{At(12), 30}, {At(12), 30}, {At(13), 35}}}};
  const MissSite Top = breakDown(P).EventSites.at(1).at(0);
  EXPECT_EQ(Top.Where.Line, 12U);
  EXPECT_DOUBLE_EQ(Top.Figures.Share, 0.6);
}

TEST_F(Hotspots, HoweverTheModelMovesTimeTheSharesAddUp) {
  std::mt19937 Random(1);
  const auto Below = [&](size_t Limit) -> uint32_t { return Random() % Limit; };
  for (unsigned Step = 0; Step < 150; ++Step) {
    const uint32_t Caller = Below(3) && Step ? Below(Step) : NoIndex;
    Instruction &Code = codeOf(add(Below(2), {{Below(6), Below(2), Below(9)}},
                                   Step ? Below(2) * Below(30) : 1, Caller));
    if (Below(3) == 0)
      Code.Time[static_cast<Bucket>(Below(BucketCount))] = Below(50);
    double Sum = 0;
    for (const Hotspot &H : breakDown(P).Hotspots)
      Sum += H.Share;
    ASSERT_NEAR(Sum, 1, 1e-9);
  }
}

TEST_F(Hotspots, RecursionCountsOnce) {
  add(App, {}, 25, add(App, {}, 25));
  add(Libc, {}, 50);
  const auto Shares = inclusiveShares(P, [](CodeAddress Code) {
    return llvm::SmallVector<uint32_t>{Code.Module};
  });
  EXPECT_DOUBLE_EQ(Shares.at(App), 0.5);
}

TEST_F(Caveats, EachKindOfRunGetsOneMessage) {
  add(App, {{Work, Own, 12}}, 1000);
  EXPECT_THAT(caveatsOf(P, "/p"), IsEmpty());
  P.Recorded.SystemSeconds = 3;
  EXPECT_THAT(caveatsOf(P, "/p"), ElementsAre(HasSubstr("in the kernel")));
  P.Recorded = {.WallSeconds = 9, .UserSeconds = 0.01};
  P.Stacks[0].Samples = 10;
  EXPECT_THAT(caveatsOf(P, "/p"), ElementsAre(HasSubstr("mostly waited")));
  P.Recorded.WallSeconds = 0.02;
  EXPECT_THAT(caveatsOf(P, "/p"), ElementsAre(HasSubstr("too short")));
}

TEST_F(Caveats, AFileThatWasNotFoundIsNotAskedForDebugInfo) {
  add(App, {}, 1000);
  P.Modules[App].HasDebugInfo = false;
  EXPECT_THAT(caveatsOf(P, "/p"), ElementsAre(HasSubstr("add -g")));
  P.Recorded.Limitations = {"Code in /p/app has no names or lines"};
  EXPECT_EQ(caveatsOf(P, "/p"), P.Recorded.Limitations);
}

TEST_F(Caveats, AnInstalledProgramIsNotAskedForDebugInfo) {
  add(Libc, {{Malloc}}, 1000);
  EXPECT_THAT(caveatsOf(P, "/p"), ElementsAre(HasSubstr("installed programs")));
}

} // namespace
} // namespace tma
