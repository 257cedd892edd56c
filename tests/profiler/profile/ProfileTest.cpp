#include "profiler/profile/Profile.h"

#include <gtest/gtest.h>

namespace tma {
namespace {

TEST(Profile, SamplesOutsideAnyModuleCountButHaveNoInstruction) {
  Profile P;
  P.Modules.emplace_back().Instructions[0x10].Samples = 3;
  P.Stacks = {{.Code = {0, 0x10}, .Samples = 3}, {.Code = {}, .Samples = 2}};
  EXPECT_EQ(P.totalSamples(), 5U);
  EXPECT_EQ(P.instructionAt(P.Stacks[0].Code)->Samples, 3U);
  EXPECT_EQ(P.instructionAt(P.Stacks[1].Code), nullptr);
}

} // namespace
} // namespace tma
