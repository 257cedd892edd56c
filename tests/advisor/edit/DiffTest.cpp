#include "advisor/edit/Diff.h"

#include <gtest/gtest.h>

#include <random>

namespace tma {
namespace {

TEST(Diff, ShowsChangedLinesWithContext) {
  EXPECT_EQ(unifiedDiff(FileChange{"/p/src/a.c", "1\n2\n3\n4\n5\n6\n",
                                   "1\n2\n3\n4\nfive\n6\n"},
                        "/p"),
            "--- a/src/a.c\n+++ b/src/a.c\n@@ -2,5 +2,5 @@\n"
            " 2\n 3\n 4\n-5\n+five\n 6\n");
}

TEST(Diff, KeepsLineEndsAndMarksAMissingOne) {
  EXPECT_EQ(unifiedDiff(FileChange{"/a b.c", "x\r\ny", "x\r\nz"}, "/"),
            "--- a/a b.c\t\n+++ b/a b.c\t\n@@ -1,2 +1,2 @@\n x\r\n"
            "-y\n\\ No newline at end of file\n"
            "+z\n\\ No newline at end of file\n");
}

TEST(Diff, QuotesSpecialNames) {
  EXPECT_EQ(unifiedDiff(FileChange{"/a\"\n.c", "", "x\n"}, "/"),
            "--- \"a/a\\042\\012.c\"\n+++ \"b/a\\042\\012.c\"\n"
            "@@ -0,0 +1,1 @@\n+x\n");
}

TEST(Diff, EqualTextsGiveNothing) {
  EXPECT_EQ(unifiedDiff(FileChange{"/a.c", "x\n", "x\n"}, "/"), "");
}

/// The length of a longest common subsequence, by the textbook table.
size_t commonLength(const std::string &A, const std::string &B) {
  std::vector Table(A.size() + 1, std::vector<size_t>(B.size() + 1));
  for (size_t I = 0; I < A.size(); ++I)
    for (size_t J = 0; J < B.size(); ++J)
      Table[I + 1][J + 1] = A[I] == B[J]
                                ? Table[I][J] + 1
                                : std::max(Table[I][J + 1], Table[I + 1][J]);
  return Table.back().back();
}

std::string onePerLine(const std::string &Letters) {
  std::string Text;
  for (const char Letter : Letters)
    Text += {Letter, '\n'};
  return Text;
}

TEST(Diff, RandomScriptsAreRightAndShortest) {
  std::mt19937 Random(1);
  const auto RandomLetters = [&] {
    std::string Letters(Random() % 25, ' ');
    for (char &Letter : Letters)
      Letter = "abcd"[Random() % 4];
    return Letters;
  };
  for (int Trial = 0; Trial < 2000; ++Trial) {
    const std::string Old = RandomLetters(), New = RandomLetters();
    const std::string Before = onePerLine(Old), After = onePerLine(New);
    std::string Patched;
    size_t Used = 0, Changed = 0;
    for (const Hunk &H : diffLines(Before, After, Trial % 4)) {
      Patched += Old.substr(Used, H.SkippedBefore - Used);
      Used = H.SkippedBefore;
      ASSERT_EQ(Patched.size(), H.SkippedAfter);
      for (const DiffLine &Line : H.Lines) {
        Changed += Line.Mark != ' ';
        if (Line.Mark != '+')
          ASSERT_EQ(Line.Text[0], Old[Used++]);
        if (Line.Mark != '-')
          Patched += Line.Text[0];
      }
    }
    ASSERT_EQ(Patched + Old.substr(Used), New);
    ASSERT_EQ(Changed, Old.size() + New.size() - 2 * commonLength(Old, New));
  }
}

} // namespace
} // namespace tma
