#include "profiler/diagnose/LineCounter.h"
#include "profiler/diagnose/StackTree.h"

#include <gtest/gtest.h>
#include <random>

namespace tma {
namespace {

TEST(LineCounter, IsExactForFewLinesAndCloseForMany) {
  for (const uint64_t Stride : {64, 16384}) {
    LineCounter Lines;
    for (uint64_t Index = 0; Index < 2000; ++Index)
      Lines.add(Index % 500 * Stride + Index % 64);
    EXPECT_EQ(Lines.bytes(), 500 * 64U);
    for (uint64_t Index = 0; Index < 1'000'000; ++Index)
      Lines.add(Index * Stride);
    EXPECT_NEAR(double(Lines.bytes()), 64e6, 10e6);
  }
}

TEST(StackTree, RecursionAddsNoNodes) {
  StackTree Tree;
  const CodeAddress Leaf = {0, 1};
  const CodeAddress Recursive = {0, 2};
  const CodeAddress Main = {0, 3};
  for (std::vector Stack = {Leaf, Recursive, Main}; Stack.size() < 13;
       Stack.insert(Stack.begin() + 1, Recursive))
    Tree.add(Stack, 1);
  ASSERT_EQ(Tree.nodes().size(), 3U);
  EXPECT_EQ(Tree.nodes()[2].Code, Leaf);
  EXPECT_EQ(Tree.nodes()[2].Samples, 10U);
}

TEST(StackTree, AFullTreeLosesOuterFramesButNoSamples) {
  StackTree Tree(1000);
  std::mt19937 Random(1);
  std::map<uint64_t, uint64_t> Added;
  for (unsigned Sample = 0; Sample < 20'000; ++Sample) {
    llvm::SmallVector<CodeAddress> Stack;
    for (uint64_t Depth = 0; Depth < 20; ++Depth)
      Stack.push_back({0, Depth * 4 + Random() % 4});
    Tree.add(Stack, 4);
    Added[Stack.front().Address] += 4;
  }
  EXPECT_LT(Tree.nodes().size(), 1200U);
  std::map<uint64_t, uint64_t> Kept;
  for (const StackNode &Node : Tree.nodes())
    if (Node.Samples)
      Kept[Node.Code.Address] += Node.Samples;
  EXPECT_EQ(Kept, Added);
}

} // namespace
} // namespace tma
