#include "profiler/diagnose/Spread.h"

#include <gtest/gtest.h>

#include <random>

namespace tma {
namespace {

constexpr uint64_t MiB = 1 << 20;

/// Twelve bursts that fall at random into one of the arrays at these addresses.
uint64_t estimate(llvm::ArrayRef<uint64_t> Arrays, uint64_t Bytes,
                  std::mt19937_64 &Random) {
  Spread Seen;
  for (int Burst = 0; Burst < 12; ++Burst)
    Seen.add(Arrays[Random() % Arrays.size()] + Random() % Bytes);
  return Seen.bytes();
}

TEST(Spread, AFewBurstsTellTheSizeOfAnArray) {
  std::mt19937_64 Random(1);
  for (int Trial = 0; Trial < 200; ++Trial) {
    const uint64_t Bytes = estimate({4096 * MiB}, 16 * MiB, Random);
    EXPECT_GT(Bytes, MiB);
    EXPECT_LE(Bytes, 16 * MiB);
  }
}

TEST(Spread, SmallArraysFarApartStaySmall) {
  std::mt19937_64 Random(2);
  for (int Trial = 0; Trial < 200; ++Trial)
    EXPECT_LT(estimate({0, 100 * MiB, 9000 * MiB}, MiB / 16, Random), MiB);
}

} // namespace
} // namespace tma
