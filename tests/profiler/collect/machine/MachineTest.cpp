#include "profiler/collect/machine/Arena.h"
#include "profiler/collect/machine/Measure.h"
#include "profiler/collect/machine/MeasuredHost.h"
#include "tests/profiler/Scratch.h"

#include <gtest/gtest.h>

#include <regex>

namespace tma {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t KiB = 1024;
constexpr uint64_t MiB = KiB * KiB;

// Only what holds of every x86-64 core, however loaded.
TEST(Measure, FindsAHierarchy) {
  const MachineLimits L = measureLimits(256 * MiB);
  EXPECT_NEAR(L.CyclesPerSecond, 4e9, 3.5e9);
  EXPECT_NEAR(L.Width, 5.5, 4.5);
  EXPECT_NEAR(L.MispredictCycles, 25, 20);
  EXPECT_NEAR(L.L1Cycles, 5, 3);
  EXPECT_LT(L.L1Cycles, L.L2Cycles);
  EXPECT_LT(L.L2Cycles, L.MemoryCycles);
  EXPECT_LT(L.L1Bytes, L.L2Bytes);
  EXPECT_LT(L.L2Bytes, L.L3Bytes);
  EXPECT_GT(L.L1BytesPerSecond, L.MemoryBytesPerSecond);
  EXPECT_GE(L.AllThreadsBytesPerSecond, L.MemoryBytesPerSecond);
  EXPECT_GT(L.PeakFlops, L.CyclesPerSecond);
}

TEST(Measure, LittleMemoryMakesItRough) {
  for (const uint64_t Bytes : {uint64_t{0}, 5 * MiB, 9 * MiB}) {
    const MachineLimits L = measureLimits(Bytes);
    EXPECT_TRUE(L.Rough);
    EXPECT_NEAR(L.L1Cycles, 5, 3);
    EXPECT_GT(L.MemoryCycles, L.L2Cycles);
  }
}

TEST(Measure, FindsTheSizesOfRealCaches) {
  for (const uint64_t Size : {32 * KiB, 48 * KiB, 1280 * KiB, 96 * MiB})
    EXPECT_EQ(largestFitting(16 * KiB, 256 * MiB,
                             [&](uint64_t Bytes) { return Bytes <= Size; }),
              Size);
}

TEST(Measure, OneDisturbedSizeDoesNotEndTheSearch) {
  EXPECT_EQ(largestFitting(16 * KiB, MiB,
                           [](uint64_t Bytes) {
                             return Bytes <= 48 * KiB && Bytes != 28 * KiB;
                           }),
            48 * KiB);
}

TEST(Measure, ASlowClockDoesNotMakeLatenciesLookShort) {
  const MachineLimits Best = bestOf({.CyclesPerSecond = 2e9, .L1Cycles = 3},
                                    {.CyclesPerSecond = 4e9, .L1Cycles = 5});
  EXPECT_DOUBLE_EQ(Best.CyclesPerSecond, 4e9);
  EXPECT_DOUBLE_EQ(Best.L1Cycles, 5);
}

class Cache : public Scratch {
protected:
  /// The bandwidth that comes back if measuring would give \p Fresh.
  double ask(std::chrono::seconds Later, double Fresh, bool Rough,
             Measuring When = Measuring::IfDue) {
    const auto Measure = [&] {
      ++Measurements;
      return MachineLimits{.MemoryBytesPerSecond = Fresh, .Rough = Rough};
    };
    Now += Later;
    const auto Limits = cachedLimits(path("a/b"), When, Now, Measure);
    return Limits ? Limits->MemoryBytesPerSecond : 0;
  }

  llvm::sys::TimePoint<> Now = llvm::sys::toTimePoint(1'800'000'000);
  unsigned Measurements = 0;
};

using SpareMemory = Scratch;

TEST_F(SpareMemory, IsTheLeastOfAllLimits) {
  write("proc/meminfo", "MemTotal: 900000 kB\nMemAvailable:   500000 kB\n");
  const auto Mount = [&](const char *Folder, const char *Kind) {
    return "1 1 0:1 / " +
           std::regex_replace(path(Folder), std::regex(" "), "\\040") +
           " rw - " + Kind + "\n";
  };
  write("proc/self/mountinfo", Mount("v1", "cgroup cgroup rw,memory") +
                                   Mount("v2", "cgroup2 cgroup2 rw"));
  write("proc/self/cgroup", "4:memory:/old\n0::/pod/box\n");
  write("v2/pod/box/memory.max", "max\n");
  EXPECT_EQ(spareMemory(path("proc")), 500000 * KiB);
  write("v2/pod/memory.max", "9000\n");
  write("v2/pod/memory.stat", "anon 2000\nfile 7000\n");
  EXPECT_EQ(spareMemory(path("proc")), 7000U);
  write("v1/memory.limit_in_bytes", "3000\n");
  EXPECT_EQ(spareMemory(path("proc")), 3000U);
}

TEST_F(Cache, AGoodMeasurementLasts) {
  EXPECT_EQ(ask(0s, 20, false, Measuring::Never), 0);
  EXPECT_EQ(ask(0s, 20, false), 20);
  EXPECT_EQ(ask(2h, 30, false), 20);
  EXPECT_EQ(ask(0s, 30, false, Measuring::UnlessGood), 20);
  EXPECT_EQ(ask(0s, 10, true, Measuring::Afresh), 10);
}

// A neighbour on the host's other hardware thread leaves no trace in a VM.
TEST_F(Cache, OneThatSeemedGoodIsCheckedOnce) {
  ask(0s, 17, false);
  EXPECT_EQ(ask(25h, 20, false), 20);
  EXPECT_EQ(ask(100h, 30, false), 20);
}

TEST_F(Cache, AnOldOneGivesWayOnlyToAGoodOne) {
  ask(0s, 20, false);
  EXPECT_EQ(ask(1000h, 5, true), 20);
  EXPECT_EQ(ask(1000h, 15, false), 15);
}

TEST_F(Cache, ARoughOneIsImproved) {
  EXPECT_EQ(ask(0s, 5, true), 5);
  EXPECT_EQ(ask(1s, 20, false), 5);
  EXPECT_EQ(ask(0s, 9, true, Measuring::UnlessGood), 9);
  EXPECT_EQ(ask(1h, 20, false), 20);
}

TEST_F(Cache, AMachineThatIsAlwaysBusyIsSeldomMeasured) {
  for (unsigned Minute = 0; Minute < 24 * 60; ++Minute)
    ask(1min, 5, true);
  EXPECT_EQ(Measurements, 6U);
}

TEST_F(Cache, ADamagedFileIsMeasuredAgain) {
  ask(0s, 20, false);
  std::filesystem::resize_file(path("a/b"), 60);
  EXPECT_EQ(ask(0s, 30, false), 30);
}

TEST_F(Cache, NeedNotBeWritable) {
  write("a", "not a folder");
  EXPECT_EQ(ask(0s, 20, false), 20);
}

} // namespace
} // namespace tma
