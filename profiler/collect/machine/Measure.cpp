// Three things make this harder than timing a few loops.
//
// - Nothing tells the core's clock rate, so it comes from a chain of additions,
//   timed in turns with all else that is counted in cycles.
// - A last cache may hold a gigabyte. Rather than outgrow it, we flush the
// lines
//   that are to come from memory.
// - Over a large set, page walks cost as much as misses. So the size of the
// last
//   cache is judged by how much slower the same loads are once flushed: the
//   walks are in both timings, and cancel.
#include "profiler/collect/machine/Measure.h"

#include "profiler/collect/machine/AllThreads.h"
#include "profiler/collect/machine/Arena.h"
#include "profiler/collect/machine/Kernels.h"
#include "profiler/collect/machine/Timing.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

#include <cmath>
#include <random>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

constexpr uint64_t KiB = 1024;
constexpr uint64_t MiB = KiB * KiB;
/// Every core has this much of L1, and of L2.
constexpr uint64_t WithinL1 = 16 * KiB;
constexpr uint64_t WithinL2 = 192 * KiB;
/// Four times the largest L2.
constexpr uint64_t BeyondL2 = 16 * MiB;
/// More than any TLB maps with small pages.
constexpr uint64_t BeyondTlb = 32 * MiB;
constexpr uint64_t LargestSet = 256 * MiB;
/// A set still fits a cache if no more than this of its loads miss.
constexpr double ToleratedMisses = 0.25;
/// With less of a CPU to ourselves, others were in the caches too.
constexpr double UndisturbedShare = 0.85;

/// Scattered lines of a set, each with the address of the next.
class Chain {
public:
  Chain(MutableArrayRef<char> Set, uint64_t MostLinks) {
    const uint64_t All = Set.size() / CacheLineBytes;
    const uint64_t Count = std::min(All, MostLinks);
    std::minstd_rand Random(All);
    for (uint64_t I = 0; I < Count; ++I)
      Lines.push_back(
          &Set[(I * All / Count + Random() % (All / Count)) * CacheLineBytes]);
    std::shuffle(Lines.begin(), Lines.end(), Random);
    for (uint64_t I = 0; I < Count; ++I)
      *static_cast<kernels::Link *>(const_cast<void *>(Lines[I])) =
          Lines[(I + 1) % Count];
  }

  void follow(uint64_t Steps) const { kernels::chase(Lines.front(), Steps); }

  std::vector<kernels::Link> Lines;
};

class Measurement {
public:
  explicit Measurement(uint64_t MemoryBytes) : MemoryBytes(MemoryBytes) {}

  MachineLimits run() {
    const auto Began = std::chrono::steady_clock::now();
    const double CpuBefore = cpuSeconds();
    timeCore();
    const bool Enough = measureMemory();
    timeCore();
    timeArithmetic();
    const std::chrono::duration<double> Wall =
        std::chrono::steady_clock::now() - Began;
    L.Rough = !Enough || Soon.hasPassed() ||
              cpuSeconds() - CpuBefore < UndisturbedShare * Wall.count();
    finishCore();
    measureAllThreads(L, MemoryBytes, Last);
    return L;
  }

private:
  static constexpr uint64_t CoreRounds = 500;
  static constexpr uint64_t BranchWords = 64;
  static constexpr uint64_t ChaseSteps = 2048;

