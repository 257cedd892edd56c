// The tracer's tests cover what a stop does to running programs.
#include "profiler/collect/process/StoppedThread.h"

#include "profiler/collect/process/SyscallInjector.h"

#include <gtest/gtest.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace tma {
namespace {

/// A child that sleeps in epoll_wait, which a stop would make fail, until it is
/// told to exit.
class Sleeper : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_EQ(pipe(Alarm), 0);
    Child = fork();
    if (Child == 0) {
      close(Alarm[1]);
      const int Poller = epoll_create1(0);
      epoll_event Event = {EPOLLIN};
      epoll_ctl(Poller, EPOLL_CTL_ADD, Alarm[0], &Event);
      _exit(epoll_wait(Poller, &Event, 1, -1) == 1 ? 7 : 1);
    }
    waitForState('S');
  }

  void waitForState(char State) const {
    while (!ProcFields::status(Child).text("State").starts_with(State))
      usleep(100);
  }

  int finish() {
    close(Alarm[1]);
    int Status = -1;
    waitpid(Child, &Status, 0);
    return Status;
  }

  pid_t Child = 0;
  int Alarm[2] = {};
};

TEST_F(Sleeper, ItsCallGoesOn) {
  EXPECT_TRUE(
      StoppedThread::stop(Child, Child).get()->registers().inSystemCall());
  EXPECT_EQ(ProcFields::status(Child).number("TracerPid"), 0);
  EXPECT_EQ(finish(), W_EXITCODE(7, 0));
}

TEST_F(Sleeper, ItsCallGoesOnAfterOneOfOurs) {
  {
    const auto Thread = StoppedThread::stop(Child, Child);
    EXPECT_EQ(SyscallInjector(**Thread, readMappings(Child)).call({SYS_getpid}),
              Child);
  }
  EXPECT_EQ(finish(), W_EXITCODE(7, 0));
}

TEST_F(Sleeper, KeepsItsStatusIfKilledWhileHeld) {
  {
    const auto Thread = StoppedThread::stop(Child, Child);
    kill(Child, SIGKILL);
  }
  waitForState('Z');
  EXPECT_EQ(StoppedThread::stop(Child, Child).getError(),
            std::errc::no_such_process);
  EXPECT_EQ(finish(), SIGKILL);
}

TEST_F(Sleeper, GetsASignalThatCameWhileHeld) {
  {
    const auto Thread = StoppedThread::stop(Child, Child);
    kill(Child, SIGTERM);
    EXPECT_FALSE(
        SyscallInjector(**Thread, readMappings(Child)).call({SYS_getpid}));
  }
  EXPECT_EQ(finish(), SIGTERM);
}

TEST_F(Sleeper, StaysInAJobControlStop) {
  kill(Child, SIGSTOP);
  waitForState('T');
  EXPECT_EQ(StoppedThread::stop(Child, Child).get()->reason(),
            StoppedThread::Reason::JobControl);
  waitForState('T');
  kill(Child, SIGKILL);
  EXPECT_EQ(finish(), SIGKILL);
}

} // namespace
} // namespace tma
