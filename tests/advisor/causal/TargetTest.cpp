#include "advisor/causal/Target.h"

#include <gtest/gtest.h>

namespace tma {
namespace {

constexpr CodeAddress InMain = {0, 0x100}, BeforeLoop = {0, 0x200},
                      WithoutLine = {0, 0x2f0}, InLoop = {0, 0x300},
                      InLibrary = {1, 0x100};

/// `main` calls `work`, whose loop at line 12 is the last code of the program.
Profile recorded() {
  return {.Modules = {{.Path = "/src/app",
                       .Instructions = {{InMain.Address, {{{0, 0, 3}}}},
                                        {BeforeLoop.Address, {{{1, 0, 10}}}},
                                        {WithoutLine.Address, {{{1, 0, 0}}}},
                                        {InLoop.Address, {{{1, 0, 12}}}}}},
                      {.Path = "/usr/lib/libc.so.6",
                       .Instructions = {{InLibrary.Address, {{{2}}}}}}},
          .Functions = {"main", "work", "memcpy"},
          .Files = {{"/src/a.c"}}};
}

TEST(Target, AFindingIsItsLinesAndAllThatTheyCall) {
  const Target Loop(recorded(),
                    Finding{.Where = {"/src/a.c", 11}, .EndLine = 13});
  EXPECT_TRUE(Loop.holds({InLoop, InMain, InLibrary}));
  EXPECT_TRUE(Loop.holds({WithoutLine, InMain}));
  EXPECT_TRUE(Loop.holds({{0, 0x304}}));
  EXPECT_TRUE(Loop.holds({InLibrary, InMain, InLoop}));
  EXPECT_FALSE(Loop.holds({BeforeLoop, InMain, InLibrary}));
  EXPECT_FALSE(Loop.holds({InLibrary, CodeAddress{}}));
}

TEST(Target, AFunctionIsItsOwnCodeAndTheLibrarys) {
  const Target Main(recorded(), Hotspot{{"main", "/src/a.c", 3, "/src/app"}});
  EXPECT_TRUE(Main.holds({InMain, InLibrary}));
  EXPECT_TRUE(Main.holds({InLibrary, InMain}));
  EXPECT_FALSE(Main.holds({InLibrary, InLoop, InMain}));
}

} // namespace
} // namespace tma
