#include "advisor/apply/Style.h"

#include "tests/advisor/project/Workspace.h"

namespace tma {
namespace {

class StyleTest : public Workspace {
protected:
  /// A badly laid out function, with \p Line in the middle.
  static std::string around(const std::string &Line) {
    return "int   f(int a) {\n      a  =1;   \n" + Line +
           "\n        a  =3;\n\n\n\n return a ;}\n";
  }

  std::string styled(const std::string &Before, const std::string &After) {
    FileChange Change{path("src/a.c"), Before, After};
    conformToStyle(Change);
    return Change.After;
  }
};

TEST_F(StyleTest, WithoutAStyleNothingMoves) {
  EXPECT_EQ(styled(around("a=2;"), around("a  =  4;")), around("a  =  4;"));
}

TEST_F(StyleTest, OnlyChangedLinesAreFormatted) {
  write(".clang-format", "IndentWidth: 6\nInsertBraces: true\n");
  EXPECT_EQ(styled(around("a=2;"), around("if(a)a=4;")),
            around("      if (a)\n            a = 4;"));
}

TEST_F(StyleTest, ABrokenStyleIsIgnored) {
  write(".clang-format", "IndentWidth: [\n");
  EXPECT_EQ(styled(around("a=2;"), around("a=4;")), around("a=4;"));
}

TEST_F(StyleTest, LineEndsMarkAndEncodingFollowTheFile) {
  const std::string Head = "\xEF\xBB\xBF// caf\xE9\r\n";
  EXPECT_EQ(styled(Head + "int a;\r\n", Head + "int  b;\nint c;\r\n"),
            Head + "int  b;\r\nint c;\r\n");
  write(".clang-format", "LineEnding: LF\n");
  EXPECT_EQ(styled(Head + "int a;\r\n", Head + "int  b; int c;\r\n"),
            Head + "int b;\r\nint c;\r\n");
}

} // namespace
} // namespace tma
