#include "tests/advisor/project/Workspace.h"

#include <csignal>
#include <random>
#include <sys/wait.h>
#include <thread>

namespace tma {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class ViewTest : public Workspace {
protected:
  ViewTest() {
    write("a", "first\n");
    write("dir/b", "second\n");
    write("dir/deep/c", "third\n");
    shell("ln -s dir/b near; ln -s \"$PWD/dir\" far");
  }

  /// Expects a script to print in a view what it then prints for real, and the
  /// view to leave the real files alone.
  void expectSameAsReal(llvm::StringRef Script) {
    const std::string Before = snapshot();
    const std::string Private = shell(Files, Script);
    EXPECT_EQ(snapshot(), Before) << Script.str();
    EXPECT_EQ(Private, shell(Script)) << Script.str();
  }

  View Files = must(View::create());
};

TEST_F(ViewTest, WritesAreSeenInsideOnly) {
  expectSameAsReal("echo new >a; echo more >>near; echo made >far/d;"
                   "cat a dir/b dir/d; ls . dir");
}

TEST_F(ViewTest, DirectoriesCanBeMovedAndRemoved) {
  expectSameAsReal("mv dir moved; cat moved/deep/c; ls; rm -r moved; mkdir dir;"
                   "ls -R; rmdir dir; test ! -e near");
}

TEST_F(ViewTest, AttributesChangeInsideOnly) {
  expectSameAsReal("chmod 600 a; touch -d 2001-01-01 near; ln dir/deep/c hard;"
                   "truncate -s 2 hard; stat -c '%a %h %s' a dir/deep/c;"
                   "date -r dir/b +%Y");
}

TEST_F(ViewTest, AProcessSeesItsUsualPaths) {
  expectSameAsReal("mkdir new; cd new; /bin/pwd; cp /bin/readlink .;"
                   "./readlink /proc/self/exe /proc/self/cwd; cat ../a;"
                   "echo x >/proc/self/cwd/../a; cat ../a");
}

TEST_F(ViewTest, HoldsForStaticProgramsDescriptorsAndSockets) {
  write("p.c", R"(
    #include <fcntl.h>
    #include <sys/socket.h>
    #include <sys/stat.h>
    #include <sys/un.h>
    int main(void) {
      struct sockaddr_un At = {AF_UNIX, "socket"};
      int Server = socket(AF_UNIX, SOCK_STREAM, 0);
      int Client = socket(AF_UNIX, SOCK_STREAM, 0);
      return fchmod(open("a", O_RDONLY), 0400) ||
             futimens(open("dir/b", O_RDONLY), 0) ||
             bind(Server, (void *)&At, sizeof At) || listen(Server, 1) ||
             connect(Client, (void *)&At, sizeof At);
    })");
  shell("gcc -static p.c -o p");
  expectSameAsReal("./p; stat -c '%a %F' a socket");
}

TEST_F(ViewTest, RandomOperationsEndAsTheyWouldForReal) {
  const std::vector<std::string> Paths = {
      "a",          "n",     "dir",  "dir/b", "dir/n",   "dir/deep",
      "dir/deep/c", "far/b", "near", "n/m",   "dir/../a"};
  const std::vector<std::string> Operations = {
      "echo 1 >{0}", "echo 2 >>{0}", "mv -T {0} {1}", "cp -rT {0} {1}",
      "rm {0}",      "rm -r {0}",    "mkdir {0}",     "rmdir {0}",
      "ln {0} {1}",  "cat {0}",      "ls {0}",        "ln -sT {0} {1}"};
  std::mt19937 Random(7);
  const auto Any = [&](const auto &From) {
    return From[Random() % From.size()];
  };
  const std::string Top = Root;
  for (int Round = 0; Round < 12; ++Round) {
    Root = Top;
    enter(std::to_string(Round));
    shell("cp -a ../a ../dir ../near .; ln -s \"$PWD/dir\" far");
    std::string Script;
    for (int Step = 0; Step < 15; ++Step) {
      const std::string Operation = Any(Operations), First = Any(Paths);
      Script += llvm::formatv(false, ("(" + Operation + ") || :\n").c_str(),
                              First, Any(Paths));
    }
    expectSameAsReal(Script + "find . -printf '%p %y\\n' | sort;"
                              "find . -type f | sort | xargs -r cat");
  }
}

TEST_F(ViewTest, ABranchStartsFromItsParentAndLeavesItAlone) {
  shell(Files, "echo parent >a; rm dir/b; mkdir new; echo x >new/x");
  View Branch = must(Files.branch());
  EXPECT_EQ(shell(Branch, "echo child >>a; rm new/x; cat a; ls dir new"),
            "parent\nchild\ndir:\ndeep\n\nnew:\n");
  EXPECT_EQ(shell(Files, "cat a new/x"), "parent\nx\n");
  EXPECT_THAT(Branch.changes(), ElementsAre(path("a"), path("new/x")));
}

TEST_F(ViewTest, FilesCanBePutInAndTakenOut) {
  shell("chmod 640 a; touch -d 2001-01-01 a");
  llvm::cantFail(Files.copyIn(path("x/y/copy"), path("a")));
  llvm::cantFail(Files.remove(path("dir/deep")));
  llvm::cantFail(Files.remove(path("not/there")));
  llvm::cantFail(Files.write(path("near"), "written\n"));
  llvm::cantFail(Files.link(path("far"), "x/y"));
  EXPECT_EQ(shell(Files, "stat -c %a far/copy; date -r far/copy +%Y; ls dir;"
                         "cat dir/b far/copy; test -e not || echo absent"),
            "640\n2001\nb\nwritten\nfirst\nabsent\n");
}

TEST_F(ViewTest, ListsWhatChanged) {
  shell(Files, "cat a; echo x >gone; rm gone dir/b; mkdir new; echo y >new/y");
  EXPECT_THAT(Files.changes(),
              ElementsAre(path("dir/b"), path("new"), path("new/y")));
  EXPECT_EQ(contentsOf(Files.storageOf(path("new/y"))), "y\n");
  EXPECT_FALSE(llvm::sys::fs::exists(Files.storageOf(path("dir/b"))));
}

TEST_F(ViewTest, ReportsHowACommandEnded) {
  const Outcome Exited = must(Files.run(
      {.Arguments = {"sh", "-c", "/bin/true; sleep 1000 & exit $CODE"},
       .Environment = {"CODE=3"}}));
  EXPECT_EQ(Exited.ExitStatus, 3);
  EXPECT_FALSE(Exited.TimedOut);
  EXPECT_THAT(Exited.Executed, Contains(canonicalPath("/bin/true")));
  EXPECT_EQ(must(Files.run({{"sh", "-c", "kill -SEGV $$"}})).ExitStatus,
            128 + SIGSEGV);
  EXPECT_TRUE(must(Files.run({.Arguments = {"sleep", "1000"}, .Timeout = 50ms}))
                  .TimedOut);
  EXPECT_THAT(errorOf(Files.run({{"no-such-program"}})),
              HasSubstr("cannot run no-such-program: No such file"));
}

TEST_F(ViewTest, SaysSoWherePtraceIsRefused) {
  // A process in a view is traced already.
  EXPECT_THAT(shell(Files, "'" + canonicalPath("/proc/self/exe") +
                               "' --gtest_filter=ViewTest.ListsWhatChanged"),
              HasSubstr("ptrace is refused"));
}

TEST_F(ViewTest, StorageIsRemovedWithTheView) {
  llvm::cantFail(Files.write(path("a"), "changed"));
  shell(Files, "mkdir -p locked/in; chmod 0 locked");
  const std::string Storage = Files.storageOf(path("locked"));
  Files = must(View::create());
  EXPECT_FALSE(llvm::sys::fs::exists(parentOf(Storage)));
}

TEST_F(ViewTest, StorageIsRemovedAfterTheProcessIsKilled) {
  enter("tmp");
  const pid_t Child = fork();
  if (Child == 0) {
    setenv("TMPDIR", Root.c_str(), 1);
    must(
        must(View::create()).run({{"sh", "-c", ">x; kill -KILL $PPID"}, Root}));
    _exit(0);
  }
  int Status = 0;
  waitpid(Child, &Status, 0);
  ASSERT_TRUE(WIFSIGNALED(Status));
  for (int Tries = 0; Tries < 3000 && !namesIn(Root).empty(); ++Tries)
    std::this_thread::sleep_for(10ms);
  EXPECT_THAT(namesIn(Root), ElementsAre());
}

} // namespace
} // namespace tma
