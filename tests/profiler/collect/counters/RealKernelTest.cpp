// The real system call: with software events anywhere, and with the PMU where
// there is one.
#include "profiler/collect/counters/CountedTopDown.h"
#include "profiler/collect/counters/live/Groups.h"
#include "tests/profiler/collect/counters/Session.h"

#include <sys/mman.h>
#include <thread>

using namespace llvm;
using namespace testing;

namespace tma::pmu {
namespace {

class RealKernel : public Test {
protected:
  void SetUp() override {
    if (const std::optional<Refusal> Why = probePerfEvents())
      GTEST_SKIP() << "perf_event_open is refused, as " << Why->Cause;
  }

  /// Runs some work, in steps, on a thread that starts after the counters.
  Profile measure(const CounterOptions &Options, unsigned Steps,
                  function_ref<void()> Step) {
    EXPECT_EQ(S.prepare(Options), "");
    S.Live->attach(gettid(), /*FromExec=*/false);
    std::thread([&] {
      S.Live->noteRunning(gettid(), 100);
      for (unsigned I = 0; I < Steps; ++I) {
        Step();
        S.Live->collect(linuxKernel().now().count());
      }
    }).join();
    return S.finish(/*UserSeconds=*/1e3);
  }

  Session S{linuxKernel()};
};

[[gnu::noinline]] void touchPages(size_t Count) {
  const size_t Page = getpagesize();
  void *Memory = mmap(nullptr, Count * Page, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t I = 0; I < Count; ++I)
    static_cast<volatile char *>(Memory)[I * Page] = 1;
  munmap(Memory, Count * Page);
}

TEST_F(RealKernel, CountsAndSamplesNamedSoftwareEvents) {
  const Profile P = measure({CounterUse::None, {"page-faults", "task-clock"}},
                            200, [] { touchPages(100); });
  EXPECT_THAT(P.Counted.Requested.at("page-faults"),
              AllOf(Ge(20'000), Lt(30'000)));
  EXPECT_GT(P.Counted.Requested.at("task-clock"), 1e6);
  EXPECT_THAT(P.Recorded.Limitations, IsEmpty());

  const auto Faults = find_if(
      P.Events, [](const SampledEvent &E) { return E.Name == "page-faults"; });
  ASSERT_NE(Faults, P.Events.end());
  ASSERT_THAT(Faults->CountAt, Not(IsEmpty()));
  const CodeAddress Most = max_element(Faults->CountAt, less_second())->first;
  const CodeAddress Start = S.codeAt(reinterpret_cast<uint64_t>(&touchPages));
  EXPECT_EQ(Most.Module, Start.Module);
  EXPECT_LT(Most.Address - Start.Address, 512U);
}

TEST_F(RealKernel, ReadsAGroupAndNoticesTheEndOfItsThread) {
  const auto Software = [](uint64_t Config) {
    return perf::Event{"", userEvent({PERF_TYPE_SOFTWARE, Config})};
  };
  std::optional<ErrorOr<OpenGroup>> Open;
  std::thread([&] {
    Open = OpenGroup::open(linuxKernel(),
                           {Software(PERF_COUNT_SW_TASK_CLOCK),
                            Software(PERF_COUNT_SW_PAGE_FAULTS)},
                           0);
    ASSERT_TRUE(*Open);
    Counter &Leader = (*Open)->leader();
    ASSERT_FALSE(Leader.map(16 << 10));
    touchPages(50);
    Leader.setEnabled(true);
    touchPages(100);
    Leader.setEnabled(false);
    EXPECT_FALSE(Leader.threadHasEnded());
  }).join();
  // A thread is joined a little before it has ended.
  while (!(*Open)->leader().threadHasEnded())
    std::this_thread::yield();
  const Totals Counted = (*Open)->read();
  EXPECT_NEAR(Counted.Values.at(1), 100, 10);
  EXPECT_GT(Counted.RunningSeconds, 0);
}

TEST_F(RealKernel, NeverReportsContextSwitchesAsZero) {
  const CounterOptions Options{CounterUse::None, {"context-switches"}};
  if (const std::string Refused = S.prepare(Options); !Refused.empty())
    EXPECT_THAT(Refused, HasSubstr("perf_event_paranoid=1"));
  else
    EXPECT_GE(measure(Options, 20, [] { usleep(200); })
                  .Counted.Requested.at("context-switches"),
              10);
}

TEST(LinuxKernel, NamesTheCpuAsProcDoes) {
  const std::string Info = linuxKernel().readFile("/proc/cpuinfo");
  const auto Field = [&](StringRef Name) {
    return StringRef(Info).split(Name).second.split('\n').first.trim("\t :");
  };
  EXPECT_EQ(linuxKernel().cpuId(),
            join_items(",", Field("vendor_id"), Field("cpu family"),
                       Field("model"), Field("stepping")));
}

TEST(LinuxKernel, ExercisesOnTheCpusThatAreListed) {
  const int Own = sched_getcpu();
  int Used = -1;
  EXPECT_TRUE(linuxKernel().runOn(formatv("{0}-{0},1023", Own).str(), [&] {
    linuxKernel().exercise();
    Used = sched_getcpu();
  }));
  EXPECT_EQ(Used, Own);
  EXPECT_FALSE(linuxKernel().runOn("1023", [] { FAIL(); }));
}

class RealPmu : public RealKernel {
protected:
  void SetUp() override {
    Support = probeCounters();
    if (Support.Refused)
      GTEST_SKIP() << "no hardware counters, as " << Support.Refused->Cause;
  }

  CounterSupport Support;
};

TEST_F(RealPmu, CountsTheInstructionsOfAKnownWorkload) {
  constexpr unsigned Steps = 2000;
  const Profile P = measure({CounterUse::Full, {"instructions"}}, Steps,
                            [] { linuxKernel().exercise(); });
  EXPECT_THAT(P.Counted.Requested.at("instructions") / Steps /
                  Kernel::ExerciseInstructions,
              AllOf(Gt(0.8), Lt(2)));
  EXPECT_THAT(P.Counted.Cores, Not(IsEmpty()));
}

TEST_F(RealPmu, FindsAPointerChaseBoundByMemory) {
  if (Support.Cores[0].Levels < 2)
    GTEST_SKIP() << "this CPU does not count the second level";
  std::vector<uint32_t> Next(size_t{32} << 20);
  for (size_t I = 0; I < Next.size(); ++I)
    Next[I] = (I * 1664525 + 1013904223) % Next.size();
  volatile uint32_t At = 0;
  const Profile P = measure({CounterUse::Full}, 100, [&] {
    for (unsigned I = 0; I < 50'000; ++I)
      At = Next[At];
  });
  const TopDown Tree = countedTopDown(P.Counted);
  EXPECT_GT(Tree.at(Bucket::MemoryBound).Share,
            Tree.at(Bucket::Retiring).Share);
}

} // namespace
} // namespace tma::pmu
