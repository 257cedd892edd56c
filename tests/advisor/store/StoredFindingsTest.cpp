#include "advisor/store/StoredFindings.h"

#include <gtest/gtest.h>

namespace tma {
namespace {

namespace fs = llvm::sys::fs;

class StoredFindings : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(fs::createUniqueDirectory("tma-store", Root));
    S = llvm::cantFail(Store::create(Root));
    llvm::cantFail(storeFindings(
        *S, R,
        Verification{.Verdicts = {{Verdict::Kind::Faster, 1, Speedup{3, 2, 4}}},
                     .Changes = {{"/a.c", "old", "caf\xE9"}}}));
  }
  void TearDown() override { EXPECT_FALSE(fs::remove_directories(Root)); }

  bool restores() {
    restoreVerdicts(*S, R);
    return R.Verified.has_value();
  }

  llvm::SmallString<64> Root;
  std::optional<Store> S;
  Report R{.Recorded = {.TimerInterrupts = 100},
           .Findings = {{.Rule = "rule",
                         .Fixes = {{.Edits = {{"/a.c", 0, 3, "loser"}}},
                                   {.Edits = {{"/a.c", 0, 3, "caf\xE9"}}}}}},
           .Sources = {{"/a.c", "old"}, {"/a.h", "header"}}};
};

TEST_F(StoredFindings, VerdictsComeBackByteForByte) {
  ASSERT_TRUE(restores());
  EXPECT_EQ(R.verdictOn(R.Findings[0])->Measured->High, 4);
  EXPECT_EQ(R.Findings[0].Fixes[0].Edits[0].Text, "caf\xE9");
  EXPECT_EQ(R.Verified->Changes.at(0).After, "caf\xE9");
}

TEST_F(StoredFindings, NotAfterAnySourceChanged) {
  R.Sources["/a.h"] += ' ';
  EXPECT_FALSE(restores());
}

TEST_F(StoredFindings, NotForAnotherRun) {
  ++R.Recorded.TimerInterrupts;
  EXPECT_FALSE(restores());
}

TEST_F(StoredFindings, NotForAnotherFix) {
  R.Findings[0].Fixes.pop_back();
  EXPECT_FALSE(restores());
}

TEST_F(StoredFindings, NotFromADamagedFile) {
  std::error_code Failure;
  for (fs::directory_iterator File(S->directory(), Failure), End; File != End;
       File.increment(Failure))
    llvm::raw_fd_ostream(File->path(), Failure, fs::OF_Append) << '\0';
  EXPECT_FALSE(restores());
}

} // namespace
} // namespace tma
