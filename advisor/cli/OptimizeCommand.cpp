#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/cli/Session.h"
#include "advisor/optimize/Optimizer.h"
#include "advisor/report/Wording.h"
#include "profiler/profile/ProfileFile.h"

using namespace llvm;

namespace tma {
namespace {

void tellOf(const Optimized &Result, const std::string &Output) {
  if (Result.EmptyCheck)
    tell(Severity::Warning,
         "the program showed no steady results, so little but its exit status "
         "was compared; print a checksum, or name your tests with --check");
  std::string Text = "Wrote " + Output;
  if (Result.Means.empty())
    Text += ", a plain copy: nothing was faster than the original";
  else if (Result.Outcome.Result == Verdict::Kind::NotTried)
    Text += " with " + Result.Means +
            ": checked, but --budget left no time to "
            "measure its speed";
  else
    Text += " with " + Result.Means + ": " +
            describeVerdict(Result.Outcome, {.EmptyCheck = Result.EmptyCheck});
  standardError() << printable(Text + ".") << '\n';
}

} // namespace

Expected<int> optimizeCommand(const Arguments &Args) {
  ProgressLine Line;
  OptimizeOptions Options{
      .Command = Args.Operands,
      .Binary = Args.Binaries.empty() ? "" : Args.Binaries.front(),
      .Output = Args.Output,
      .Pgo = Args.Pgo,
      .BuildDirectory = Args.BuildDirectory,
      .UseBolt = !Args.NoBolt,
      .BoltCommand = Args.Bolt,
      .Verifying = Args.Verifying,
      .Warn = [&](StringRef Message) {
        Line.show("");
        tell(Severity::Warning, Message);
      }};
  Options.Verifying.Progress = [&](StringRef Activity) { Line.show(Activity); };

  std::vector<std::string> Inputs = Args.Operands;
  Inputs.push_back(Args.Input);
  if (Error Failure = checkOutput(Args.Output, Inputs))
    return Failure;
  if (!Args.Input.empty())
    if (Error Failure = loadProfile(Args.Input).moveInto(Options.Training))
      return Failure;
  Expected<Optimizer> Prepared = Optimizer::prepare(Options);
  if (!Prepared)
    return Prepared.takeError();
  Line.show("");

  std::optional<Expected<Profile>> First;
  Expected<StartingState> Start =
      StartingState::capture([&] { First.emplace(recordProgram(Args)); });
  if (!*First) {
    consumeError(Start.takeError());
    return First->takeError();
  }
  const Profile &Training = **First;
  const int Status = Training.Recorded.ExitStatus;
  standardError() << Styled(Style::Bold, "tma-advise: ")
                  << printable(describeRun(Training.Recorded, Training.Events))
                  << '\n';

  Expected<Optimized> Result =
      Start ? Prepared->run(Training, *Start) : Start.takeError();
  Line.show("");
  if (!Result) {
    tell(Severity::Error, toString(Result.takeError()) + "\n" + Args.Output +
                              " was not written.");
    // A program that failed is the likelier cause.
    return Status != 0 ? Status : Args.failureStatus();
  }
  tellOf(*Result, Args.Output);
  return Status;
}

} // namespace tma
