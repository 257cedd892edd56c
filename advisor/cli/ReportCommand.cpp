#include "advisor/analyze/Analyze.h"
#include "advisor/cli/Advising.h"
#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/store/Store.h"
#include "profiler/profile/ProfileFile.h"

using namespace llvm;

namespace tma {

Expected<int> reportCommand(const Arguments &Args) {
  std::string Path = Args.Input;
  if (Path.empty())
    if (Error Failure = newestProfile(workingDirectory()).moveInto(Path))
      return Failure;
  if (Error Failure =
          joinErrors(checkOutput(Args.Output, Path), validate(Args.Verifying)))
    return Failure;

  Session S;
  if (Error Failure = loadProfile(Path).moveInto(S.Recorded))
    return Failure;
  Expected<Project> Proj = Project::discover(S.Recorded, Args.BuildDirectory);
  if (!Proj)
    return Proj.takeError();
  locateSources(S.Recorded, *Proj);

  Expected<bool> Complete = adviseOn(S, *Proj, Args, standardOutput());
  if (!Complete)
    return Complete.takeError();
  return *Complete ? 0 : Args.failureStatus();
}

} // namespace tma
