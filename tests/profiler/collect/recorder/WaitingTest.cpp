#include "profiler/profile/UserCode.h"
#include "tests/profiler/Recording.h"
#include "tests/profiler/collect/recorder/Refusing.h"

#include <sched.h>
#include <thread>

namespace tma {
namespace {

using Cause = KernelEntry::Cause;

/// Each wait takes 0.3 s.
constexpr double MostOfTheWait = 0.15;

class Waits : public Recording {
protected:
  void build(const std::string &Flags = "-O2") {
    shell("cp $TESTS/collect/recorder/Inputs/waiter.c "
          "$TESTS/collect/recorder/Inputs/spin.h .; "
          "gcc -g waiter.c -o app -pthread -lutil " +
          Flags);
  }

  const Waiting &watch(const std::string &Way) {
    EXPECT_EQ(run({"./app", Way}).Recorded.ExitStatus, 0) << Way;
    return P.Recorded.Waits;
  }

  /// The comment at the end of the line that a frame of the entry is at.
  std::string lineOf(const KernelEntry &Entry, size_t Depth = 0) const {
    const Instruction *Code = Depth < Entry.Stack.size()
                                  ? P.instructionAt(Entry.Stack[Depth])
                                  : nullptr;
    const Frame *F = Code ? userFrame(P, *Code) : nullptr;
    const std::string Source = read("waiter.c");
    llvm::SmallVector<llvm::StringRef> Lines;
    llvm::StringRef(Source).split(Lines, '\n');
    return F ? Lines[F->Line - 1].split("// ").second.str() : "nowhere";
  }

  /// The largest entry, as "what @ where".
  std::string top(const std::vector<KernelEntry> &Entries) const {
    return Entries.empty()
               ? "nothing"
               : describe(Entries.front()) + " @ " + lineOf(Entries.front());
  }

  void expectWait(const std::string &Way, const std::string &Expected) {
    const Waiting &W = watch(Way);
    ASSERT_EQ(top(W.Blocked), Expected);
    EXPECT_EQ(regimeOf(P.Recorded), Regime::Waiting) << Way;
    EXPECT_GT(W.Blocked.front().Seconds, MostOfTheWait) << Way;
    EXPECT_LE(W.BlockedSeconds, P.Recorded.WallSeconds + 0.1) << Way;
  }

