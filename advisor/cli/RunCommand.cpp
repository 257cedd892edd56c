// The default command: record, then report.
#include "advisor/analyze/Analyze.h"
#include "advisor/cli/Advising.h"
#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/cli/Recording.h"

using namespace llvm;

namespace tma {

Expected<int> runCommand(const Arguments &Args) {
  if (Error Failure = joinErrors(checkOutput(Args.Output, Args.Operands),
                                 validate(Args.Verifying)))
    return Failure;

  Session S{.Fresh = true};
  std::optional<Expected<Profile>> Recorded;
  const auto Record = [&] { Recorded.emplace(recordProgram(Args)); };
  if (!Args.Verify && !Args.Fix)
    Record();
  else if (Error Failure = StartingState::capture(Record).moveInto(S.Start))
    S.NoReruns = toString(std::move(Failure));
  if (Error Failure = std::move(*Recorded).moveInto(S.Recorded))
    return Failure;

  // The program's last line may lack its end.
  if (standardError().is_displayed())
    standardError() << '\n';

  Expected<Project> Proj = Project::discover(S.Recorded, Args.BuildDirectory);
  if (!Proj)
    return Proj.takeError();
  locateSources(S.Recorded, *Proj);
  if (Error Failure = keepProfile(S.Recorded, *Proj).takeError())
    S.Warnings.push_back(toString(std::move(Failure)));

  Expected<bool> Complete = adviseOn(S, *Proj, Args, standardError());
  if (!Complete)
    return Complete.takeError();
  return *Complete ? S.Recorded.Recorded.ExitStatus : Args.failureStatus();
}

} // namespace tma
