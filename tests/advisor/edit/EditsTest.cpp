#include "advisor/edit/Edits.h"

#include <gmock/gmock.h>

namespace tma {
namespace {

using testing::HasSubstr;

std::string applied(llvm::StringRef Text, const std::vector<Edit> &Edits) {
  auto Result = applyEdits(Text, Edits);
  return Result ? *Result : "error: " + toString(Result.takeError());
}

TEST(Edits, ApplyInAnyOrder) {
  EXPECT_EQ(applied("abcdef", {{"f", 4, 2, ""}, {"f", 0, 1, "XY"}}), "XYbcd");
}

TEST(Edits, InsertionsKeepTheirOrderAndPrecedeAReplacement) {
  EXPECT_EQ(
      applied("ab", {{"f", 1, 1, "B"}, {"f", 1, 0, "1"}, {"f", 1, 0, "2"}}),
      "a12B");
}

TEST(Edits, BadEditsAreErrors) {
  EXPECT_THAT(applied("abc", {{"f", 0, 2, ""}, {"f", 1, 1, ""}}),
              HasSubstr("overlap"));
  EXPECT_THAT(applied("abc", {{"f", 2, 2, ""}}), HasSubstr("past the end"));
  EXPECT_THAT(applied("abc", {{"f", 2, UINT32_MAX, ""}}),
              HasSubstr("past the end"));
}

TEST(Edits, OverlapNeedsTheSamePlaceInTheSameFile) {
  const Edit Middle{"f", 10, 5, ""};
  EXPECT_TRUE(overlap(Middle, Edit{"f", 14, 5, ""}));
  EXPECT_TRUE(overlap(Middle, Edit{"f", 12, 0, "x"}));
  EXPECT_TRUE(overlap(Edit{"f", 3, 0, "x"}, Edit{"f", 3, 0, "y"}));
  EXPECT_FALSE(overlap(Middle, Edit{"f", 15, 5, ""}));
  EXPECT_FALSE(overlap(Middle, Edit{"g", 10, 5, ""}));
}

TEST(Edits, ChangesAreGroupedByFile) {
  const std::vector<Edit> Edits = {
      {"/b", 0, 1, "1"}, {"/a", 0, 0, "2"}, {"/b", 2, 0, "3"}};
  const auto Changes = llvm::cantFail(
      changesOf(Edits, [](llvm::StringRef Path) { return Path.str(); }));
  ASSERT_EQ(Changes.size(), 2U);
  EXPECT_EQ(Changes[0].After, "2/a");
  EXPECT_EQ(Changes[1].After, "1b3");
}

} // namespace
} // namespace tma
