#include "advisor/report/Excerpt.h"
#include "advisor/report/Terminal.h"

#include <gmock/gmock.h>

namespace tma {
namespace {

std::string excerpt(llvm::StringRef Source, unsigned Line, unsigned Column,
                    unsigned Length) {
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  writeExcerpt(Out, Source, {"f", Line, Column}, Length);
  return Text;
}

TEST(Excerpt, UnderlinesTheBytes) {
  EXPECT_EQ(excerpt("one\r\ns += a[i];\r\n", 2, 6, 4), "    2 | s += a[i];\n"
                                                       "      |      ^~~~\n");
}

TEST(Excerpt, CaretsFollowTabsAndWideCharacters) {
  EXPECT_EQ(excerpt("\t行=列;", 1, 6, 3), "    1 |         行=列;\n"
                                          "      |            ^~\n");
}

TEST(Excerpt, ByteOrderMarkTakesNoRoom) {
  EXPECT_EQ(excerpt("\xEF\xBB\xBFint x;", 1, 8, 1), "    1 | int x;\n"
                                                    "      |     ^\n");
}

TEST(Excerpt, ControlCharactersAndBadBytesGetStandIns) {
  EXPECT_EQ(excerpt("\033\xFF x", 1, 4, 1), "    1 | <U+001B><FF> x\n"
                                            "      |              ^\n");
  EXPECT_EQ(printable("\u009B\u202E\r\n\x7Fé"), // NOLINT: the point of it.
            "<U+009B><U+202E><U+000D><U+000A><U+007F>é");
}

TEST(Excerpt, LongLineIsCutAroundTheCaret) {
  const std::string Padding(5000, ' ');
  const std::string Text =
      excerpt(Padding + "a[i]" + Padding + ";", 1, 5001, 4);
  const auto [Code, Carets] = llvm::StringRef(Text).split('\n');
  EXPECT_LT(Code.size(), 120U);
  EXPECT_THAT(Code.str(), testing::MatchesRegex(R"(.*\.\.\. +a\[i\] +\.\.\.)"));
  EXPECT_EQ(Code.find("a[i]"), Carets.find("^~~~"));
}

TEST(Excerpt, PositionsOutsideTheTextAreHarmless) {
  EXPECT_EQ(excerpt("a\n", 2, 1, 1), "");
  EXPECT_EQ(excerpt("a\n", 0, 1, 1), "");
  EXPECT_EQ(excerpt("a\n", 1, 0, 1), "    1 | a\n");
  EXPECT_EQ(excerpt("\n", 1, 99, 99), "    1 | \n      | ^\n");
}

} // namespace
} // namespace tma
