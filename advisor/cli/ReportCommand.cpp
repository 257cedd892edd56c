#include "advisor/cli/Advising.h"
#include "advisor/cli/Annotating.h"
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

  Expected<Profile> Recorded = loadProfile(Path);
  if (!Recorded)
    return Recorded.takeError();
  if (Error Failure = checkBinaries(*Recorded, Args))
    return Failure;
  Expected<Session> S = Session::open(std::move(*Recorded), Args);
  if (!S)
    return S.takeError();
  if (!Args.Annotate)
    return adviseOn(*S, Args, standardOutput());
  if (Error Failure = annotate(*S, Args))
    return Failure;
  return 0;
}

} // namespace tma
