#include "profiler/binary/FlowGraph.h"

#include <gtest/gtest.h>
#include <random>

namespace tma {
namespace {

using Nodes = std::set<uint32_t>;

Nodes reachable(const Successors &Graph, uint32_t From, uint32_t Avoided) {
  Nodes Seen;
  for (std::vector Work = {From}; !Work.empty();) {
    const uint32_t Node = Work.back();
    Work.pop_back();
    if (Node != Avoided && Seen.insert(Node).second)
      llvm::append_range(Work, Graph[Node]);
  }
  return Seen;
}

/// By the textbook's definition; nothing if the graph is irreducible.
std::optional<std::map<uint32_t, Nodes>> naturalLoops(const Successors &Graph) {
  const Nodes Live = reachable(Graph, 0, NoIndex);
  std::map<uint32_t, Nodes> Bodies;
  Successors Forward(Graph.size());
  for (const uint32_t From : Live)
    for (const uint32_t To : Graph[From]) {
      if (reachable(Graph, 0, To).contains(From)) {
        Forward[From].push_back(To);
        continue;
      }
      Bodies[To].insert(To);
      for (const uint32_t Node : Live)
        if (reachable(Graph, Node, To).contains(From))
          Bodies[To].insert(Node);
    }
  for (const uint32_t From : Live)
    for (const uint32_t To : Forward[From])
      if (reachable(Forward, To, NoIndex).contains(From))
        return std::nullopt;
  return Bodies;
}

TEST(LoopNesting, AgreesWithTheDefinitionOnRandomGraphs) {
  std::mt19937 Random(1);
  unsigned Nested = 0;
  for (unsigned Trial = 0; Trial < 3000; ++Trial) {
    Successors Graph(2 + Random() % 8);
    for (auto &Targets : Graph)
      for (unsigned Count = Random() % 3; Count; --Count)
        Targets.push_back(Random() % Graph.size());
    const LoopNesting Found = findLoops(Graph);
    std::map<uint32_t, Nodes> Bodies;
    for (const uint32_t Header : Found.Headers)
      Bodies[Header].insert(Header);
    for (uint32_t Node = 0; Node < Graph.size(); ++Node)
      for (uint32_t H = Found.Enclosing[Node]; H != NoIndex;
           H = Found.Enclosing[H])
        Bodies[H].insert(Node);
    if (const auto Expected = naturalLoops(Graph)) {
      ASSERT_EQ(Bodies, *Expected) << Trial;
      Nested += Bodies.size() > 1;
    }
  }
  EXPECT_GT(Nested, 100U);
}

TEST(FlowGraph, FindsNestedLoopsAndTheirTests) {
  const FlowGraph G(0x100, {
                               0xeb,
                               0x08, // 100: jmp 10a
                               0x66,
                               0x90, // 102: padding
                               0xff,
                               0xc8, // 104: dec eax
                               0x75,
                               0xfc, // 106: jne 104
                               0xff,
                               0xc9, // 108: dec ecx
                               0x85,
                               0xc9, // 10a: test ecx, ecx
                               0x75,
                               0xf6, // 10c: jne 104
                               0xc3, // 10e: ret
                           });
  ASSERT_EQ(G.loops().size(), 2U);
  EXPECT_EQ(G.addressOf(G.firstStepOf(G.loops()[0].Header)), 0x10aU);
  EXPECT_EQ(G.addressOf(G.loops()[0].Latch), 0x10cU);
  EXPECT_EQ(G.addressOf(G.loops()[1].Latch), 0x106U);
  EXPECT_EQ(G.loops()[1].Parent, 0U);
  EXPECT_EQ(G.loopAt(0x102), NoIndex);
  EXPECT_EQ(G.loopAt(0x105), 1U);
  EXPECT_EQ(G.loopAt(0x108), 0U);
  EXPECT_EQ(G.loopAt(0x10e), NoIndex);
}

TEST(FlowGraph, CasesOfAJumpTableAreInTheLoopAroundIt) {
  const FlowGraph G(0, {
                           0xff,
                           0xc8, // 0: dec eax
                           0xff,
                           0xe0, // 2: jmp rax
                           0xff,
                           0xc1, // 4: inc ecx
                           0xeb,
                           0xf8, // 6: jmp 0
                           0xc3, // 8: ret
                       });
  EXPECT_EQ(G.loopAt(4), 0U);
  EXPECT_EQ(G.loopAt(8), NoIndex);
}

TEST(FlowGraph, AnyBytesAreSafeToDecode) {
  std::mt19937 Random(1);
  for (unsigned Trial = 0; Trial < 500; ++Trial) {
    std::vector<uint8_t> Code(1 + Random() % 200);
    std::ranges::generate(Code, std::ref(Random));
    const FlowGraph G(0, Code);
    for (uint64_t Address = 0; Address < Code.size(); ++Address)
      ASSERT_TRUE(G.loopAt(Address) == NoIndex ||
                  G.loopAt(Address) < G.loops().size());
    for (const FlowGraph::Loop &L : G.loops())
      ASSERT_LT(L.Header, G.blocks().size());
  }
}

} // namespace
} // namespace tma
