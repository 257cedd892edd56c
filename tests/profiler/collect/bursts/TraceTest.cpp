// What bursts say must be what the program did.
#include "profiler/collect/process/MappedFile.h"
#include "tests/profiler/collect/bursts/Harness.h"
#include "tests/profiler/collect/bursts/RandomProgram.h"
#include "tests/profiler/collect/bursts/SingleStepper.h"

#include <fstream>
#include <gmock/gmock.h>
#include <thread>

using namespace llvm;

namespace tma::test {
namespace {

struct Agreement {
  bool IsComplete = false;
  size_t Events = 0;
  size_t FirstDifference = 0;
};

/// Follows the burst along the steps, which repeat, from the one at First.
Agreement compareFrom(size_t First, ArrayRef<Step> Steps, const Burst &B) {
  ArrayRef<TakenBranch> Branches = B.Branches;
  ArrayRef<DataAccess> Accesses = B.Accesses;
  Agreement Result;
  for (size_t &At = Result.FirstDifference = First;;
       At = (At + 1) % Steps.size()) {
    const Step &S = Steps[At];
    Result.IsComplete = Branches.empty() && Accesses.empty() && S.Pc == B.End;
    if (Result.IsComplete)
      return Result;
    for (DataAccess Expected : S.Accesses) {
      if (Accesses.empty())
        return Result;
      Expected.Reads = Accesses.front().Reads;
      Expected.Writes = Accesses.front().Writes;
      if (Accesses.consume_front() != Expected)
        return Result;
    }
    if (S.Branch && (Branches.empty() || Branches.consume_front() != *S.Branch))
      return Result;
    ++Result.Events;
  }
}

testing::AssertionResult isStretchOf(ArrayRef<Step> Steps, const Burst &B) {
  Agreement Best;
  for (const auto &[First, S] : enumerate(Steps)) {
    if (S.Pc != B.Start)
      continue;
    const Agreement Found = compareFrom(First, Steps, B);
    // A burst may begin halfway through a repeated instruction, which is one
    // step.
    if (Found.IsComplete || (Found.Events == 0 && S.Text.starts_with("rep")))
      return testing::AssertionSuccess();
    if (Found.Events >= Best.Events)
      Best = Found;
  }
  const Step &S = Steps[Best.FirstDifference];
  return testing::AssertionFailure()
         << formatv("differs after {0} steps, at {1:x}: {2}", Best.Events, S.Pc,
                    S.Text)
                .str();
}

Burst takeBurst(BurstTracer &Tracer, const Program &Subject,
                unsigned Length = BurstTracer::DefaultLength) {
  while (!Subject.hasExited() && Tracer.limitations().empty())
    if (std::optional<Burst> Taken =
            Tracer.trace(Subject.id(), Subject.id(), Length))
      return std::move(*Taken);
  throw std::runtime_error("the program died or was refused");
}

/// Sends a stream of signals, which end bursts at arbitrary instructions.
class Heckler {
public:
  explicit Heckler(pid_t Target)
      : Sender([Target](const std::stop_token &Stop) {
          for (; !Stop.stop_requested(); usleep(200))
            kill(Target, SIGWINCH);
        }) {}

private:
  std::jthread Sender;
};

void expectAgreement(const std::string &Period) {
  const std::string Binary = build("Periodic.c", "-static " + Period);
  Program Subject(Binary);
  Subject.waitUntilBusy();
  const std::vector<Step> Steps = stepOnePeriod(Subject.id(), Binary);

  BurstTracer Tracer;
  unsigned Full = 0;
  for (unsigned N = 0; N < 40; ++N) {
    const Burst Taken = takeBurst(
        Tracer, Subject, N % 2 ? BurstTracer::DefaultLength : 1 + N * 13);
    Full += Taken.Full;
    ASSERT_TRUE(isStretchOf(Steps, Taken));
  }
  EXPECT_GE(Full, 30U);

  const Heckler Signals(Subject.id());
  for (unsigned N = 0; N < 40; ++N)
    ASSERT_TRUE(
        isStretchOf(Steps, takeBurst(Tracer, Subject, BurstTracer::MaxLength)));
  const Outcome Traced = Subject.finish();
  EXPECT_EQ(Traced.Status, 0);
  EXPECT_EQ(Traced.Output, Program(Binary).finish().Output);
}

void expectRandomAgreement(Extension Level, unsigned Seeds) {
  for (unsigned Seed = 1; Seed <= Seeds; ++Seed) {
    const std::string Source =
        scratchPath(formatv("period-{0}-{1}.s", to_underlying(Level), Seed));
    SCOPED_TRACE(Source);
    std::ofstream(Source) << randomPeriod(Seed, Level);
    expectAgreement(Source);
  }
}

TEST(Trace, AgreesWithSingleSteppingCompiledCode) {
  expectAgreement("tests/profiler/collect/bursts/Inputs/Algorithms.c");
}

TEST(Trace, AgreesOnRandomInstructions) {
  expectRandomAgreement(Extension::Baseline, 2);
}

TEST(Trace, AgreesOnAvx2Gathers) {
  if (!__builtin_cpu_supports("avx2"))
    GTEST_SKIP() << "this CPU has no AVX2";
  expectRandomAgreement(Extension::Avx2, 2);
}

TEST(Trace, AgreesOnAvx512GathersAndScatters) {
  if (!__builtin_cpu_supports("avx512vl"))
    GTEST_SKIP() << "this CPU has no AVX-512; TranslationTest checks the code "
                    "without running it";
  expectRandomAgreement(Extension::Avx512, 2);
}

TEST(Trace, TheFirstBurstIsAlreadyFull) {
  for (const std::string &Command :
       {build("Processes.c") + " compute",
        build("Periodic.c",
              "tests/profiler/collect/bursts/Inputs/Algorithms.c")}) {
    const Program Subject(Command);
    Subject.waitUntilBusy();
    BurstTracer Tracer;
    const Burst First = takeBurst(Tracer, Subject);
    EXPECT_TRUE(First.Full) << Command;
    EXPECT_GT(First.Branches.size(), 2000U);
    EXPECT_GT(First.Accesses.size(), 3000U);
    EXPECT_EQ(First.Process, Subject.id());
    EXPECT_EQ(First.Thread, Subject.id());
  }
}

TEST(Trace, ABurstOfBranchesHasNoAccesses) {
  const Program Subject(build("Processes.c") + " compute");
  Subject.waitUntilBusy();
  BurstTracer Tracer;
  std::optional<Burst> Taken;
  while (!(Taken && Taken->Full) && !Subject.hasExited())
    Taken = Tracer.trace(Subject.id(), Subject.id(), BurstTracer::DefaultLength,
                         Burst::Detail::Branches);
  ASSERT_TRUE(Taken);
  EXPECT_GT(Taken->Branches.size(), 2000U);
  EXPECT_TRUE(Taken->Accesses.empty());
  EXPECT_GT(Taken->Running.count(), 0);
}

TEST(Trace, LearnsWhereABinaryRunsAndDoesNotTrustIt) {
  const std::string Folder = scratchPath("known-code");
  const std::string Binary =
      build("Periodic.c",
            "-static tests/profiler/collect/bursts/Inputs/Algorithms.c");
  Program Subject(Binary);
  Subject.waitUntilBusy();
  const std::vector<Step> Steps = stepOnePeriod(Subject.id(), Binary);
  BurstTracer First(Folder);
  while (!takeBurst(First, Subject).Full)
    ;
  First.storeKnownCode();

  const std::vector<Mapping> Mappings = readMappings(Subject.id());
  const Mapping &Text = *mappingAt(Mappings, Steps.front().Pc);
  KnownCode Stored(Folder);
  KnownCode::Blocks &Blocks =
      Stored.of(MappedFile::open(Subject.id(), Text)->identity());
  const auto Ran = [&](uint32_t Offset) {
    return any_of(Steps, [&](const Step &S) {
      return S.Pc == Text.Start - Text.FileOffset + Offset;
    });
  };
  EXPECT_GT(count_if(Blocks.offsets(), Ran), 100);

  // Most of these lie within instructions.
  for (const uint32_t Offset : Blocks.offsets().vec())
    for (const int Skew : {-1, 1, 2, 1 << 30})
      Blocks.add(Offset + Skew);
  Stored.store();
  BurstTracer Second(Folder);
  for (unsigned N = 0; N < 5; ++N) {
    ASSERT_TRUE(isStretchOf(Steps, takeBurst(Second, Subject)));
    while (Second.translateAhead())
      ;
  }
  EXPECT_EQ(Subject.finish().Output, Program(Binary).finish().Output);
}

} // namespace
} // namespace tma::test