  void expectNoWait() const {
    EXPECT_NE(regimeOf(P.Recorded), Regime::Waiting);
    EXPECT_LT(P.Recorded.Waits.BlockedSeconds, MostOfTheWait);
  }
};

/// Keeps this thread, and all that it starts, on one CPU.
void onOneCpu(const std::function<void()> &Body) {
  std::jthread([&] {
    cpu_set_t One = {};
    CPU_SET(sched_getcpu(), &One);
    ASSERT_EQ(sched_setaffinity(0, sizeof One, &One), 0);
    Body();
  }).join();
}

TEST_F(Waits, EachKindIsNamedWithItsLineAndLeftUndisturbed) {
  build();
  expectWait("nap", "a sleep @ nap");
  expectWait("pipe", "read on a pipe @ await");
  expectWait("socket", "read on a socket @ await");
  expectWait("terminal", "read on the terminal @ await");
  expectWait("events", "epoll_wait @ events");
  expectWait("tool", "a child process @ tool");
}

TEST_F(Waits, AreFoundBehindAShellAndWithoutPerfOrPtrace) {
  build();
  const auto Check = [&] {
    run({"sh", "-c", "./app nap | cat"});
    EXPECT_EQ(top(P.Recorded.Waits.Blocked), "a sleep @ nap");
  };
  Check();
  refusing({SYS_perf_event_open, SYS_ptrace}, Check);
}

TEST_F(Waits, StacksNeedNoValueOfTheFramePointer) {
  for (const char *Flags : {"-O0", "-O2 -fno-omit-frame-pointer"}) {
    build(Flags);
    const Waiting &W = watch("littered");
    ASSERT_FALSE(W.Blocked.empty());
    EXPECT_EQ(lineOf(W.Blocked.front(), 1), "littered") << Flags;
  }
}

TEST_F(Waits, JoinsIdleWorkersAndWatchdogsGetNoBlame) {
  build();
  expectWait("sleepy-pool", "a sleep @ nap");
}

TEST_F(Waits, OneBusyThreadOrChildIsEnough) {
  build();
  for (const char *Way : {"busy-pool", "busy-child", "ping-pong"}) {
    SCOPED_TRACE(Way);
    EXPECT_THAT(watch(Way).Contended, testing::IsEmpty());
    expectNoWait();
  }
}

TEST_F(Waits, ALockIsReportedThoughItsHolderRuns) {
  build();
  const Waiting &W = watch("contention");
  expectNoWait();
  ASSERT_EQ(top(W.Contended), "a lock @ contend");
  EXPECT_GT(W.Contended.front().Seconds, MostOfTheWait);
}

TEST_F(Waits, AShortageOfCpusIsNotWaiting) {
  build();
  onOneCpu([&] {
    const auto Hog = [](const std::stop_token &Stop) {
      while (!Stop.stop_requested())
        ;
    };
    const std::jthread First(Hog), Second(Hog);
    watch("busy-pool");
  });
  EXPECT_EQ(regimeOf(P.Recorded), Regime::Cpu);
  EXPECT_GT(P.Recorded.Waits.RunQueueSeconds, P.Recorded.UserSeconds / 2);
}

TEST_F(Waits, BriefSleepsAreNotOverratedOnASharedCpu) {
  build();
  onOneCpu([&] { watch("doze"); });
  expectNoWait();
}

TEST_F(Waits, KernelTimeGoesToItsCallAndLine) {
  build();
  const Waiting &W = watch("zeros");
  EXPECT_EQ(regimeOf(P.Recorded), Regime::Kernel);
  EXPECT_EQ(top(W.InKernel), "read on /dev/zero @ zeros");
}

TEST_F(Waits, MinorFaultsAreCountedAndTimedByLine) {
  build();
  const Waiting &W = watch("touch");
  ASSERT_EQ(top(W.Faults), "page faults @ touch");
  EXPECT_NEAR(W.Faults.front().Count, W.MinorFaults, W.MinorFaults * 0.4);
  EXPECT_TRUE(llvm::any_of(W.InKernel, [&](const KernelEntry &Entry) {
    return Entry.Why == Cause::MinorFault && lineOf(Entry) == "touch";
  }));
}

TEST_F(Waits, MajorFaultsAndDiskTrafficAreCounted) {
  build();
  const Waiting &W = watch("page-in");
  if (W.MajorFaults < 500)
    GTEST_SKIP() << Root << " is kept in memory";
  EXPECT_EQ(top(W.Faults), "page faults that read from disk @ page in");
  EXPECT_GE(W.BytesRead, 2U << 20);
  EXPECT_GE(W.BytesWritten, 4U << 20);
}

TEST(Regimes, FollowTheTotalsWhereNobodyWatched) {
  tma::Run R{.WallSeconds = 10, .UserSeconds = 1};
  EXPECT_EQ(regimeOf(R), Regime::Waiting);
  R.Waits.RunQueueSeconds = 8;
  EXPECT_EQ(regimeOf(R), Regime::Cpu);
  R.SystemSeconds = 1.5;
  EXPECT_EQ(regimeOf(R), Regime::Kernel);
}

TEST(Regimes, AreWhatAnIdleMachineWouldShow) {
  tma::Run R{.WallSeconds = 10, .UserSeconds = 1};
  R.Waits = {.RunQueueSeconds = 6, .BlockedSeconds = 3};
  EXPECT_EQ(regimeOf(R), Regime::Waiting);
  R.Waits = {.RunQueueSeconds = 8.5, .BlockedSeconds = 0.5};
  EXPECT_EQ(regimeOf(R), Regime::Cpu);
  // Many threads for a short while.
  R.UserSeconds = 64;
  R.Waits = {.BlockedSeconds = 9};
  EXPECT_EQ(regimeOf(R), Regime::Waiting);
}

} // namespace
} // namespace tma
