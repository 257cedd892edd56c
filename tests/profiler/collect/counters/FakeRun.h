// A program that runs on a synthetic PMU.
#pragma once

#include "profiler/collect/counters/CountedTopDown.h"
#include "profiler/collect/counters/table/Tree.h"
#include "tests/profiler/collect/counters/FakeKernel.h"
#include "tests/profiler/collect/counters/Session.h"

namespace tma::pmu {

constexpr const char *Skylake = "GenuineIntel-6-55-4";
constexpr const char *IceLake = "GenuineIntel-6-6A-6";
constexpr const char *Sapphire = "GenuineIntel-6-8F-8";
constexpr const char *Alder = "GenuineIntel-6-97-2";
constexpr const char *Zen3 = "AuthenticAMD-25-01-1";
constexpr const char *Zen4 = "AuthenticAMD-25-11-1";

/// Two places in real code, for samples to fall on.
[[gnu::noinline]] inline int here(int X) { return X * 3; }
[[gnu::noinline]] inline int there(int X) { return X * 5; }
inline const auto Here = reinterpret_cast<uint64_t>(&here);
inline const auto There = reinterpret_cast<uint64_t>(&there);

inline Phase phase(llvm::StringRef CpuId, const Numbers &PerCycle,
                   uint64_t Ip = Here, llvm::StringRef Pmu = "") {
  Phase P{.Ip = Ip};
  if (Pmu == "cpu_atom")
    P.Core = FakeKernel::AtomType;
  for (const auto &[Name, Rate] : PerCycle) {
    const Encoding Code = findCpu(CpuId, Pmu).find(Name)->Code;
    P.Rates[{Code.Config, Code.Config1}] = Rate;
  }
  return P;
}

/// A Golden Cove that loses so much to memory, and retires the rest.
inline Phase goldenCove(double Memory, uint64_t Ip = Here) {
  return phase(Sapphire,
               {{"slots", 6},
                {"TOPDOWN.SLOTS_P", 6},
                {"topdown_retiring", 6 - 6 * Memory},
                {"UOPS_RETIRED.SLOTS", 6 - 6 * Memory},
                {"topdown_be_bound", 6 * Memory},
                {"TOPDOWN.BACKEND_BOUND_SLOTS", 6 * Memory},
                {"topdown_mem_bound", 6 * Memory},
                {"TOPDOWN.MEMORY_BOUND_SLOTS", 6 * Memory},
                {"load_stalls", Memory},
                {"l1_miss_stalls", Memory},
                {"l2_miss_stalls", Memory},
                {"l3_miss_stalls", Memory},
                {"MEM_LOAD_RETIRED.L3_MISS", Memory / 100},
                {"MEM_TRANS_RETIRED.LOAD_LATENCY_GT_64", Memory / 1000},
                {"branch_misses", 0.001},
                {"BR_INST_RETIRED.NEAR_TAKEN", 0.1},
                {"instructions", 2}},
               Ip);
}

class FakeRun : public Session {
public:
  explicit FakeRun(FakeKernel &K, const CounterOptions &Options = {})
      : Session(K), K(K) {
    EXPECT_EQ(prepare(Options), "");
    Live->attach(FakeKernel::Program, /*FromExec=*/true);
    K.exec();
  }

  FakeRun &run(unsigned Milliseconds, const Phase &P,
               pid_t Thread = FakeKernel::Program) {
    for (unsigned I = 0; I < Milliseconds; ++I) {
      K.tick(Thread, P);
      Live->noteRunning(Thread, 1);
      if (++Ticks % 20 == 0)
        Live->collect(K.now().count());
    }
    return *this;
  }

  Profile end() { return finish(Ticks / 1000.0); }

private:
  FakeKernel &K;
  unsigned Ticks = 0;
};

inline testing::Matcher<TopDown> has(Bucket B, double Share,
                                     double Error = 0.005) {
  using namespace testing;
  return Contains(Pair(B, Field(&Figure::Share, DoubleNear(Share, Error))));
}

} // namespace tma::pmu
