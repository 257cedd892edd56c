#include "advisor/verify/Trials.h"

#include "advisor/verify/speed/Race.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>
#include <filesystem>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

// Before a difference is blamed on an edit, the original gets this many runs in
// all to show it too, and more if they take little time.
constexpr size_t RunsToLearn = 5, MaxQuickRuns = 12;
constexpr auto TimeForQuickRuns = 500ms;

/// Generous, since the machine may be busy.
Seconds patienceFor(Seconds Usual) { return 5 * Usual + 3s; }

Error wrong(const Twine &Detail) {
  return make_error<Rejection>(Verdict::Kind::Wrong, Detail);
}

/// The end of a command's output, for a message.
std::string lastLines(StringRef Output) {
  constexpr size_t Bytes = 600;
  Output = Output.rtrim();
  if (Output.size() > Bytes)
    Output =
        Output.take_back(Bytes).drop_until([](char C) { return C == '\n'; });
  return Output.empty() ? "" : ":\n" + Output.ltrim('\n').str();
}

} // namespace

std::string describeTolerance(double Tolerance) {
  std::string Words;
  raw_string_ostream(Words)
      << format("decimals may differ by %g%%", 100 * Tolerance);
  return Words;
}

Error tryRerunning() {
  if (Error Failure = StartingState::capture([] {}).takeError())
    return Failure;
  Expected<View> Scratch = View::create();
  if (!Scratch)
    return Scratch.takeError();
  return Scratch->run({.Arguments = {"true"}, .Directory = "/"}).takeError();
}

Error checkRepeatable(const Run &First) {
  constexpr int KilledBySignal = 128;
  if (First.AttachedTo != 0)
    return createStringError(
        "the profile is of a process that was already running, so there is no "
        "run to repeat; record a command that ends by itself");
  if (is_contained({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGKILL},
                   First.ExitStatus - KilledBySignal))
    return createStringError("the program was stopped from outside; verifying "
                             "takes a run that ends by itself");
  for (const std::string &Word : drop_begin(First.Command)) {
    std::error_code Failed;
    if (is_fifo(std::filesystem::path(First.Directory) / Word, Failed) &&
        Word != "/dev/stdin" && Word != "/dev/stdout" && Word != "/dev/stderr")
      return createStringError(Word + " is a pipe, which a rerun cannot read "
                                      "again; use a file or stdin");
  }
  return Error::success();
}

Expected<std::unique_ptr<Trials>>
Trials::create(ArrayRef<std::string> Files, const Project &P, const Run &First,
               const StartingState &Start, const VerifyOptions &Options) {
  Expected<Rebuilder> Builder =
      Rebuilder::create(P, First.Directory, Options.BuildCommand);
  if (!Builder)
    return Builder.takeError();
  std::unique_ptr<Trials> T(
      new Trials(std::move(*Builder), First, Start, Options));
  Expected<Variant> Build = T->Builder->baseline(Files);
  if (!Build)
    return Build.takeError();
  if (Error Failure = T->versionOf(std::move(*Build)).moveInto(T->Baseline))
    return Failure;
  return T;
}

Expected<std::unique_ptr<Trials>> Trials::create(const Run &First,
                                                 const StartingState &Start,
                                                 const VerifyOptions &Options) {
  Expected<View> AsOnDisk = View::create();
  if (!AsOnDisk)
    return AsOnDisk.takeError();
  std::unique_ptr<Trials> T(new Trials(std::nullopt, First, Start, Options));
  if (Error Failure =
          T->versionOf({std::move(*AsOnDisk)}).moveInto(T->Baseline))
    return Failure;
  return T;
}

Expected<std::shared_ptr<Version>> Trials::versionOf(Variant Build) const {
  Expected<Rerunner> Program = Rerunner::create(Build.Files, First, Start);
  if (!Program)
    return Program.takeError();
  return std::make_shared<Version>(
      Version{std::move(Build), std::move(*Program)});
}

