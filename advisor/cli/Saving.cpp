#include "advisor/cli/Saving.h"

#include "advisor/analyze/Caveats.h"
#include "advisor/cli/Console.h"
#include "advisor/cli/Session.h"
#include "advisor/report/Names.h"
#include "advisor/report/Wording.h"
#include "advisor/store/Store.h"
#include "profiler/profile/ProfileFile.h"

using namespace llvm;

namespace tma {
namespace {

/// The one repository that holds all sources, each where the compiler saw it.
std::optional<std::string> plainRoot(const Profile &P) {
  std::set<std::string> Roots;
  for (const Unit &U : P.Units) {
    if (U.File == NoIndex || !P.Files[U.File].Hash)
      return std::nullopt;
    Roots.insert(
        projectRootAround(sys::path::parent_path(P.Files[U.File].Path)));
  }
  if (Roots.size() != 1 || !sys::fs::exists(*Roots.begin() + "/.git"))
    return std::nullopt;
  return *Roots.begin();
}

/// Finding the project reads its build tree, which can take longer than all
/// else that recording costs. So that is the last resort.
Expected<std::string> keep(const Profile &P, const Arguments &Args) {
  if (const std::optional<std::string> Root = plainRoot(P))
    if (const auto Path = expectedToOptional(keepAt(*Root, P)))
      return *Path;
  Expected<Session> S = Session::open(P, Args);
  if (!S)
    return S.takeError();
  for (const std::string &Warning : S->Warnings)
    tell(Severity::Warning, Warning);
  return S->keepProfile();
}

/// Returns the path of the profile.
Expected<std::string> save(const Profile &P, const Arguments &Args) {
  if (Args.Output.empty())
    return keep(P, Args);
  Error Failure = storeProfile(P, Args.Output);
  if (!Failure)
    return Args.Output;
  // The run may have taken hours.
  if (const auto Rescued = expectedToOptional(keep(P, Args)))
    return createStringError(toString(std::move(Failure)) +
                             "\nThe profile is in " + *Rescued + " instead.");
  return Failure;
}

} // namespace

Error checkProfileOutput(StringRef Path, ArrayRef<std::string> Inputs) {
  if (Path == "-")
    return createStringError(
        "a profile cannot go to stdout; name a file for it with -o");
  return checkOutput(Path, Inputs);
}

Error saveAndTell(const Profile &P, const Arguments &Args) {
  Expected<std::string> Path = save(P, Args);
  if (!Path)
    return Path.takeError();

  const std::string Here = workingDirectory();
  standardError() << Styled(Style::Bold, "tma-advise: ")
                  << printable(describeRun(P.Recorded, P.Events)) << '\n';
  for (const std::string &Warning : caveatsOf(P, Here))
    tell(Severity::Warning, Warning);
  std::vector<std::string> Next = {"tma-advise", "report"};
  if (expectedToOptional(newestProfile(Here)) != *Path)
    Next.insert(Next.end(), {"-i", pathFrom(Here, *Path)});
  append_range(Next, Args.Lasting);
  standardError() << printable("Wrote " + pathFrom(Here, *Path) +
                               ". For advice: " + shellLine(Next))
                  << '\n';
  return Error::success();
}

} // namespace tma
