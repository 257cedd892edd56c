// Under bursts, programs must behave exactly as they do alone.
#include "profiler/collect/process/MappedFile.h"
#include "tests/profiler/collect/bursts/Harness.h"

#include <fstream>
#include <gmock/gmock.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

using namespace llvm;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

namespace tma::test {
namespace {

struct Scenario {
  const char *Source;
  const char *Name;
};

void PrintTo(const Scenario &S, std::ostream *Out) { *Out << S.Name; }

class Undisturbed : public testing::TestWithParam<Scenario> {};

TEST_P(Undisturbed, RunsAsItDoesAlone) {
  expectUndisturbed(build(GetParam().Source) + " " + GetParam().Name);
}

auto scenarios(const char *Source, std::initializer_list<const char *> Names) {
  std::vector<Scenario> All;
  for (const char *Name : Names)
    All.push_back({Source, Name});
  return testing::ValuesIn(All);
}

INSTANTIATE_TEST_SUITE_P(Processes, Undisturbed,
                         scenarios("Processes.c",
                                   {"threads", "forks", "vforks", "spawns",
                                    "execs", "execsFromThread",
                                    "exitsUnderThreads", "leaderExitsFirst",
                                    "killsChildren", "stopsAndContinues"}),
                         testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(Signals, Undisturbed,
                         scenarios("Signals.c",
                                   {"timers", "queuedSignals", "faults",
                                    "stepsItself", "longJumps", "coroutines",
                                    "backtraces", "ownsGs", "readsClock"}),
                         testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(SystemCalls, Undisturbed,
                         scenarios("SystemCalls.c",
                                   {"timeouts", "socketTimeouts",
                                    "ignoredSignals", "fills", "writes",
                                    "gatheredWrites", "sends", "messages",
                                    "sendfiles", "splices", "shortTransfers"}),
                         testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(ChangingCode, Undisturbed,
                         scenarios("ChangingCode.c",
                                   {"compiles", "patches", "patchesFromThread",
                                    "patchesThroughProc", "patchesOwnBlock"}),
                         testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(Resources, Undisturbed,
                         scenarios("Resources.c",
                                   {"countsDescriptors", "hasNoFiles",
                                    "readsMaps", "fillsAddressSpace"}),
                         testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(Squatter, Undisturbed,
                         scenarios("Squatter.c",
                                   {"unmaps", "unmapsFromThread", "mapsOver"}),
                         testing::PrintToStringParamName());

TEST(Hazards, DeathBySignalKeepsItsStatus) {
  expectUndisturbed(build("Processes.c") + " crashes", SIGUSR1);
}

TEST(Hazards, OnlyALimitOnAddressSpaceCallsForCare) {
  const auto MayLimitIt = [](const Twine &Flags) {
    const auto File =
        MappedFile::open(getpid(), {.Path = build("Limits.c", Flags.str())});
    return File->mayPass({"setrlimit", "setrlimit64"}, RLIMIT_AS);
  };
  for (const StringRef Calls :
       {"", "-fno-plt", "-fcf-protection -Wl,-z,ibtplt"}) {
    EXPECT_FALSE(MayLimitIt(Calls + " -DRESOURCE=RLIMIT_STACK")) << Calls.str();
    EXPECT_TRUE(MayLimitIt(Calls + " -DRESOURCE=RLIMIT_AS")) << Calls.str();
    EXPECT_TRUE(MayLimitIt(Calls + " -DRESOURCE=count")) << Calls.str();
  }
}

TEST(Hazards, StaticBinary) {
  expectUndisturbed(build("Processes.c", "-static") + " threads");
}

TEST(Hazards, Exceptions) {
  expectUndisturbed(build("Exceptions.cpp", "", "g++"));
}

TEST(Hazards, AnotherLibraryAtTheSameAddress) {
  const std::string Plugins =
      " " + build("Plugin.c", "-shared -fPIC -DANSWER=1") + " " +
      build("Plugin.c", "-shared -fPIC -DANSWER=2");
  expectUndisturbed(build("ChangingCode.c") + " reloads" + Plugins);
  expectUndisturbed(build("ChangingCode.c") + " reloadsFromThread" + Plugins);
}

TEST(Hazards, RestartableSequences) {
  const std::string Whole = build("Rseq.c");
  const std::string Stripped = scratchPath("no-sections");
  ASSERT_EQ(
      Program("llvm-objcopy-22 --strip-sections " + Whole + " " + Stripped)
          .finish()
          .Status,
      0);
  expectUndisturbed(Whole);
  expectUndisturbed(Stripped);
}

TEST(Hazards, ThreadSanitizer) {
  expectUndisturbed(build("Processes.c", "-fsanitize=thread", "clang-22") +
                    " threads");
}

TEST(Hazards, AddressSanitizerWithoutItsLeakCheck) {
  expectUndisturbed("env LSAN_OPTIONS=detect_leaks=0 " +
                    build("Processes.c", "-fsanitize=address", "clang-22") +
                    " threads");
}

TEST(Hazards, EverydayPrograms) {
  const std::string Words = scratchPath("words");
  std::ofstream(Words) << Program("seq -f %g-word 60000").finish().Output;
  for (
      const std::string &Command :
      {"sort --parallel=2 -r " + Words +
           " | xz -T2 -1 | xz -d | git hash-object --stdin",
       R"(perl -ne '$n{length()} += tr/1//; END { print sort %n }' )" + Words,
       R"(python3 -c 'import sys; print(hash(tuple(map(len, sorted(open(sys.argv[1]))))))' )" +
           Words,
       "gcc -O2 -S -o - tests/profiler/collect/bursts/Inputs/Algorithms.c | md5sum"s}) {
    // These know nothing of the test, so they are run until the bursts add up.
    const std::string Expected = Program(Command).finish().Output;
    for (unsigned Bursts = 0, Runs = 0; Bursts < 20; ++Runs) {
      const TracedOutcome Traced = runTraced(Command, 0);
      ASSERT_EQ(Traced.Output, Expected) << Command;
      ASSERT_EQ(Traced.Status, 0) << Command;
      ASSERT_LT(Runs, 100U) << Command << Traced.Limitations;
      Bursts += Traced.Bursts;
    }
  }
}

TEST(Hazards, OrdinaryUser) {
  const std::string Threads = build("Processes.c") + " threads";
  const std::string Locks = build("Resources.c") + " locksMemory";
  asOrdinaryUser([&] {
    expectUndisturbed(Threads);
    expectUndisturbed(Locks);
  });
}

TEST(Hazards, ProgramThatDropsRoot) {
  if (geteuid() != 0)
    GTEST_SKIP() << "needs root";
  const TracedOutcome Traced = runTraced(build("Guarded.c") + " dropsRoot", 20);
  EXPECT_EQ(Traced.Output, "done\n");
  // In a container even root may lack the right to trace another user.
  EXPECT_TRUE(Traced.Bursts >= 20 ||
              StringRef(Traced.Limitations).contains("another user"))
      << Traced.Limitations;
}

TEST(Hazards, SetUidExecKeepsItsPrivileges) {
  if (geteuid() != 0)
    GTEST_SKIP() << "needs root, to make a set-uid program";
  const std::string Privileged = build("Guarded.c", "-DPRIVILEGED");
  const std::string Command =
      build("Guarded.c") + " execsPrivileged " + Privileged;
  ASSERT_EQ(chmod(Privileged.c_str(), S_ISUID | 0755), 0);
  asOrdinaryUser([&] {
    if (Program(Command).finish().Status != 0)
      GTEST_SKIP() << "set-uid has no effect here";
    // A limitation may end a run early.
    for (unsigned Bursts = 0; Bursts < 100 && !HasFailure();) {
      const TracedOutcome Traced = runTraced(Command, 100);
      EXPECT_EQ(Traced.Output, "done\n");
      Bursts += Traced.Bursts + 1;
    }
  });
}

/// Kills one tracer after another, each at some moment of its work.
void expectToSurviveTracers(const std::string &Command) {
  Program Subject(Command);
  Subject.waitUntilBusy();
  for (unsigned Round = 0; Round < 60; ++Round) {
    int Tracing[2];
    ASSERT_EQ(pipe(Tracing), 0);
    const pid_t Child = fork();
    if (Child == 0) {
      BurstTracer Tracer;
      while (Tracer.limitations().empty() &&
             !readMappings(Subject.id()).empty())
        if (Tracer.trace(Subject.id(), Subject.id()) &&
            write(Tracing[1], "!", 1) < 0)
          break;
      _exit(1);
    }
    close(Tracing[1]);
    char Proof = 0;
    const bool Traced = read(Tracing[0], &Proof, 1) == 1;
    usleep(Round * 7);
    kill(Child, SIGKILL);
    waitpid(Child, nullptr, 0);
    close(Tracing[0]);
    ASSERT_TRUE(Traced) << Subject.finish().Output;
  }
  EXPECT_EQ(Subject.finish().Output, "done\n");
}

TEST(Hazards, ProfilerKilled) {
  if (geteuid() != 0 &&
      readProcFile("/proc/sys/kernel/yama/ptrace_scope") > "1")
    GTEST_SKIP() << "Yama lets a process trace only its descendants";
  expectToSurviveTracers(build("Processes.c") + " compute");
  // This one gets injected system calls with every burst.
  expectToSurviveTracers(build("Resources.c") + " hasNoFiles");
}

TEST(Refusals, LeakCheck) {
  for (const auto &[Flags, Compiler] :
       {std::pair("-fsanitize=address", "clang-22"),
        {"-fsanitize=leak", "clang-22"},
        {"-fsanitize=address", "gcc"},
        {"-fsanitize=leak", "gcc"}})
    expectRefused(build("Processes.c", Flags, Compiler) + " compute",
                  "detect_leaks=0");
}

TEST(Refusals, SeccompFilter) {
  expectRefused(build("Guarded.c") + " sandboxed", "seccomp");
  expectRefused(build("Guarded.c") + " sandboxedLater", "seccomp");
}

TEST(Refusals, ProgramThatUsesPtrace) {
  expectRefused(build("Debugger.c"), "calls ptrace");
  expectRefused(build("Debugger.c", "-static"), "calls ptrace");
}

TEST(Refusals, NonDumpableProcess) {
  const std::string Command = build("Guarded.c") + " undumpable";
  asOrdinaryUser([&] { expectRefused(Command, "non-dumpable"); });
}

/// The limitations after many attempts, none of which may give a burst.
std::vector<std::string> refusalsOf(const Program &Subject) {
  BurstTracer Tracer;
  for (int Attempt = 0; Attempt < 20; ++Attempt)
    EXPECT_FALSE(Tracer.trace(Subject.id(), Subject.id()));
  return Tracer.limitations();
}

TEST(Refusals, AlreadyTraced) {
  Program Subject(build("Processes.c") + " compute");
  Subject.waitUntilBusy();
  ASSERT_EQ(ptrace(PTRACE_SEIZE, Subject.id(), 0, 0), 0);
  EXPECT_THAT(refusalsOf(Subject),
              ElementsAre(HasSubstr("is tracing it already")));
  EXPECT_EQ(Subject.finish().Output, "done\n");
}

TEST(Refusals, ThirtyTwoBitProgram) {
  const std::string Path = build("Spin32.s", "-m32 -static -nostdlib");
  const Program Subject(Path);
  while (!findMapping(readMappings(Subject.id()), Path) ||
         !findMapping(readMappings(Subject.id()), "[vdso]"))
    if (Subject.hasExited())
      GTEST_SKIP() << "this kernel runs no 32-bit programs";
  EXPECT_THAT(refusalsOf(Subject), ElementsAre(HasSubstr("32-bit")));
}

TEST(Refusals, ExitedProcessIsWorthNoSentence) {
  const Program Subject("true");
  while (!Subject.hasExited())
    usleep(100);
  EXPECT_THAT(refusalsOf(Subject), ElementsAre());
}

} // namespace
} // namespace tma::test
