#include "profiler/diagnose/Streams.h"

#include <gtest/gtest.h>
#include <random>

namespace tma {
namespace {

using Shape = AccessPattern::Shape;

Stream walk(uint64_t Start, int64_t Step, uint32_t Bytes, uint32_t Trips = 40) {
  Stream S{.Bytes = Bytes};
  for (uint32_t Trip = 0; Trip < Trips; ++Trip)
    S.Touches.push_back({Start + Step * Trip, Trip});
  return S;
}

std::vector<std::optional<Judgement>>
judge(const std::vector<Stream> &Streams) {
  return judgeStreams(llvm::to_vector(llvm::make_pointer_range(Streams)));
}

TEST(Streams, UnrollingChangesNoFigureOfAStencilOverTwoArrays) {
  std::mt19937 Random(1);
  for (unsigned Trial = 0; Trial < 500; ++Trial) {
    const int64_t Row = int64_t(4 + Random() % 300) * (Trial % 2 ? 64 : -64);
    const uint32_t Copies = 1 + Random() % 8;
    const bool Sideways = Random() % 2;
    const bool Upright = Random() % 2;
    std::vector<Stream> Streams;
    for (const int64_t Array :
         {int64_t{1} << 32, (int64_t{1} << 33) + Row / 2 / 64 * 64})
      for (int64_t Copy = -Upright; Copy < Copies + Upright; ++Copy)
        for (int64_t Column = -Sideways; Column <= Sideways; ++Column)
          Streams.push_back(
              walk(Array + Copy * Row + 16 + 4 * Column, Row * Copies, 4));
    std::ranges::shuffle(Streams, Random);
    for (const auto &J : judge(Streams)) {
      ASSERT_EQ(J->Pattern.Kind, Shape::Strided) << Trial;
      ASSERT_EQ(J->Pattern.Stride, Row) << Trial;
      ASSERT_EQ(J->Pattern.BytesUsedPerLine, Sideways ? 12U : 4U) << Trial;
      ASSERT_EQ(J->Copies, Copies) << Trial;
    }
  }
}

TEST(Streams, ShortStepsAreSequentialOnlyWithoutGaps) {
  const auto J =
      judge({walk(0x1000, 64, 32), walk(0x1020, 64, 32), walk(0x9000, 16, 4),
             walk(0x20000, 0, 8), walk(0, 4, 4, 1)});
  EXPECT_EQ(J[1]->Pattern.Kind, Shape::Sequential);
  EXPECT_EQ(J[1]->Pattern.BytesUsedPerLine, 64U);
  EXPECT_EQ(J[1]->Pattern.Span, 40 * 64U);
  EXPECT_EQ(J[2]->Pattern.Kind, Shape::Strided);
  EXPECT_EQ(J[2]->Pattern.BytesUsedPerLine, 16U);
  EXPECT_EQ(J[3]->Pattern.Kind, Shape::Fixed);
  EXPECT_FALSE(J[4]);
}

TEST(Streams, AConditionalAccessAdvancesByIterationOrByExecution) {
  Stream Indexed{.Bytes = 4};
  Stream Appending{.Bytes = 4};
  for (uint64_t Trip = 0, Count = 0; Count < 50; Trip += 1 + Count++ % 4) {
    Indexed.Touches.push_back({Trip * 4096, uint32_t(Trip)});
    Appending.Touches.push_back({(1 << 30) + Count * 4, uint32_t(Trip)});
  }
  const auto J = judge({Indexed, Appending});
  EXPECT_EQ(J[0]->Pattern.Stride, 4096);
  EXPECT_EQ(J[1]->Pattern.Stride, 4);
}

} // namespace
} // namespace tma
