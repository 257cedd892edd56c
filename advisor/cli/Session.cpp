#include "advisor/cli/Session.h"

#include "advisor/analyze/Analyze.h"
#include "advisor/apply/Apply.h"
#include "advisor/cli/Console.h"
#include "advisor/store/Store.h"
#include "profiler/profile/ProfileFile.h"

using namespace llvm;

namespace tma {

Expected<std::string> keepAt(StringRef Root, const Profile &P) {
  Expected<Store> S = Store::create(Root);
  if (!S)
    return S.takeError();
  std::string Path = S->newProfilePath();
  if (Error Failure = storeProfile(P, Path))
    return Failure;
  S->associate(workingDirectory());
  return Path;
}

Expected<Profile> recordProgram(const Arguments &Args) {
  if (Args.Pid && !Args.Duration && standardError().is_displayed())
    tell(Severity::Note,
         "recording process " + Twine(Args.Pid) + "; Ctrl-C ends that alone");
  RecordOptions Options{.Program = {.Command = Args.Operands},
                        .Pid = Args.Pid,
                        .Duration =
                            Args.Duration.value_or(std::chrono::seconds(0)),
                        .Source = Args.Evidence,
                        .Events = Args.Events,
                        .LeaveMemory = Args.Action == Subcommand::Record};
  Options.ForTraining = Args.Training || Args.Action == Subcommand::Optimize;
  Expected<Profile> Recorded = record(Options);
  // The program's last line may lack its end.
  if (Recorded && standardError().is_displayed())
    standardError() << '\n';
  return Recorded;
}

Expected<Session> Session::record(const Arguments &Args) {
  std::optional<Expected<Profile>> Recorded;
  const auto Run = [&] { Recorded.emplace(recordProgram(Args)); };
  StartingState Start;
  std::string NoReruns;
  if (!Args.Verify && !Args.Fix && !Args.Causal)
    Run();
  else if (Error Failure = StartingState::capture(Run).moveInto(Start))
    NoReruns = toString(std::move(Failure));
  if (!*Recorded)
    return Recorded->takeError();

  Expected<Session> S = open(std::move(**Recorded), Args);
  if (S) {
    S->Fresh = true;
    S->Start = std::move(Start);
    S->NoReruns = std::move(NoReruns);
  }
  return S;
}

Expected<Session> Session::open(Profile Recorded, const Arguments &Args) {
  Expected<Project> Proj = Project::discover(Recorded, Args.BuildDirectory);
  if (!Proj)
    return Proj.takeError();
  Session S{std::move(Recorded), std::move(*Proj)};
  if (const std::optional<Store> Kept = Store::open(S.Proj.root())) {
    Expected<std::string> Recovered = recoverChanges(Kept->directory());
    if (!Recovered)
      S.Warnings.push_back(toString(Recovered.takeError()));
    else if (!Recovered->empty())
      S.Warnings.push_back(*Recovered);
  }
  locateSources(S.Recorded, S.Proj);
  return S;
}

Expected<std::string> Session::keepProfile() const {
  Expected<std::string> Path = keepAt(Proj.root(), Recorded);
  if (Path)
    return Path;
  if (auto Here = expectedToOptional(keepAt(workingDirectory(), Recorded))) {
    consumeError(Path.takeError());
    return *Here;
  }
  return createStringError(
      "the profile was not kept: " + toString(Path.takeError()) +
      "; `tma-advise record -o FILE` writes it elsewhere");
}

} // namespace tma
