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
  EXPECT_GT(Loop.Iterations, 30 * Loop.Entries);
  EXPECT_EQ(functionOf(P.instructionAt({0, Loop.Latch})), "column");

  EXPECT_THAT(patternsOf("column_unrolled"), ElementsAre(Column));
  EXPECT_THAT(patternsOf("column_sometimes"), ElementsAre(Column));
  EXPECT_THAT(patternsOf("column_upwards"),
              ElementsAre("stride -16384, uses 4, large"));
  EXPECT_THAT(patternsOf("row"), ElementsAre(Row));
  EXPECT_THAT(patternsOf("two_arrays"), ElementsAre(Column));
  EXPECT_THAT(patternsOf("stencil"),
              ElementsAre("stride 16384, uses 12, large", Column));
  EXPECT_THAT(
      patternsOf("nested_vectors"),
      AllOf(Contains(Rows), Each(AnyOf(MatchesRegex("sequential.*"), Rows))));
  EXPECT_THAT(patternsOf("shuffled_rows"),
              ElementsAre("scattered, uses 4, large", Row));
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
