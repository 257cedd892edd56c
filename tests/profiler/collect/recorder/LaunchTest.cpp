#include "tests/profiler/Recording.h"

#include <csignal>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

using testing::ElementsAre;
using testing::HasSubstr;

namespace tma {
namespace {

class Launching : public Recording {
protected:
  std::string failureOf(const std::string &Program) {
    Options.Program.Command = {Program};
    std::string Text = "(it ran)";
    handleAllErrors(record(Options).takeError(), [&](const LaunchError &E) {
      Text = std::to_string(E.ExitStatus) + " " + E.Message;
    });
    return Text;
  }
};

TEST_F(Launching, FailuresHaveTheStatusesOfEnv) {
  write("text", "");
  write("script", "#!/bin/sh\r\n");
  shell("chmod +x script");
  EXPECT_EQ(failureOf("no-such-program"),
            "127 cannot run 'no-such-program': it is not in PATH");
  EXPECT_THAT(failureOf(path("gone")),
              testing::MatchesRegex("127 .*no such file"));
  EXPECT_THAT(failureOf(path("script")),
              testing::MatchesRegex("127 .*#! line.*"));
  EXPECT_THAT(failureOf(path("text")), testing::MatchesRegex("126 .*chmod.*"));
  EXPECT_THAT(failureOf(Root), testing::MatchesRegex("126 .*a directory"));
  Options.Program.Directory = path("gone");
  EXPECT_THAT(failureOf("true"), testing::StartsWith("125 "));
}

TEST_F(Launching, TheProgramInheritsWhatItWouldAlone) {
  write("probe",
        "exec > $1; env | sort; ls /proc/self/fd; ulimit -a\n"
        "exec grep -E '^(Sig[BI]|NoNewPrivs|Seccomp:)' /proc/self/status\n");
  const auto OldHangUp = signal(SIGHUP, SIG_IGN);
  const auto OldChild = signal(SIGCHLD, SIG_IGN);
  sigset_t Blocked;
  sigset_t OldMask;
  sigemptyset(&Blocked);
  sigaddset(&Blocked, SIGUSR2);
  sigprocmask(SIG_BLOCK, &Blocked, &OldMask);

  if (fork() == 0) {
    if (chdir(Root.c_str()) == 0)
      execlp("bash", "bash", "probe", "alone", nullptr);
    _exit(1);
  }
  wait(nullptr);
  run({"bash", "probe", "recorded"});
  const int Status = run({"sh", "-c", "exit 7"}).Recorded.ExitStatus;

  sigprocmask(SIG_SETMASK, &OldMask, nullptr);
  EXPECT_EQ(signal(SIGHUP, OldHangUp), SIG_IGN);
  EXPECT_EQ(signal(SIGCHLD, OldChild), SIG_IGN);
  EXPECT_THAT(read("alone"), HasSubstr("SigIgn"));
  EXPECT_EQ(read("recorded"), read("alone"));
  EXPECT_EQ(Status, 7);
}

TEST_F(Launching, StreamsAndExecutableCanBeReplaced) {
  write("in", "typed\n");
  const int In = open(path("in").c_str(), O_RDONLY | O_CLOEXEC);
  const int Out =
      open(path("out").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  Options.Program.Streams = {In, Out, Out};
  Options.Program.Executable = "/bin/sh";
  run({"alias", "-c", "cat; echo $0 >&2"});
  close(In);
  close(Out);
  EXPECT_EQ(read("out"), "typed\nalias\n");
  EXPECT_EQ(P.Recorded.Directory, Root);
  EXPECT_EQ(P.Modules.at(0).Path, std::filesystem::canonical("/bin/sh"));
}

TEST_F(Launching, SignalsSentToUsGoToTheProgram) {
  for (const int Signal : {SIGTERM, SIGHUP, SIGINT}) {
    const auto Old = signal(Signal, SIG_DFL);
    run({"sh", "-c", "(kill -$0 $PPID) & exec sleep 60",
         std::to_string(Signal)});
    signal(Signal, Old);
    EXPECT_EQ(P.Recorded.ExitStatus, 128 + Signal);
  }
}

TEST_F(Launching, ADaemonIsLeftRunningAndMentioned) {
  shell("mkfifo go done");
  run({"sh", "-c", "(read line < go; echo $line > done) &"});
  shell("echo alive > go; cat done > out");
  EXPECT_EQ(read("out"), "alive\n");
  EXPECT_THAT(P.Recorded.Limitations, ElementsAre(HasSubstr("left running")));
}

} // namespace
} // namespace tma