Expected<std::shared_ptr<Version>>
Trials::build(const FileContents &Sources,
              const std::vector<std::string> &Flags, const Version &Rival) {
  Expected<Variant> Build =
      Flags.empty() ? Builder->rebuild(Sources) : Builder->withFlags(Flags);
  if (!Build)
    return make_error<Rejection>(Verdict::Kind::DoesNotBuild,
                                 toString(Build.takeError()));
  if (sameMachineCode(*Build, Rival.Build))
    return make_error<Rejection>(Verdict::Kind::SameCode, "");
  return versionOf(std::move(*Build));
}

Expected<Observation> Trials::runOriginal(const Rerunner &Program) const {
  const Seconds Timeout = 2 * patienceFor(Seconds(First.WallSeconds));
  Expected<Observation> Seen = Program.run(Timeout);
  if (Seen && Seen->Ended.TimedOut)
    return createStringError(formatv(
        "run again without any edit, the program did not end within {0:f0} s; "
        "verifying takes a run that ends by itself and can be repeated",
        Timeout.count()));
  return Seen;
}

Error Trials::meetOriginal() {
  if (Original)
    return Error::success();
  Expected<Observation> Seen = runOriginal(Baseline->Program);
  if (!Seen)
    return Seen.takeError();
  if (Seen->Ended.ExitStatus != First.ExitStatus) {
    const auto Complaint = MemoryBuffer::getFile(Seen->Stderr.path());
    return createStringError(formatv(
        "{0} without any edit, the program exits with status {1}, not {2} as "
        "it did at first{3}",
        baselineIsUsersCode() ? "run again" : "rebuilt and run again",
        Seen->Ended.ExitStatus, First.ExitStatus,
        lastLines(Complaint ? (*Complaint)->getBuffer() : "")));
  }

  if (First.WallSeconds > patienceFor(Seconds(Seen->Ended.WallSeconds)).count())
    Notes.push_back(formatv(
        "The first run took {0:f1} s and a rerun {1:f1} s, so they may not do "
        "the same work. The verdicts are for the reruns.",
        First.WallSeconds, Seen->Ended.WallSeconds));

  if (Options.Metric.empty())
    Score = Metric::recognise(Seen->streams());
  else if (Error Failure = Metric::fromPattern(Options.Metric).moveInto(Score))
    return Failure;
  if (!costOf(*Seen))
    return createStringError("--metric '" + Options.Metric +
                             "' finds no positive number in any line of the "
                             "program's stdout or stderr");
  if (Score && Options.Metric.empty())
    Notes.push_back("Speed is the geometric mean of the times that Google "
                    "Benchmark reports.");
  Original.emplace(std::move(*Seen), Score.get());
  if (Error Failure = compareWithUsersBinary())
    return Failure;
  return checkBaseline();
}

Error Trials::compareWithUsersBinary() {
  if (baselineIsUsersCode())
    return Error::success();
  Expected<View> AsOnDisk = View::create();
  if (!AsOnDisk)
    return AsOnDisk.takeError();
  Expected<Rerunner> Program = Rerunner::create(*AsOnDisk, First, Start);
  if (!Program)
    return Program.takeError();
  Expected<Observation> Seen = runOriginal(*Program);
  if (!Seen)
    return Seen.takeError();
  std::optional<std::string> Difference;
  if (Error Failure = difference(*Seen).moveInto(Difference))
    return Failure;

  constexpr double MuchFaster = 1.5;
  const double Ratio = Original->slowest().count() / Seen->Ended.WallSeconds;
  BaselineIsFaithful = !Difference;
  if (Difference)
    Notes.push_back(
        "Your binary does not behave like the program rebuilt without edits: " +
        *Difference +
        ". The verdicts are for the rebuilt program, and no edit is written; "
        "--build says how to build yours.");
  else if (std::max(Ratio, 1 / Ratio) > MuchFaster)
    Notes.push_back(formatv(
        "Rebuilt without edits, the program has other machine code than your "
        "binary and took {0:f1} times as long. The verdicts are for the "
        "rebuilt "
        "program; --build says how to build yours.",
        Ratio));
  return Error::success();
}

