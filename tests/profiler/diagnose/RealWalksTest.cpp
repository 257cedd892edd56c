// Access patterns of compiled code, from the program's start to its profile.
#include "tests/profiler/Recording.h"

#include "llvm/Support/FormatVariadic.h"

using namespace testing;

namespace tma {
namespace {

using Shape = AccessPattern::Shape;

std::string describe(const AccessPattern &A) {
  const char *Size = A.Span > (256 << 10)  ? "large"
                     : A.Span > (32 << 10) ? "medium"
                                           : "small";
  if (A.Kind == Shape::Sequential)
    return llvm::formatv("sequential, uses {0}", A.BytesUsedPerLine);
  if (A.Kind == Shape::Scattered)
    return llvm::formatv("scattered, uses {0}, {1}", A.BytesUsedPerLine, Size);
  return llvm::formatv("stride {0}, uses {1}, {2}", A.Stride,
                       A.BytesUsedPerLine, Size);
}

class RealWalks : public Recording,
                  public testing::WithParamInterface<std::string> {
protected:
  /// The patterns that are not fixed, of the kernel's busiest instructions.
  std::set<std::string> patternsOf(const std::string &Kernel) {
    constexpr uint64_t EnoughBursts = 3;
    // A busy machine may leave the recorder little time.
    for (unsigned Time = 40; Time < 700; Time *= 2)
      if (run({"./walks", Kernel, std::to_string(Time)}).Recorded.FullBursts >=
          EnoughBursts)
        break;
    std::vector<const Instruction *> Own;
    Busiest = nullptr;
    for (const auto &[Address, Code] : P.Modules.at(0).Instructions)
      if (functionOf(&Code) == Kernel) {
        Own.push_back(&Code);
        Busiest = Busiest && Busiest->Traced >= Code.Traced ? Busiest : &Code;
      }
    std::set<std::string> Patterns;
    for (const Instruction *Code : Own)
      for (const AccessPattern &A : llvm::concat<const AccessPattern>(
               Code->Accesses, Code->CalleeAccesses))
        if (A.Kind != Shape::Fixed && Code->Traced * 10 > Busiest->Traced)
          Patterns.insert(describe(A));
    return Patterns;
  }

  const Instruction *Busiest = nullptr;
};

INSTANTIATE_TEST_SUITE_P(
    , RealWalks,
    testing::Values("g++ -O0", "g++ -O2",
                    "g++ -O3 -march=native -funroll-loops", "clang++-22 -O0",
                    "clang++-22 -O2", "clang++-22 -O3 -march=native",
                    "clang++-22 -O3 -march=haswell -mtune=skylake"));

TEST_P(RealWalks, AreSeenAsTheSourceHasThem) {
  if (GetParam().find("haswell") != std::string::npos &&
      !__builtin_cpu_supports("avx2"))
    GTEST_SKIP() << "gathers need AVX2";
  shell(GetParam() + " -g -rdynamic $TESTS/diagnose/Inputs/walks.cpp -o walks");
  const std::string Column = "stride 16384, uses 4, large";
  const std::string Rows = "stride 4112, uses 4, large";
  const auto Harmless =
      AllOf(Not(IsEmpty()), Each(MatchesRegex("sequential.*|.*small")));
  const std::string Row = "sequential, uses 64";

  EXPECT_THAT(patternsOf("column"), ElementsAre(Column));
  ASSERT_TRUE(Busiest);
  const MachineLoop &Loop = P.Modules[0].Loops.at(Busiest->Loop);
  EXPECT_NEAR(Loop.Iterations, Busiest->Traced, Loop.Entries);
  // With AVX-512, an iteration may be 256 of the 4,096.
  EXPECT_GT(Loop.Iterations, 8 * Loop.Entries);
  EXPECT_EQ(functionOf(P.instructionAt({0, Loop.Latch})), "column");

  EXPECT_THAT(patternsOf("column_unrolled"), ElementsAre(Column));
  EXPECT_THAT(patternsOf("column_sometimes"), ElementsAre(Column));
  EXPECT_THAT(patternsOf("column_upwards"),
              ElementsAre("stride -16384, uses 4, large"));
  EXPECT_THAT(patternsOf("row"), ElementsAre(Row));
  EXPECT_THAT(patternsOf("two_arrays"), ElementsAre(Column));
  // Wide vectors leave a remainder that is judged by itself.
  EXPECT_THAT(patternsOf("stencil"),
              AllOf(Contains("stride 16384, uses 12, large"), Contains(Column),
                    Each(MatchesRegex("stride 16384, uses (12|4), .*"))));
  // They also load most of each vector's header.
  EXPECT_THAT(patternsOf("nested_vectors"),
              AllOf(Contains(Rows),
                    Each(MatchesRegex("sequential.*|stride 4112, uses 4, .*|"
                                      ".*uses 48, small"))));
  // If no loop is left, each load of a row's pointer is fixed.
  const std::string Shuffled = "scattered, uses 4, large";
  EXPECT_THAT(patternsOf("shuffled_rows"),
              AnyOf(ElementsAre(Shuffled, Row), ElementsAre(Shuffled)));
  EXPECT_THAT(patternsOf("vertical_filter"), ElementsAre(Row));
  EXPECT_THAT(patternsOf("vertical_filter_fixed"), ElementsAre(Row));
  EXPECT_THAT(patternsOf("channels"),
              ElementsAre("stride 12288, uses 3, large"));
  EXPECT_THAT(patternsOf("accessor"), ElementsAre(Row, Column));
  EXPECT_THAT(patternsOf("fits_l1"), Harmless);
  EXPECT_THAT(patternsOf("tiny_matrices"), Harmless);
  // Vector code may load the fields that it does not need.
  if (GetParam().find("-O3") == std::string::npos)
    EXPECT_THAT(patternsOf("fields"),
                ElementsAre("stride 64, uses 12, medium"));
}

} // namespace
} // namespace tma
