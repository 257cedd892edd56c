#include "advisor/verify/rerun/Rerun.h"

#include "advisor/verify/behaviour/Behaviour.h"
#include "tests/advisor/project/Workspace.h"

#include <fcntl.h>
#include <pty.h>

namespace tma {
namespace {

using testing::HasSubstr;

/// Gives this process another stdin for a while.
class StdinFrom {
public:
  explicit StdinFrom(int File) { dup2(File, STDIN_FILENO); }
  StdinFrom(const StdinFrom &) = delete;
  ~StdinFrom() { dup2(Saved.get(), STDIN_FILENO); }

private:
  Descriptor Saved{fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)};
};

class RerunTest : public Workspace {
protected:
  /// Runs a script for real, with our stdin.
  llvm::Expected<StartingState> capture(const std::string &Script) {
    First = {.Command = {"sh", "-ec", Script}, .Directory = Root};
    write("../script", "cd '" + Root + "'; " + Script);
    const std::string Command = "sh -e '" + path("../script") + "' >'" +
                                path("../stdout") + "' 2>/dev/null";
    return StartingState::capture(
        // NOLINTNEXTLINE(bugprone-command-processor)
        [&] { EXPECT_EQ(system(Command.c_str()), 0) << Script; });
  }

  Observation rerun(const std::string &Script = "") {
    tma::Run Again = First;
    if (!Script.empty())
      Again.Command.back() = Script;
    return must(must(Rerunner::create(Disk, Again, Start)).run(Seconds(60)));
  }

  /// Checks that reruns print what the first run did, and change nothing.
  std::string expectRepeatable(const std::string &Script) {
    Start = must(capture(Script));
    const std::string Printed = contentsOf(path("../stdout")),
                      Results = snapshot();
    for (int Time = 0; Time < 2; ++Time) {
      const Observation Seen = rerun();
      EXPECT_EQ(Seen.Ended.ExitStatus, 0) << contentsOf(Seen.Stderr.path());
      EXPECT_EQ(contentsOf(Seen.Stdout.path()), Printed);
    }
    EXPECT_EQ(snapshot(), Results);
    return Printed;
  }