  static double cpuSeconds() {
    timespec Time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Time);
    return static_cast<double>(Time.tv_sec) +
           static_cast<double>(Time.tv_nsec) * 1e-9;
  }

  /// Called between the other parts, since the core's other hardware thread may
  /// be busy for a long stretch.
  void timeCore() {
    std::vector<uint64_t> Coins(BranchWords);
    const std::vector<uint64_t> Pattern(BranchWords, 0x3333333333333333);
    Soon.repeat(150, [&] {
      Clock.time([] { kernels::dependentAdds(CoreRounds); });
      Issue.time([] { kernels::independentOperations(CoreRounds); });
      // A predictor would learn coins that came again.
      std::ranges::generate(Coins, std::ref(Random));
      Guessed.time([&] { kernels::branchOnBits(Coins); });
      kernels::branchOnBits(Pattern);
      Predicted.time([&] { kernels::branchOnBits(Pattern); });
    });
  }

  /// Last, since wide arithmetic may lower the clock for a while.
  void timeArithmetic() {
    Fastest Trial;
    double Flops = 0;
    Last.repeat(600, [&] {
      Trial.time([&] { Flops = kernels::arithmetic(CoreRounds); });
    });
    L.PeakFlops = Flops / Trial.seconds();
    L.VectorBits = kernels::vectorBits();
  }

  void finishCore() {
    L.CyclesPerSecond = CoreRounds * kernels::PerRound / Clock.seconds();
    L.Width = std::max(1.0, std::round(Clock.seconds() / Issue.seconds()));
    L.MispredictCycles = (Guessed.seconds() - Predicted.seconds()) /
                         (BranchWords * 64 * 0.5) * L.CyclesPerSecond;
    for (const auto &[Cycles, Seconds] : Latencies)
      *Cycles = Seconds * L.CyclesPerSecond;
  }

  /// Of a load from the first so many bytes of a set that was just read
  /// through.
  double latencyOf(MutableArrayRef<char> Set, unsigned Trials,
                   uint64_t Front = UINT64_MAX) const {
    const Chain Links(Set.take_front(Front), ChaseSteps);
    Fastest Trial;
    Soon.repeat(Trials, [&] {
      kernels::stream(Set, 2);
      Trial.time([&] { Links.follow(ChaseSteps); });
    });
    return Trial.seconds() / ChaseSteps;
  }

  /// How much slower a load from a set is when it has to come from memory.
  double gainFromCaching(MutableArrayRef<char> Set) const {
    const Chain Links(Set, ChaseSteps);
    Fastest Cached, Flushed;
    Soon.repeat(Set.size() > BeyondTlb ? 2 : 4, [&] {
      kernels::stream(Set, 2);
      // Flushing will load the TLB; so does this, through other lines.
      for (const kernels::Link Line : Links.Lines)
        kernels::gather(reinterpret_cast<kernels::Link>(
            reinterpret_cast<uintptr_t>(Line) ^ 2048));
      Cached.time([&] { Links.follow(ChaseSteps); });
      kernels::evict(Links.Lines);
      Flushed.time([&] { Links.follow(ChaseSteps); });
    });
    return (Flushed.seconds() - Cached.seconds()) / ChaseSteps;
  }

  double bandwidthOf(ArrayRef<char> Set) const {
    const uint64_t Passes = divideCeil(2 * MiB, Set.size());
    Fastest Trial;
    Soon.repeat(40, [&] { Trial.time([&] { kernels::stream(Set, Passes); }); });
    return static_cast<double>(Passes * Set.size()) / Trial.seconds();
  }

  /// Huge pages keep the TLB out of these, where there are any.
  void measureNearCaches(Arena &Near) {
    const auto SizeOf = [&](uint64_t Least, uint64_t Most, double Slowest) {
      return largestFitting(Least, Most, [&](uint64_t Bytes) {
        return latencyOf(Near.first(Bytes), 20) < Slowest;
      });
    };
    const double L1 = latencyOf(Near.first(WithinL1), 200);
    const double L2 = latencyOf(Near.first(WithinL2), 100, WithinL2 / 3 * 2);
    L.L1Bytes = SizeOf(WithinL1, WithinL2, std::lerp(L1, L2, ToleratedMisses));
    L.L2Bytes = SizeOf(WithinL2, Near.size() / 2, 2 * L2);
    // Small enough for any L3, and its end pushes its front out of L2.
    const MutableArrayRef<char> InL3 = Near.first(4 * L.L2Bytes);
    Latencies = {{&L.L1Cycles, L1},
                 {&L.L2Cycles, L2},
                 {&L.L3Cycles, latencyOf(InL3, 20, InL3.size() / 2)}};
    L.L1BytesPerSecond = bandwidthOf(Near.first(WithinL1));
    L.L2BytesPerSecond = bandwidthOf(Near.first(L.L2Bytes / 2));
    L.L3BytesPerSecond = bandwidthOf(InL3);
  }

  void measureMainMemory(MutableArrayRef<char> Set) {
    const Chain Links(Set, ChaseSteps);
    const ArrayRef<char> Read = Set.take_front(4 * MiB);
    Fastest Chased, Gathered, Streamed;
    Soon.repeat(16, [&] {
      // Each flush is followed by work that clears its pages from the TLB.
      const auto Afresh = [&](Fastest &Trial, auto Loads) {
        kernels::evict(Links.Lines);
        for (size_t Page = 0; Page < Set.size(); Page += 4 * KiB)
          kernels::gather(&Set[Page]);
        Trial.time(Loads);
      };
      Afresh(Chased, [&] { Links.follow(ChaseSteps); });
      Afresh(Gathered, [&] { kernels::gather(Links.Lines); });
      kernels::evict(Read);
      Streamed.time([&] { kernels::stream(Read); });
    });
    Latencies.emplace_back(&L.MemoryCycles, Chased.seconds() / ChaseSteps);
    L.OverlappingMisses = std::max(1.0, Chased.seconds() / Gathered.seconds());
    L.MemoryBytesPerSecond =
        static_cast<double>(Read.size()) / Streamed.seconds();
  }

  /// Returns whether there was memory enough.
  bool measureMemory() {
    if (Arena Near(std::min(BeyondL2, alignDown(MemoryBytes, 2 * MiB)),
                   Arena::Pages::Huge);
        Near.size() >= 4 * MiB)
      measureNearCaches(Near);
    else
      return false;
    timeCore();

    Arena Far(std::min(LargestSet, MemoryBytes), Arena::Pages::Small);
    if (Far.size() == 0)
      return false;
    measureMainMemory(Far.first(BeyondTlb));
    timeCore();

    const uint64_t Least = std::min(2 * L.L2Bytes, Far.size());
    const double FullGain = gainFromCaching(Far.first(Least));
    bool Outgrown = false;
    const uint64_t Fitted =
        largestFitting(Least, Far.size(), [&](uint64_t Bytes) {
          if (Soon.hasPassed())
            return false;
          Outgrown = gainFromCaching(Far.first(Bytes)) <
                     FullGain * (1 - ToleratedMisses);
          return !Outgrown;
        });
    // A search that was cut short says only that the cache is no smaller.
    L.L3Bytes = Outgrown ? Fitted : std::max(Fitted, L.L3Bytes);
    return Far.size() >= (Outgrown ? BeyondTlb : LargestSet);
  }

  const uint64_t MemoryBytes;
  const Deadline Soon{1200ms};
  const Deadline Last{1500ms};
  std::mt19937_64 Random{MemoryBytes};
  Fastest Clock, Issue, Guessed, Predicted;
  /// In seconds, until the clock is known.
  std::vector<std::pair<double *, double>> Latencies;
  MachineLimits L;
};

} // namespace

