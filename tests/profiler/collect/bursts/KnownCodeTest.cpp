#include "profiler/collect/bursts/KnownCode.h"

#include "tests/profiler/Scratch.h"

namespace tma {
namespace {

class KnowingCode : public Scratch {
protected:
  void learn(const std::string &Binary, uint32_t First, uint32_t Count) const {
    KnownCode Run(path("cache"));
    for (uint32_t Offset = First; Offset < First + Count; ++Offset)
      Run.of(Binary).add(Offset);
    Run.store();
  }
  std::vector<uint32_t> known(const std::string &Binary) const {
    return KnownCode(path("cache")).of(Binary).offsets().vec();
  }
};

TEST_F(KnowingCode, RunsAddUpInOrderOfDiscovery) {
  learn("a", 1000, 200);
  learn("a", 0, 1100);
  EXPECT_EQ(known("a").size(), 1200U);
  EXPECT_EQ(known("a").at(0), 1000U);
  EXPECT_TRUE(known("b").empty());
}

TEST_F(KnowingCode, IsBounded) {
  learn("a", 0, 2 * KnownCode::MostBlocks);
  EXPECT_LE(read("cache/a").size(), 4 * KnownCode::MostBlocks + 100);
  for (size_t Binary = 0; Binary < KnownCode::MostBinaries + 5; ++Binary)
    learn(std::to_string(Binary), 0, 200);
  EXPECT_EQ(
      std::ranges::distance(std::filesystem::directory_iterator(path("cache"))),
      std::ptrdiff_t{KnownCode::MostBinaries});
}

TEST_F(KnowingCode, DamagedOrUnwritableIsAsGoodAsEmpty) {
  learn("a", 0, 200);
  write("cache/a", read("cache/a").substr(0, 400));
  EXPECT_TRUE(known("a").empty());
  learn("a", 0, 200);
  EXPECT_EQ(known("a").size(), 200U);

  shell("rm -r cache; touch cache");
  learn("a", 0, 200);
  EXPECT_TRUE(known("a").empty());
}

} // namespace
} // namespace tma