  Descriptor Null{open("/dev/null", O_RDONLY | O_CLOEXEC)};
  StdinFrom NoInput{Null.get()};
  View Disk = must(View::create());
  tma::Run First;
  StartingState Start;
};

TEST_F(RerunTest, AnEatenInputIsThereAgain) {
  write("my data", "some text\n");
  expectRepeatable("gzip 'my data'; ls; cksum <'my data.gz'");
  EXPECT_EQ(shell("ls; zcat *"), "my data.gz\nsome text\n");
}

TEST_F(RerunTest, ALogGrowsOnce) {
  write("log", "old 1\n");
  EXPECT_EQ(expectRepeatable("echo new >>'" + path("log") + "'; cat log"),
            "old 1\nnew\n");
  EXPECT_FALSE(Behaviour(rerun("echo new >>log"), nullptr).showsResults());
}

TEST_F(RerunTest, EveryKindOfChangeIsTakenBack) {
  shell("mkdir -p d/e empty gone; echo 1 >d/e/f; echo 2 >gone/g; echo 3 >a;"
        "echo 4 >b; echo 5 >c; echo 6 >target; ln -s target link; ln -s d dl");
  const std::string Show = "find . -printf '%p %M\\n' | sort; cat a b c link;";
  expectRepeatable(Show +
                   "echo x >dl/e/f; mv d moved; echo y >>moved/e/f;"
                   "rmdir empty; rm -r gone; mkdir -p new/dir gone;"
                   "echo z >new/dir/file; chmod 600 a; sed -i s/4/7/ b;"
                   "ln c c2; echo 8 >c2; echo 9 >link; truncate -s1 a;"
                   "(cd new; touch ../made); rm $(mktemp);" +
                   Show);
}

TEST_F(RerunTest, PipedInputIsReplayedThroughAPipe) {
  // NOLINTNEXTLINE(bugprone-command-processor)
  FILE *Source = popen("seq 200000", "re");
  {
    const StdinFrom Piped(fileno(Source));
    EXPECT_EQ(expectRepeatable("test -p /dev/stdin; cksum"),
              shell("seq 200000 | cksum"));
  }
  pclose(Source);
}

TEST_F(RerunTest, InputThatIsNotReadIsNotTaken) {
  const Pipe Open = must(makePipe());
  ASSERT_EQ(::write(Open.Write.get(), "one\ntwo\n", 8), 8);
  const StdinFrom Piped(Open.Read.get());
  expectRepeatable("true");
  EXPECT_EQ(expectRepeatable("read line; echo $line"), "one\n");
  EXPECT_EQ(expectRepeatable("read line; echo $line"), "two\n");
}

TEST_F(RerunTest, OneReadGetsAsMuchAsWithoutTheCopy) {
  const Pipe Open = must(makePipe());
  const std::string Input(20000, 'x');
  ASSERT_EQ(::write(Open.Write.get(), Input.data(), Input.size()), 20000);
  const StdinFrom Piped(Open.Read.get());
  EXPECT_EQ(expectRepeatable("dd bs=64k count=1"), Input);
}

TEST_F(RerunTest, AFileAsInputIsReadFromTheSamePlace) {
  write("in", "skip rest\n");
  const Descriptor File(open(path("in").c_str(), O_RDONLY | O_CLOEXEC));
  lseek(File.get(), 5, SEEK_SET);
  const StdinFrom Redirected(File.get());
  EXPECT_EQ(expectRepeatable("cat; echo spoilt >in"), "rest\n");
}

TEST_F(RerunTest, TheTerminalIsKeptButCannotBeReplayed) {
  int Ends[2];
  ASSERT_EQ(openpty(&Ends[0], &Ends[1], nullptr, nullptr, nullptr), 0);
  const Descriptor Keyboard(Ends[0]), Terminal(Ends[1]);
  const StdinFrom Typed(Terminal.get());
  must(capture("test -t 0; echo a | cat"));
  ASSERT_EQ(::write(Keyboard.get(), "yes\n", 4), 4);
  EXPECT_THAT(errorOf(capture("read answer; echo $answer >out")),
              HasSubstr("reads from the terminal"));
  EXPECT_EQ(shell("cat out"), "yes\n");
}

TEST_F(RerunTest, WritingToANamedPipeIsRefused) {
  shell("mkfifo queue");
  must(capture("echo >/dev/null"));
  EXPECT_THAT(errorOf(capture("echo job 1<>queue")),
              HasSubstr(path("queue") + ", which is no ordinary file"));
}

TEST_F(RerunTest, ADaemonCanWriteAfterTheRun) {
  must(capture("(until [ -e go ]; do sleep 0.02; done; echo alive >note) &"));
  EXPECT_EQ(shell("touch go; for i in $(seq 500); do [ -s note ] || sleep 0.02;"
                  "done; cat note"),
            "alive\n");
}

TEST_F(RerunTest, StatusStreamsAndFilesAreAllCompared) {
  write("input", "");
  const std::string Script = "echo 1; echo 2 >&2; echo 3 >out; echo 4 >run.$$;"
                             "mkdir dir; rm input; ";
  Start = must(capture(Script));
  Behaviour Original(rerun(), nullptr);
  Original.learn(rerun());
  const auto After = [&](const char *More) {
    return Original.difference(rerun(Script + More)).value_or("same");
  };
  EXPECT_EQ(After("touch scratch; rm scratch"), "same");
  EXPECT_EQ(After("exit 3"), "it exits with status 3 for 0");
  EXPECT_EQ(After("kill -SEGV $$"), "it crashes (Segmentation fault)");
  EXPECT_THAT(After("echo"), HasSubstr("stdout differs"));
  EXPECT_THAT(After("echo >&2"), HasSubstr("stderr differs"));
  EXPECT_THAT(After("echo 5 >out"), HasSubstr("/out differs"));
  EXPECT_THAT(After("echo 5 >run.$$"), HasSubstr("/run."));
  EXPECT_THAT(After("rm out"), HasSubstr("/out"));
  EXPECT_THAT(After("rmdir dir"), HasSubstr("/dir"));
  EXPECT_NE(After("touch input"), "same");
  EXPECT_NE(After("touch extra"), "same");
}

} // namespace
} // namespace tma