MachineLimits measureLimits(uint64_t MemoryBytes) {
  return Measurement(MemoryBytes).run();
}

uint64_t largestFitting(uint64_t Least, uint64_t Most,
                        function_ref<bool(uint64_t)> Fits) {
  const auto After = [](uint64_t Bytes) {
    return Bytes + bit_floor(Bytes) / 4;
  };
  uint64_t Largest = Least;
  for (uint64_t Bytes = After(Least);
       Bytes <= std::min(Most, After(After(Largest))); Bytes = After(Bytes))
    if (Fits(Bytes))
      Largest = Bytes;
  return Largest;
}

MachineLimits bestOf(const MachineLimits &A, const MachineLimits &B) {
  using Limits = MachineLimits;
  MachineLimits Best = B;
  for (const auto More :
       {&Limits::CyclesPerSecond, &Limits::Width, &Limits::PeakFlops,
        &Limits::OverlappingMisses, &Limits::L1BytesPerSecond,
        &Limits::L2BytesPerSecond, &Limits::L3BytesPerSecond,
        &Limits::MemoryBytesPerSecond, &Limits::AllThreadsBytesPerSecond})
    Best.*More = std::max(A.*More, B.*More);
  for (const auto Size : {&Limits::L1Bytes, &Limits::L2Bytes, &Limits::L3Bytes})
    Best.*Size = std::max(A.*Size, B.*Size);
  // As times: against a clock that was read too slow, all seems to be quick.
  for (const auto Cycles :
       {&Limits::MispredictCycles, &Limits::L1Cycles, &Limits::L2Cycles,
        &Limits::L3Cycles, &Limits::MemoryCycles})
    Best.*Cycles =
        Best.CyclesPerSecond *
        std::min(A.*Cycles / A.CyclesPerSecond, B.*Cycles / B.CyclesPerSecond);
  Best.Threads = std::max(A.Threads, B.Threads);
  Best.Rough = A.Rough && B.Rough;
  return Best;
}

} // namespace tma
