#include "profiler/profile/UserCode.h"

#include <gtest/gtest.h>

namespace tma {
namespace {

TEST(UserCode, InstalledCodeIsTheSystems) {
  EXPECT_TRUE(isSystemPath("/usr/include/eigen3/Eigen/Core"));
  EXPECT_TRUE(isSystemPath("/usr/lib/x86_64-linux-gnu/libc.so.6"));
  EXPECT_TRUE(isSystemPath("/home/ann/gcc-15/include/c++/15/vector"));
  EXPECT_FALSE(isSystemPath("/usr/src/app/main.cpp"));
  EXPECT_FALSE(isSystemPath("/library/lib/include/list.h"));
}

TEST(UserCode, TheUsersFrameSkipsLibrariesAndMissingLines) {
  Profile P;
  P.Files = {{"/usr/include/c++/12/bits/stl_vector.h"}, {"/src/a.cpp"}};
  Instruction Code;
  Code.Frames = {{.File = 0, .Line = 9}, {.File = 1, .Line = 0}, {}};
  EXPECT_EQ(userFrame(P, Code), nullptr);
  Code.Frames.push_back({.File = 1, .Line = 4});
  Code.Frames.push_back({.File = 1, .Line = 20});
  EXPECT_EQ(userFrame(P, Code)->Line, 4U);
}

} // namespace
} // namespace tma