/// It comes after a run, so that it may look at what that version wrote.
Expected<CheckResult> Trials::runCheck(const Version &V,
                                       std::optional<Seconds> Timeout) {
  Expected<Observation> Seen = V.Program.run(timeout());
  if (!Seen)
    return Seen.takeError();
  if (!Builder)
    return checkAsItIs(Seen->Files, Options.CheckCommand, First.Directory,
                       Timeout);
  return Builder->check(
      {std::move(Seen->Files), V.Build.Binaries, V.Build.Edits},
      Options.CheckCommand, Timeout);
}

Error Trials::checkBaseline() {
  if (Options.CheckCommand.empty())
    return Error::success();
  const Clock::time_point Began = Clock::now();
  Expected<CheckResult> Result = runCheck(*Baseline, std::nullopt);
  CheckTook = Clock::now() - Began;
  if (!Result)
    return Result.takeError();
  if (!Result->Passed)
    return createStringError("--check fails even without any edit" +
                             lastLines(Result->Output));
  return Error::success();
}

Error Trials::check(const Version &V) {
  if (Options.CheckCommand.empty())
    return Error::success();
  if (Error Failure = meetOriginal())
    return Failure;
  Expected<CheckResult> Result = runCheck(V, patienceFor(CheckTook));
  if (!Result)
    return wrong("--check cannot run: " + toString(Result.takeError()));
  return Result->Passed ? Error::success()
                        : wrong("--check fails" + lastLines(Result->Output));
}

std::optional<double> Trials::costOf(const Observation &Seen) const {
  return Score ? Score->cost(Seen.streams()) : Seen.Ended.WallSeconds;
}

Expected<double> Trials::runBaseline() {
  Expected<Observation> Seen = runOriginal(Baseline->Program);
  if (!Seen)
    return Seen.takeError();
  const std::optional<double> Cost = costOf(*Seen);
  if (!Cost)
    return createStringError("the program prints its score only in some runs");
  Original->learn(std::move(*Seen));
  return *Cost;
}

Expected<std::optional<std::string>> Trials::difference(const Observation &Seen,
                                                        double Tolerance) {
  const Clock::time_point Began = Clock::now();
  std::optional<std::string> Found = Original->difference(Seen, Tolerance);
  // At least one run is fresh, since the date may have changed.
  for (size_t Fresh = 0;
       Found &&
       (Fresh == 0 || Original->runs() < RunsToLearn ||
        (Fresh < MaxQuickRuns && Clock::now() < Began + TimeForQuickRuns));
       ++Fresh) {
    if (Error Failure = runBaseline().takeError())
      return Failure;
    Found = Original->difference(Seen, Tolerance);
  }
  return Found;
}

Seconds Trials::timeout() const { return patienceFor(Original->slowest()); }

Expected<double> Trials::cost(const Version &V) {
  if (Error Failure = meetOriginal())
    return Failure;
  if (&V == Baseline.get())
    return runBaseline();
  Expected<Observation> Seen = V.Program.run(timeout());
  if (!Seen)
    return Seen.takeError();
  if (Seen->Ended.TimedOut)
    return wrong(formatv("it hangs, or is far slower: stopped after {0:f1} s",
                         timeout().count()));
  std::optional<std::string> Difference;
  if (Error Failure = difference(*Seen, V.Tolerance).moveInto(Difference))
    return Failure;
  if (Difference && V.Tolerance > 0)
    return wrong(*Difference + " (" + describeTolerance(V.Tolerance) +
                 "; --tolerance sets that)");
  if (Difference)
    return wrong(*Difference);
  if (const std::optional<double> Cost = costOf(*Seen))
    return *Cost;
  return wrong("it prints no score");
}

Expected<bool> Trials::baselineIsFaithful() {
  if (!baselineIsUsersCode())
    if (Error Failure = meetOriginal())
      return Failure;
  return BaselineIsFaithful;
}

Expected<bool> Trials::checkIsEmpty() {
  if (Error Failure = meetOriginal())
    return Failure;
  if (!Options.CheckCommand.empty())
    return false;
  while (Original->runs() < Behaviour::MinSamples)
    if (Error Failure = runBaseline().takeError())
      return Failure;
  return !Original->showsResults();
}

} // namespace tma
