#include "profiler/collect/Permissions.h"
#include "tests/profiler/Recording.h"
#include "tests/profiler/collect/recorder/Refusing.h"

#include <csignal>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

namespace tma {
namespace {

/// Each piece of work takes 100 ms of CPU time.
constexpr uint64_t MostOfIt = 50;

class Sampling : public Recording {
protected:
  void build(const std::string &Flags = "",
             const std::string &Compiler = "gcc") {
    shell(Compiler +
          " -O2 -g $TESTS/collect/recorder/Inputs/subject.c -o app " + Flags);
  }
  void buildPlugin(const std::string &Name) {
    shell("gcc -O2 -g -shared -fPIC $TESTS/collect/recorder/Inputs/plugin.c "
          "-Wl,--build-id=none -DNAME=" +
          Name + " -o " + Name + ".so");
  }
};

TEST_F(Sampling, StacksNeedNoFramePointersWhateverTheLayout) {
  for (const auto &[Compiler, Flags] :
       {std::pair{"gcc", "-fuse-ld=bfd"},
        {"gcc", "-fuse-ld=gold -no-pie"},
        {"gcc", "-fuse-ld=mold"},
        {"gcc", "-static 2>/dev/null"},
        {"gcc", "-static-pie 2>/dev/null"},
        {"clang-22", "-fuse-ld=lld"},
        {"clang-22", "-fuse-ld=lld -no-pie -Wl,--no-rosegment"},
        {"gcc", "-fno-asynchronous-unwind-tables -fno-omit-frame-pointer"}}) {
    build(Flags, Compiler);
    run({"./app", "sort"});
    EXPECT_GT(samplesIn({"work", "realigned", "compare", "main"}), MostOfIt)
        << Flags;
  }
}

TEST_F(Sampling, StacksCrossSignalFramesAndTheVdso) {
  build();
  run({"./app", "handle", "time"});
  EXPECT_GT(samplesIn({"work", "handler", "main"}), MostOfIt);
  EXPECT_GT(samplesIn({"clock_gettime", "tell_time", "main"}), 0U);
  EXPECT_THAT(P.Modules,
              testing::Contains(testing::Field(&Module::Path, "[vdso]")));
}

TEST_F(Sampling, SharesHoldWhileTheTimerSlowsDown) {
  build();
  run({"./app", "phases"});
  EXPECT_NEAR(samplesIn({"early"}), 300, 75);
  EXPECT_NEAR(samplesIn({"late"}), 600, 150);
  EXPECT_LT(P.Recorded.TimerInterrupts, P.totalSamples() * 3 / 4);
  EXPECT_NEAR(P.Recorded.UserSeconds + P.Recorded.SystemSeconds, 0.9, 0.1);
  uint64_t OnTop = 0;
  for (const Module &M : P.Modules)
    for (const auto &[Address, Code] : M.Instructions)
      OnTop += Code.Samples;
  EXPECT_EQ(OnTop, P.totalSamples());
}

TEST_F(Sampling, HoweverTheProgramEndsThereIsAProfile) {
  build();
  for (const int Signal : {SIGSEGV, SIGKILL}) {
    run({"sh", "-c",
         "ulimit -c 0; exec ./app work raise " + std::to_string(Signal)});
    EXPECT_EQ(P.Recorded.ExitStatus, 128 + Signal);
    EXPECT_GT(samplesIn({"work"}), MostOfIt);
  }
  EXPECT_EQ(run({"./app", "work", "quit"}).Recorded.ExitStatus, 3);
  EXPECT_GT(samplesIn({"work"}), MostOfIt);
}

TEST_F(Sampling, GeneratedCodeCountsWithoutAModule) {
  build();
  run({"./app", "jit"});
  uint64_t Generated = 0;
  for (const StackNode &Node : P.Stacks)
    Generated += Node.Code.Module == NoIndex ? Node.Samples : 0;
  EXPECT_GT(Generated, MostOfIt);
}

TEST_F(Sampling, LibrariesMayShareAnAddressAndEvenAPath) {
  build();
  buildPlugin("first");
  buildPlugin("second");
  run({"./app", "load", "./first.so", "rename", "second.so", "first.so", "load",
       "./first.so"});
  EXPECT_GT(samplesIn({"first", "main"}), MostOfIt);
  EXPECT_GT(samplesIn({"second", "main"}), MostOfIt);
}

TEST_F(Sampling, AReplacedExecutableIsStillTheOneDescribed) {
  build("-Wl,--build-id=0x1234abcd");
  shell("cp /bin/true other");
  run({"./app", "rename", "other", "app", "work"});
  EXPECT_EQ(P.Modules.at(0).Path, path("app"));
  EXPECT_EQ(P.Modules.at(0).BuildId, "1234abcd");
  EXPECT_GT(samplesIn({"work", "main"}), MostOfIt);
}

TEST_F(Sampling, FollowsThreadsAndChildrenWithOrWithoutPerf) {
  build();
  const auto Check = [&] {
    run({"sh", "-c", "./app threads fork; exec ./app sort"});
    EXPECT_GT(samplesIn({"work", "thread"}), 3 * MostOfIt);
    EXPECT_GT(samplesIn({"work", "forked", "main"}), MostOfIt);
    EXPECT_GT(samplesIn({"work", "compare", "main"}), MostOfIt);
    EXPECT_LT(P.totalSamples(), 600U);
  };
  Check();
  EXPECT_THAT(P.Recorded.Limitations, testing::IsEmpty());
  Options.Source = EvidenceSource::Timer;
  refusing({SYS_perf_event_open}, Check);
  EXPECT_THAT(P.Recorded.Limitations,
              ElementsAre(HasSubstr("--cap-add PERFMON")));
  EXPECT_EQ(P.Recorded.Bursts, 0U);
}

TEST_F(Sampling, WithNeitherCallThereIsOneLimitation) {
  build();
  EXPECT_FALSE(probePerfEvents());
  EXPECT_FALSE(probePtrace());
  refusing({SYS_perf_event_open, SYS_ptrace}, [&] {
    EXPECT_TRUE(probePerfEvents());
    EXPECT_TRUE(probePtrace());
    run({"./app", "work", "quit"});
  });
  EXPECT_EQ(P.Recorded.ExitStatus, 3);
  EXPECT_THAT(
      P.Recorded.Limitations,
      ElementsAre(AllOf(HasSubstr("PERFMON"), HasSubstr("SYS_PTRACE"))));
}

TEST_F(Sampling, NeedsNoLockedMemoryOfItsOwn) {
  build();
  rlimit Old = {};
  getrlimit(RLIMIT_MEMLOCK, &Old);
  const rlimit None = {0, Old.rlim_max};
  setrlimit(RLIMIT_MEMLOCK, &None);
  refusing({}, [&] {
    __user_cap_header_struct Thread = {_LINUX_CAPABILITY_VERSION_3, 0};
    __user_cap_data_struct Capabilities[2] = {};
    syscall(SYS_capget, &Thread, Capabilities);
    Capabilities[0].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
    ASSERT_EQ(syscall(SYS_capset, &Thread, Capabilities), 0);
    run({"./app", "work"});
  });
  setrlimit(RLIMIT_MEMLOCK, &Old);
  EXPECT_GT(samplesIn({"work", "main"}), MostOfIt);
}

TEST_F(Sampling, SamplesThatOverflowTheBufferAreCounted) {
  build();
  // In a process of its own, which the program stops for a while.
  const pid_t Recorder = fork();
  if (Recorder == 0) {
    write("script", "kill -STOP $PPID; ./app work work work\n"
                    "kill -CONT $PPID; ./app work work\n");
    run({"taskset", "-c", std::to_string(sched_getcpu()), "sh", "script"});
    _exit(P.Recorded.LostSamples > MostOfIt && samplesIn({"work"}) > MostOfIt &&
                  testing::Value(P.Recorded.Limitations,
                                 testing::Contains(HasSubstr("lost")))
              ? 0
              : 1);
  }
  int Status = -1;
  waitpid(Recorder, &Status, 0);
  EXPECT_EQ(Status, 0);
}

} // namespace
} // namespace tma
