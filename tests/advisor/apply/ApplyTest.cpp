#include "advisor/apply/Apply.h"

#include "tests/advisor/project/Workspace.h"

#include <csignal>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tma {
namespace {

using testing::AnyOf;
using testing::HasSubstr;

/// Runs \p Action in a child, and kills that as it enters its Nth system call.
/// False if it ended first.
bool killAtSystemCall(int N, llvm::function_ref<void()> Action) {
  const pid_t Child = fork();
  if (Child == 0) {
    ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    raise(SIGSTOP);
    Action();
    _exit(0);
  }
  int Status = 0;
  // It stops on entering a call and on leaving it.
  for (int Stop = 0; waitpid(Child, &Status, 0) > 0 && WIFSTOPPED(Status);
       ++Stop)
    if (Stop == 2 * N + 1)
      kill(Child, SIGKILL);
    else
      ptrace(PTRACE_SYSCALL, Child, nullptr, nullptr);
  return WIFSIGNALED(Status);
}

class ApplyTest : public Workspace {
protected:
  ApplyTest() { shell("mkdir .tma"); }

  void change(llvm::StringRef Name, const std::string &Before,
              const std::string &After) {
    write(Name, Before);
    Changes.push_back({path(Name), Before, After});
  }
  llvm::Expected<std::string> apply() {
    return applyChanges(Changes, Root, path(".tma"));
  }
  std::string recover() { return must(recoverChanges(path(".tma"))); }
  void reset() {
    for (const FileChange &Change : Changes)
      write(Change.Path, Change.Before);
  }
  size_t written() const {
    return llvm::count_if(Changes, [](const FileChange &Change) {
      return contentsOf(Change.Path) == Change.After;
    });
  }
  bool applyUntilSystemCall(int N) {
    return killAtSystemCall(N,
                            [&] { llvm::consumeError(apply().takeError()); });
  }
  void interruptAfterFirstFile() {
    for (int N = 0; written() == 0; ++N) {
      recover();
      ASSERT_TRUE(applyUntilSystemCall(N));
    }
  }

  std::vector<FileChange> Changes;
};

TEST_F(ApplyTest, BytesModeAndOwnerAreKeptAndThePatchUndoes) {
  change("a b.c", "\xEF\xBB\xBFint a; // \xE9\r\nint b;",
         "\xEF\xBB\xBFint a; // \xE9\r\nlong b;");
  change("sub/c.h", "one\n", "two\nthree\n");
  shell("chmod 751 'a b.c'; chown 12:34 sub/c.h || true");
  const std::string List = "stat -c '%a %u %g' 'a b.c' sub/c.h; ls -A . sub";
  const std::string Before = shell(List);

  const std::string Patch = must(apply());
  EXPECT_EQ(written(), 2U);
  EXPECT_EQ(shell(List), Before);
  EXPECT_EQ(recover(), "");
  shell("git apply '" + Patch + "'");
  for (const FileChange &Change : Changes)
    EXPECT_EQ(contentsOf(Change.Path), Change.Before);
}

TEST_F(ApplyTest, LinksStayLinks) {
  change("real.c", "old\n", "new\n");
  change("hard.c", "a longer text\n", "short\n");
  shell("ln -s real.c soft.c; ln hard.c other.c");
  Changes[0].Path = path("soft.c");
  must(apply());
  EXPECT_EQ(shell("readlink soft.c; cat real.c other.c; stat -c %h hard.c"),
            "real.c\nnew\nshort\n2\n");
}

TEST_F(ApplyTest, OneChangedFileStopsAll) {
  change("a.c", "a\n", "A\n");
  change("b.c", "b\n", "B\n");
  write("b.c", "the user's new work\n");
  const std::string Before = snapshot();
  EXPECT_THAT(errorOf(apply()),
              HasSubstr("b.c has changed meanwhile, so no file was edited"));
  EXPECT_EQ(snapshot(), Before);
}

TEST_F(ApplyTest, AFailureHalfwayTakesBackTheRest) {
  change("a.c", "a\n", "A\n");
  change("b.c", "b\n", "B\n");
  shell("mkdir .b.c.tma");
  EXPECT_THAT(errorOf(apply()), HasSubstr("no file was edited"));
  EXPECT_EQ(shell("cat a.c b.c; ls .tma"), "a\nb\n");
}

TEST_F(ApplyTest, AKillAtAnySystemCallLeavesAllOrNothing) {
  change("a.c", "int a;\n", "long a;\n");
  change("linked.c", "long long b;\n", "int b;\n");
  change("c.c", "int c;\n", "long c;\n");
  shell("ln linked.c other.c");
  const std::vector<std::string> Names = namesIn(Root);
  int Mixed = 0;
  for (int N = 0; applyUntilSystemCall(N); ++N) {
    for (const FileChange &Change : Changes)
      ASSERT_THAT(llvm::StringRef(contentsOf(Change.Path)).rtrim().str() + "\n",
                  AnyOf(Change.Before, Change.After));
    Mixed += written() % Changes.size() != 0;
    // The recovery may be killed too.
    killAtSystemCall(N * 7 % 60, [&] { recover(); });
    recover();
    for (const FileChange &Change : Changes)
      ASSERT_EQ(contentsOf(Change.Path),
                written() ? Change.After : Change.Before)
          << "killed at call " << N;
    ASSERT_EQ(namesIn(Root), Names);
    reset();
  }
  EXPECT_GT(Mixed, 0);
  EXPECT_EQ(written(), Changes.size());
}

TEST_F(ApplyTest, RecoveryLeavesLaterWorkAlone) {
  change("a.c", "a\n", "A\n");
  change("b.c", "b\n", "B\n");
  interruptAfterFirstFile();
  write("a.c", "A\nmore\n");
  EXPECT_THAT(recover(), HasSubstr("a.c has changed since"));
  EXPECT_EQ(shell("cat a.c b.c"), "A\nmore\nb\n");
}

TEST_F(ApplyTest, AWriteCutBetweenPagesIsUndone) {
  change("a.c", "a\n", "A\n");
  change("b.c", std::string(9000, 'b'), std::string(10000, 'B'));
  interruptAfterFirstFile();
  write("b.c", std::string(4096, 'B') + std::string(9000 - 4096, 'b'));
  EXPECT_EQ(recover(), "An interrupted --fix has been undone.");
  EXPECT_EQ(contentsOf(path("b.c")), Changes[1].Before);
}

TEST_F(ApplyTest, ADamagedJournalIsNamed) {
  write(".tma/journal", "99\nshort");
  EXPECT_THAT(errorOf(recoverChanges(path(".tma"))), HasSubstr("is damaged"));
  EXPECT_EQ(must(recoverChanges(path("nowhere"))), "");
}

} // namespace
} // namespace tma
