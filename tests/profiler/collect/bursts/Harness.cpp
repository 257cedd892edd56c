#include "tests/profiler/collect/bursts/Harness.h"

#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma::test {
namespace {

constexpr int FlagsDescriptor = 9;
/// Only a test that is about to fail takes this long.
constexpr auto Patience = 60s;
/// A program is traced for this long, and then until it has had enough bursts.
constexpr auto Allowance = 300ms;

struct ScratchFolder {
  ScratchFolder() {
    EXPECT_FALSE(sys::fs::createUniqueDirectory("tma-bursts", Path));
    EXPECT_FALSE(
        sys::fs::setPermissions(Path, sys::fs::all_all | sys::fs::sticky_bit));
  }
  ~ScratchFolder() { EXPECT_FALSE(sys::fs::remove_directories(Path)); }
  SmallString<64> Path;
};

std::string uniquePath(StringRef Stem) {
  static unsigned Count = 0;
  return scratchPath(Stem + "-" + Twine(getpid()) + "-" + Twine(++Count));
}

void expectSameAsAlone(const Twine &Command, const Outcome &Traced,
                       int Status) {
  const Outcome Alone = Program(Command).finish();
  EXPECT_EQ(Alone.Status, Status) << Alone.Output;
  EXPECT_EQ(Traced.Status, Alone.Status);
  EXPECT_EQ(Traced.Output, Alone.Output);
}

} // namespace

std::string scratchPath(const Twine &Name) {
  static const ScratchFolder Folder;
  return (Folder.Path + "/" + Name).str();
}

std::string build(StringRef Source, StringRef Flags, StringRef Compiler) {
  static std::map<std::string, std::string> Built;
  const std::string Command =
      (Compiler + " -O2 -pthread tests/profiler/collect/bursts/Inputs/" +
       Source + " " + Flags)
          .str();
  std::string &Output = Built[Command];
  if (Output.empty()) {
    Output = uniquePath(Source.split('.').first);
    const Outcome Result = Program(Command + " -o " + Output).finish();
    EXPECT_EQ(Result.Status, 0) << Command << "\n" << Result.Output;
  }
  return Output;
}

Program::Program(const Twine &Command) : OutputPath(uniquePath("output")) {
  const int Shared = memfd_create("flags", 0);
  EXPECT_EQ(ftruncate(Shared, sizeof(SharedFlags)), 0);
  Flags = static_cast<SharedFlags *>(mmap(nullptr, sizeof(SharedFlags),
                                          PROT_READ | PROT_WRITE, MAP_SHARED,
                                          Shared, 0));
  const std::string Script = ("exec " + Command).str();
  // Closed by the exec, so that the tracer never meets a copy of this program.
  int Started[2];
  EXPECT_EQ(pipe2(Started, O_CLOEXEC), 0);
  Id = fork();
  if (Id == 0) {
    // Should this test be killed, nothing is left spinning.
    const rlimit CpuSeconds = {120, 120};
    setrlimit(RLIMIT_CPU, &CpuSeconds);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0);
    const int Output = open(OutputPath.c_str(),
                            O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dup2(Output, STDOUT_FILENO);
    dup2(Output, STDERR_FILENO);
    dup2(Shared, FlagsDescriptor);
    execl("/bin/sh", "sh", "-c", Script.c_str(), nullptr);
    _exit(127);
  }
  close(Started[1]);
  char None = 0;
  EXPECT_EQ(read(Started[0], &None, 1), 0);
  close(Started[0]);
  close(Shared);
}

Program::~Program() {
  if (Id != 0) {
    kill(-Id, SIGKILL);
    waitpid(Id, nullptr, 0);
  }
  munmap(Flags, sizeof(SharedFlags));
}

bool Program::hasExited() const {
  siginfo_t Info = {};
  return waitid(P_PID, Id, &Info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         Info.si_pid != 0;
}

void Program::waitUntilBusy() const {
  while (!Flags->Busy && !hasExited())
    usleep(100);
}

Outcome Program::finish() {
  askToFinish();
  const auto Deadline = std::chrono::steady_clock::now() + Patience;
  while (!hasExited() && std::chrono::steady_clock::now() < Deadline)
    usleep(500);
  kill(-Id, SIGKILL);
  Outcome Result;
  EXPECT_GT(waitpid(std::exchange(Id, 0), &Result.Status, 0), 0)
      << "the exit status was stolen";
  Result.Output = readProcFile(OutputPath);
  return Result;
}

TracedOutcome runTraced(const Twine &Command, unsigned FewestBursts) {
  TracedOutcome Result;
  BurstTracer Tracer;
  Program Subject(Command);
  const auto Began = std::chrono::steady_clock::now();
  std::vector<pid_t> Family;
  while (!Subject.hasExited() &&
         std::chrono::steady_clock::now() < Began + Patience) {
    const std::vector<pid_t> Before =
        std::exchange(Family, descendantsOf(Subject.id()));
    Family.push_back(Subject.id());
    for (const pid_t Process : Before)
      if (!is_contained(Family, Process))
        Tracer.forget(Process);

    for (const pid_t Process : Family)
      for (const pid_t Thread : threadsOf(Process))
        Result.Bursts += Tracer.trace(Process, Thread).has_value();
    const auto Overruns = static_cast<int>(
        (std::chrono::steady_clock::now() - Began) / Allowance);
    Subject.askForExtraWork(std::min(Overruns * Overruns, 100));
    if ((Overruns && Result.Bursts >= FewestBursts) ||
        !Tracer.limitations().empty())
      Subject.askToFinish();
    usleep(20); // Lets it get on, even if we share one CPU.
  }
  static_cast<Outcome &>(Result) = Subject.finish();
  Result.Limitations = join(Tracer.limitations(), "\n");
  return Result;
}

void expectUndisturbed(const Twine &Command, int Status) {
  constexpr unsigned Goal = 20;
  SCOPED_TRACE(Command.str());
  const TracedOutcome Traced = runTraced(Command, Goal);
  EXPECT_GE(Traced.Bursts, Goal);
  EXPECT_EQ(Traced.Limitations, "");
  expectSameAsAlone(Command, Traced, Status);
}

void expectRefused(const Twine &Command, StringRef Cause) {
  SCOPED_TRACE(Command.str());
  const TracedOutcome Traced = runTraced(Command, UINT_MAX);
  EXPECT_THAT(Traced.Limitations, testing::HasSubstr(Cause));
  expectSameAsAlone(Command, Traced, 0);
}

void asOrdinaryUser(function_ref<void()> Body) {
  scratchPath("");
  std::fflush(nullptr);
  const pid_t Child = fork();
  if (Child == 0) {
    constexpr uid_t Nobody = 65534;
    if (geteuid() == 0)
      EXPECT_TRUE(setgroups(0, nullptr) == 0 && setgid(Nobody) == 0 &&
                  setuid(Nobody) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0 &&
                  chdir("/") == 0);
    Body();
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure());
  }
  int Status = -1;
  waitpid(Child, &Status, 0);
  EXPECT_EQ(Status, 0);
}

} // namespace tma::test
