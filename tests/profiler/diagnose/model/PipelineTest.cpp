// Loops of known cost, as machine code, on a CPU that the tests name.
#include "profiler/diagnose/model/Pace.h"
#include "profiler/diagnose/model/Split.h"

#include "llvm/ADT/StringExtras.h"

#include <deque>
#include <gmock/gmock.h>

using namespace testing;

namespace tma::model {
namespace {

constexpr const char *Multiply = "480fafc0";   // imul rax, rax
constexpr const char *Divide = "f20f5ec1";     // divsd xmm0, xmm1
constexpr const char *ClearRax = "31c0";       // xor eax, eax
constexpr const char *Chase = "488b00";        // mov rax, [rax]
constexpr const char *LoadByRsi = "488b06";    // mov rax, [rsi]
constexpr const char *AdvanceRsi = "4883c640"; // add rsi, 64
constexpr const char *Fma = "c4e2fdb8c1";      // vfmadd231pd ymm0, ymm0, ymm1

class Loop : public Test {
protected:
  static constexpr unsigned Trips = 1000;

  /// The first instruction loads from \p From, if that is given. Returns the
  /// cycles of one trip.
  double run(std::initializer_list<const char *> Code,
             std::optional<Level> From = {}, bool Streams = false) {
    Spots.clear();
    Body = {};
    Acts = {};
    for (const char *Hex : Code)
      Spots.push_back(
          {.Op = Core.decode(llvm::arrayRefFromStringRef(llvm::fromHex(Hex))),
           .Owner = &Body});
    for (unsigned Trip = 0; Trip < Trips; ++Trip) {
      for (Spot &S : Spots)
        Acts.Executions.push_back(
            {.At = &S, .Touches = From && &S == &Spots.front()});
      if (!From)
        continue;
      Acts.Touches.push_back({.Line = Trip, .Streams = Streams, .From = *From});
      Acts.Uses.push_back({.Address = uint64_t{Trip} * 64, .Reads = true});
    }
    Retired = simulate(Acts, Limits, Core);
    return Retired.back() / Trips;
  }

  double shareOf(Bucket B, std::optional<LoopPace::Measurement> Pace = {}) {
    const TimeSplit Split = splitOf(Body, Pace, {});
    return timeIn(Split, B) / totalOf(Split);
  }

  Bucket mostBlamed() const {
    return std::ranges::max(Body.Blame, {}, [](auto &B) { return B.second; })
        .first.second;
  }

  /// The pace from samples, a millisecond apart, in which rsi has these values.
  std::optional<LoopPace::Measurement>
  paceOf(const std::function<uint64_t(uint64_t)> &Rsi) {
    constexpr unsigned RsiNumber = 4;
    LoopPace Pace;
    Pace.addIterations(Acts.Executions, Retired, [](auto &) { return true; });
    for (uint64_t Now = 0; Now < 500; ++Now) {
      RegisterValues Values{};
      Values[RsiNumber] = Rsi(Now);
      Pace.addSample(1, Now, Values);
    }
    return Pace.measure(Limits.CyclesPerSecond);
  }

  const OperationDecoder Core{"skylake"};
  const MachineLimits Limits;
  std::deque<Spot> Spots;
  Region Body;
  Script Acts;
  std::vector<float> Retired;
};

TEST_F(Loop, TakesAsLongAsItsChain) {
  EXPECT_NEAR(run({Multiply, Multiply, AdvanceRsi}), 6, 0.1);
  EXPECT_EQ(mostBlamed(), Bucket::DependencyChain);
  EXPECT_NEAR(shareOf(Bucket::Retiring), 3.0 / (6 * 4), 0.01);
}

TEST_F(Loop, TakesAsLongAsItsBusiestPortOnceTheChainIsBroken) {
  EXPECT_NEAR(run({ClearRax, Multiply}), 1, 0.1);
}

TEST_F(Loop, NamesTheDivider) {
  EXPECT_NEAR(run({Divide}), 14, 1);
  EXPECT_EQ(mostBlamed(), Bucket::Divider);
}

TEST_F(Loop, CountsFlopsByLane) {
  run({Fma, Divide, Multiply});
  EXPECT_EQ(Body.Done.Flops, (8 + 1) * Trips);
}

TEST_F(Loop, OverlapsOnlyTheMissesThatAreIndependent) {
  EXPECT_NEAR(run({Chase}, Level::Beyond), Limits.MemoryCycles, 5);
  EXPECT_GT(shareOf(Bucket::MemoryBound), 0.95);
  EXPECT_NEAR(run({LoadByRsi, AdvanceRsi}, Level::Beyond),
              Limits.MemoryCycles / Limits.OverlappingMisses, 2);
  EXPECT_EQ(mostBlamed(), Bucket::DramLatency);
}

TEST_F(Loop, StreamsAtTheBandwidth) {
  EXPECT_NEAR(run({LoadByRsi, AdvanceRsi}, Level::Beyond, true),
              64 * Limits.CyclesPerSecond / Limits.MemoryBytesPerSecond, 0.5);
  EXPECT_EQ(mostBlamed(), Bucket::DramBandwidth);
}

TEST_F(Loop, DoesNotBlameMemoryForWhatAChainHides) {
  run({LoadByRsi, AdvanceRsi, Divide, Divide}, Level::Beyond, true);
  EXPECT_LT(shareOf(Bucket::MemoryBound), 0.02);
}

TEST_F(Loop, LeavesUnexplainedWhatNoCauseCouldTake) {
  run({Multiply, AdvanceRsi});
  EXPECT_EQ(shareOf(Bucket::Unexplained, {{1.2, 1}}), 0);
  EXPECT_GT(shareOf(Bucket::Unexplained, {{10, 1}}), 0.8);
  run({LoadByRsi, AdvanceRsi}, Level::Third, true);
  EXPECT_GT(shareOf(Bucket::MemoryBound, {{5, 1}}), 0.9);
}

TEST_F(Loop, ReadsItsPaceFromItsCounter) {
  const double Simulated = run({Multiply, AdvanceRsi});
  const auto TripsEachSample = uint64_t(Limits.CyclesPerSecond / 1000 / 9);
  // It starts again now and then, and its pointer crosses 32 bits.
  const auto Pace = paceOf([&](uint64_t Now) {
    return 0xffff0000 + 64 * TripsEachSample * (Now % 37);
  });
  ASSERT_TRUE(Pace);
  EXPECT_NEAR(Pace->Slowness * Simulated, 9, 0.1);
}

TEST_F(Loop, HasNoPaceIfItStartsAgainBetweenSamples) {
  run({Multiply, AdvanceRsi});
  std::mt19937 Random(1);
  EXPECT_FALSE(paceOf([&](uint64_t) { return Random() % 1000 * 64; }));
}

} // namespace
} // namespace tma::model
