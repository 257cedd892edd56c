#include "advisor/analyze/Caveats.h"
#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/cli/Session.h"
#include "advisor/report/Names.h"
#include "advisor/report/Wording.h"
#include "advisor/store/Store.h"
#include "profiler/profile/ProfileFile.h"

using namespace llvm;

namespace tma {
namespace {

/// Returns the path of the profile.
Expected<std::string> save(const Session &S, const Arguments &Args) {
  if (Args.Output.empty())
    return S.keepProfile();
  Error Failure = storeProfile(S.Recorded, Args.Output);
  if (!Failure)
    return Args.Output;
  // The run may have taken hours.
  if (const auto Rescued = expectedToOptional(S.keepProfile()))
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
  Expected<Session> S = Session::record(Args);
  if (!S)
    return S.takeError();
  Expected<std::string> Path = save(*S, Args);
  if (!Path)
    return Path.takeError();

  const Profile &P = S->Recorded;
  const std::string Here = workingDirectory();
  standardError() << Styled(Style::Bold, "tma-advise: ")
                  << printable(describeRun(P.Recorded)) << '\n';
  append_range(S->Warnings, caveatsOf(P, Here));
  for (const std::string &Warning : S->Warnings)
    tell(Severity::Warning, Warning);
  std::vector<std::string> Next = {"tma-advise", "report"};
  if (expectedToOptional(newestProfile(Here)) != *Path)
    Next.insert(Next.end(), {"-i", pathFrom(Here, *Path)});
  append_range(Next, Args.Lasting);
  standardError() << printable("Wrote " + pathFrom(Here, *Path) +
                               ". For advice: " + shellLine(Next))
                  << '\n';
  return P.Recorded.ExitStatus;
}

} // namespace tma
