#include "advisor/analyze/Analyze.h"
#include "advisor/analyze/Caveats.h"
#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/cli/Recording.h"
#include "advisor/report/Names.h"
#include "advisor/report/Wording.h"
#include "advisor/store/Store.h"
#include "profiler/profile/ProfileFile.h"

using namespace llvm;

namespace tma {
namespace {

/// Returns the path of the profile.
Expected<std::string> save(Profile &P, const Arguments &Args) {
  Expected<Project> Proj = Project::discover(P, Args.BuildDirectory);
  if (!Proj)
    return Proj.takeError();
  locateSources(P, *Proj);
  if (Args.Output.empty())
    return keepProfile(P, *Proj);
  Error Failure = storeProfile(P, Args.Output);
  if (!Failure)
    return Args.Output;
  // The run may have taken hours.
  if (const auto Rescued = expectedToOptional(keepProfile(P, *Proj)))
    return createStringError(toString(std::move(Failure)) +
                             "\nThe profile is in " + *Rescued + " instead.");
  return Failure;
}

} // namespace

Expected<int> recordCommand(const Arguments &Args) {
  if (Args.Output == "-")
    return createStringError(
        "stdout belongs to the program; name a file for the profile with -o");
  if (Error Failure = checkOutput(Args.Output, Args.Operands))
    return Failure;
  Expected<Profile> P = recordProgram(Args);
  if (!P)
    return P.takeError();
  Expected<std::string> Path = save(*P, Args);
  if (!Path)
    return Path.takeError();

  const std::string Here = workingDirectory();
  standardError() << Styled(Style::Bold, "tma-advise: ")
                  << printable(describeRun(P->Recorded)) << '\n';
  for (const std::string &Caveat : caveatsOf(*P, Here))
    tell(Severity::Warning, Caveat);
  std::vector<std::string> Next = {"tma-advise", "report"};
  if (expectedToOptional(newestProfile(Here)) != *Path)
    Next.insert(Next.end(), {"-i", pathFrom(Here, *Path)});
  append_range(Next, Args.Lasting);
  standardError() << printable("Wrote " + pathFrom(Here, *Path) +
                               ". For advice: " + shellLine(Next))
                  << '\n';
  return P->Recorded.ExitStatus;
}

} // namespace tma
