#include "advisor/annotate/Annotator.h"

#include <gmock/gmock.h>

#include <random>

namespace tma {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Costs : public testing::Test {
protected:
  /// A new instruction, and a node of the stack tree for it.
  Instruction &add(std::vector<Frame> Frames, uint64_t Samples,
                   uint32_t Unit = 0) {
    const uint64_t Address = P.Stacks.size();
    P.Stacks.push_back({{0, Address}, NoIndex, Samples});
    return P.Modules[0].Instructions[Address] = {std::move(Frames), Unit};
  }

  /// The files of what is found, or the error.
  std::string find(llvm::StringRef Asked) const {
    const CostMap Map(P);
    auto Found = findFunction(Map, Asked, "/p");
    if (!Found)
      return toString(Found.takeError());
    std::string Text;
    for (const CostMap::Function *F : *Found)
      Text += F->Name + " " + P.Files[F->File].Path;
    return Text;
  }

  Profile P{.Modules = {{.Path = "/p/app"}},
            .Functions = {"a", "hash", "c", "d"},
            .Files = {{"/p/a.c"}, {"/p/b.c"}, {"/p/step.inc"}}};
};

TEST_F(Costs, ASampleCountsOnceWhereverItsStackPasses) {
  std::mt19937 Random(1);
  const auto Below = [&](size_t Limit) -> uint32_t { return Random() % Limit; };
  constexpr unsigned Instructions = 12;
  for (unsigned I = 0; I < Instructions; ++I) {
    const uint32_t Inner = Below(4);
    Instruction &Code = add({{Inner, 0, 1 + Below(3)}}, 1);
    if (Below(2))
      Code.Frames.push_back({(Inner + 1 + Below(3)) % 4, 0, 1 + Below(3)});
  }
  for (unsigned I = 0; I < 300; ++I)
    P.Stacks.push_back(
        {{0, Below(Instructions)}, Below(P.Stacks.size()), Below(5)});
  const auto Counted = [&](llvm::StringRef Symbol, uint32_t Line) {
    double Samples = 0;
    for (const StackNode &Top : P.Stacks) {
      bool Passes = false;
      for (const StackNode *N = &Top; N;
           N = N->Caller == NoIndex ? nullptr : &P.Stacks[N->Caller])
        for (const Frame &F : P.instructionAt(N->Code)->Frames)
          Passes |=
              P.Functions[F.Function] == Symbol && (!Line || F.Line == Line);
      Samples += Passes ? double(Top.Samples) : 0;
    }
    return Samples / double(P.totalSamples());
  };

  const CostMap Map(P);
  ASSERT_EQ(Map.functions().size(), 4U);
  for (const CostMap::Function &F : Map.functions()) {
    EXPECT_NEAR(F.Total.Share, Counted(F.Symbol, 0), 1e-9);
    for (const auto &[At, Line] : F.Lines)
      EXPECT_NEAR(Line.Total.Share, Counted(F.Symbol, At.second), 1e-9);
  }
}

TEST_F(Costs, CountersOutrankTheModel) {
  add({{0, 0, 1}}, 100).Time = {{Bucket::Retiring, 100}};
  EXPECT_TRUE(CostMap(P).isModelled());
  EXPECT_THAT(CostMap(P).functions()[0].Total.In,
              ElementsAre(1, 0, 0, 0, 0, 0));

  CoreCounts &Core = P.Counted.Cores.emplace_back("Zen 5");
  for (const auto &[Event, Count] :
       {std::pair("cycles", 100.0),
        {"ex_ret_ops", 200},
        {"de_src_op_disp.all", 200},
        {"de_no_dispatch_per_slot.no_ops_from_frontend", 0},
        {"de_no_dispatch_per_slot.backend_stalls", 600},
        {"ex_no_retire.not_complete", 75},
        {"ex_no_retire.load_not_complete", 75}})
    Core.Placed[Event][{0, 0}] = {Count, 100};
  EXPECT_FALSE(CostMap(P).isModelled());
  EXPECT_THAT(CostMap(P).functions()[0].Total.In,
              ElementsAre(0.25, 0, 0, 0.75, 0, 0));
}

TEST_F(Costs, StaticFunctionsOfOneNameStayApart) {
  add({{0, 0, 9}}, 1);
  add({{1, 0, 2}}, 5);
  add({{1, 1, 2}}, 5, /*Unit=*/1);
  add({{1, 2, 1}}, 5, 1);
  add({{1, 2, 2}}, 5, 1);
  EXPECT_THAT(find("hash"), HasSubstr("names 2 functions"));
  EXPECT_EQ(find("a.c:hash"), "hash /p/a.c");
  EXPECT_EQ(find("a.c:2"), "hash /p/a.c");
  EXPECT_EQ(find("b.c:hash"), "hash /p/step.inc");
  EXPECT_EQ(find("a.constprop.0"), "a /p/a.c");
}

} // namespace
} // namespace tma
