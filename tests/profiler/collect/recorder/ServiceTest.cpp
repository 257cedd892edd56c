// Recording a process that is already running, and leaving it as it was.
#include "profiler/collect/process/ProcFs.h"
#include "tests/profiler/Recording.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <thread>

using namespace std::chrono_literals;
using testing::Contains;
using testing::HasSubstr;

namespace tma {
namespace {

bool eventually(const std::function<bool()> &Holds) {
  const auto Deadline = std::chrono::steady_clock::now() + 60s;
  while (!Holds() && std::chrono::steady_clock::now() < Deadline)
    std::this_thread::sleep_for(2ms);
  return Holds();
}

class Services : public Recording {
protected:
  ~Services() override {
    if (Options.Pid > 0 && waitpid(Options.Pid, nullptr, WNOHANG) == 0) {
      kill(Options.Pid, SIGKILL);
      waitpid(Options.Pid, nullptr, 0);
    }
  }

  void startService(const std::string &Arguments = "") {
    shell("rm -f out nap; test -f service || "
          "gcc -O2 -g -pthread $TESTS/collect/recorder/Inputs/service.c -o "
          "service");
    const std::string Script = "exec ./service " + Arguments + " >out 2>&1";
    Options.Pid = fork();
    if (Options.Pid == 0 && chdir(Root.c_str()) == 0)
      execl("/bin/sh", "sh", "-c", Script.c_str(), nullptr);
    ASSERT_TRUE(eventually([&] { return read("out") == "ready\n"; }));
  }

  void expectCleanEnd() {
    int Status = -1;
    waitpid(Options.Pid, &Status, 0);
    EXPECT_EQ(Status, 0);
    EXPECT_EQ(read("out"), "ready\ndone\n");
  }

  bool hasOurMemory() const {
    return llvm::any_of(readMappings(Options.Pid), [](const Mapping &M) {
      return M.Path.starts_with("/SYSV");
    });
  }

  /// Does something once bursts have begun, and then presses Ctrl-C.
  void recordUntil(const std::function<void()> &Meanwhile) {
    const std::jthread User([&] {
      EXPECT_TRUE(eventually([&] { return hasOurMemory(); }));
      Meanwhile();
      kill(getpid(), SIGINT);
    });
    P = orThrow(record(Options));
  }

  void recordUntilAsleep() {
    recordUntil([&] {
      write("nap", "");
      eventually(
          [&] { return stateOf({Options.Pid, Options.Pid}).Letter == 'S'; });
    });
  }

  std::string failureOf(pid_t Process) const {
    return toString(record({.Pid = Process}).takeError());
  }
};

TEST_F(Services, SeesAllOfAServiceAndLeavesItAsItWas) {
  startService();
  // It is no longer there to be read by its name.
  shell("rm service");
  const auto SawAll = [&] {
    return P.Recorded.Bursts > 0 && samplesIn({"old_thread"}) > 0 &&
           samplesIn({"new_thread"}) > 0 && samplesIn({"in_child"}) > 0;
  };
  for (Options.Duration = 150ms; !SawAll() && Options.Duration < 30s;
       Options.Duration *= 2) {
    P = orThrow(record(Options));
    const auto &R = P.Recorded;
    EXPECT_FALSE(hasOurMemory());
    EXPECT_GE(R.WallSeconds, Options.Duration.count());
    EXPECT_LE(R.UserSeconds, 3 * R.WallSeconds + 0.1);
  }
  EXPECT_TRUE(SawAll());
  EXPECT_EQ(P.Recorded.AttachedTo, uint32_t(Options.Pid));
  EXPECT_THAT(P.Recorded.Command, testing::ElementsAre("./service"));
  EXPECT_EQ(P.Recorded.Directory, Root);
  EXPECT_EQ(P.Modules.at(0).Path, path("service"));
  write("stop", "");
  expectCleanEnd();
}

TEST_F(Services, EndsWithTheServiceAndLeavesItsStatus) {
  startService();
  const std::jthread User([&] {
    eventually([&] { return hasOurMemory(); });
    write("stop", "");
  });
  EXPECT_EQ(orThrow(record(Options)).Modules.at(0).Path, path("service"));
  expectCleanEnd();
}

TEST_F(Services, CleansAServiceThatHasFallenAsleep) {
  for (const char *Call : {"sleep", "poll", "epoll", "recv"}) {
    SCOPED_TRACE(Call);
    startService(std::string("naps ") + Call);
    recordUntilAsleep();
    EXPECT_TRUE(eventually([&] { return !hasOurMemory(); }));
    eventually(
        [&] { return stateOf({Options.Pid, Options.Pid}).Letter == 'S'; });
    kill(Options.Pid, SIGUSR1);
    expectCleanEnd();
  }
}

TEST_F(Services, WouldRatherLeaveItsMemoryThanProlongATimeout) {
  startService("naps epoll-with-timeout");
  recordUntilAsleep();
  EXPECT_THAT(P.Recorded.Limitations, Contains(HasSubstr("tma-janitor")));
  EXPECT_TRUE(hasOurMemory());
  kill(Options.Pid, SIGUSR1);
  expectCleanEnd();
}

TEST_F(Services, CleansUpEvenIfKilled) {
  startService("naps sleep");
  const pid_t Profiler = fork();
  if (Profiler == 0)
    _exit(!record(Options));
  ASSERT_TRUE(eventually([&] { return hasOurMemory(); }));
  // Between bursts, since at a few moments of one the memory must stay.
  write("nap", "");
  eventually([&] {
    const ProcessLock NoBurst(Options.Pid);
    return !NoBurst.isTaken() &&
           stateOf({Options.Pid, Options.Pid}).Letter == 'S';
  });
  kill(Profiler, SIGKILL);
  waitpid(Profiler, nullptr, 0);
  EXPECT_TRUE(eventually([&] { return !hasOurMemory(); }));
  kill(Options.Pid, SIGUSR1);
  expectCleanEnd();
}

TEST_F(Services, SaysWhyItCannot) {
  EXPECT_THAT(failureOf(INT32_MAX), HasSubstr("there is no such process"));
  EXPECT_THAT(failureOf(getpid()), HasSubstr("tma-advise itself"));
  startService();
  EXPECT_THAT(failureOf(threadsOf(Options.Pid).at(1)),
              HasSubstr("give --pid " + std::to_string(Options.Pid)));
  kill(Options.Pid, SIGKILL);
  eventually([&] { return !liveThreadOf(Options.Pid); });
  EXPECT_THAT(failureOf(Options.Pid), HasSubstr("it has exited"));
  waitpid(Options.Pid, nullptr, 0);

  startService("naps sleep");
  ASSERT_EQ(ptrace(PTRACE_SEIZE, Options.Pid, 0, 0), 0);
  EXPECT_THAT(failureOf(Options.Pid), HasSubstr("is tracing it already"));
}

} // namespace
} // namespace tma
