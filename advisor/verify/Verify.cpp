// First each finding's fixes are tried alone on the original. The best that may
// be written becomes the first step. A fix moves the bottleneck, so that
// version is profiled and advised on anew, its findings are tried on top of it,
// and so on until none pays or the budget is spent.
#include "advisor/verify/Verify.h"

#include "advisor/verify/Contest.h"
#include "advisor/verify/Jumps.h"
#include "advisor/verify/Rivals.h"
#include "advisor/verify/Sources.h"
#include "advisor/verify/rerun/Reprofile.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

/// Time for a search on a quick program, and for at least one verdict on a
/// program that is slow to run or to build.
Seconds defaultBudget(Seconds Run, Seconds Build) {
  return 2min + 30 * Run + 10 * Build;
}

Clock::time_point after(Clock::time_point Start, Seconds Time) {
  return Start + std::chrono::duration_cast<Clock::duration>(Time);
}

bool roundsDifferently(const Fix &F) {
  return any_of(F.Assumptions, [](StringRef Name) {
    return is_contained({"reassociation", "reciprocal", "fp-contraction"},
                        Name);
  });
}

/// On the time for verifying. Even a small finding's fixes have to be built.
double claimOf(const Finding &F) {
  constexpr double Least = 0.1;
  return F.Fixes.empty() ? 0 : std::max(F.Share, Least);
}

class Search {
public:
  Search(const Project &P, const VerifyOptions &Options)
      : P(P), Options(Options) {}

  Expected<Verification> run(ArrayRef<Finding> Findings, const Run &First,
                             const StartingState &Start) {
    Result.Verdicts.resize(Findings.size());
    std::set<std::string> Files;
    for (const auto &[F, V] : zip(Findings, Result.Verdicts))
      for (const Fix &Alternative : F.Fixes)
        if (const Edit *Foreign = foreignEdit(Alternative))
          V.Detail = Foreign->File + " is not the project's own file";
        else
          for (const Edit &E : Alternative.Edits)
            Files.insert(E.File);
    for (const Finding &F : Findings)
      if (!F.Builds.empty())
        Files.insert(F.Where.File);
    if (Files.empty())
      return Result;
    for (const Finding &F : Findings)
      LargestClaim = std::max(LargestClaim, claimOf(F));
    if (Error Failure = prepare({Files.begin(), Files.end()}, First, Start))
      return Failure;
    if (Error Failure = tryEachAlone(Findings))
      return Failure;
    if (Error Failure = stack())
      return Failure;
    if (Error Failure = tryFlags(Findings))
      return Failure;
    if (Error Failure = conclude())
      return Failure;
    return Result;
  }

private:
  /// A fix that was faster than the version that it was tried on.
  struct Win {
    Step Made;
    std::shared_ptr<Version> Built;
  };

  void progress(const Twine &What) const {
    if (Options.Progress)
      Options.Progress(What.str());
  }

  const Edit *foreignEdit(const Fix &F) const {
    const auto Found =
        find_if(F.Edits, [&](const Edit &E) { return !P.isOwn(E.File); });
    return Found == F.Edits.end() ? nullptr : &*Found;
  }

  Error prepare(const std::vector<std::string> &Files, const Run &First,
                const StartingState &Start) {
    if (Error Failure = checkRepeatable(First))
      return Failure;
    for (const std::string &File : Files)
      if (Error Failure = Texts.original(File).takeError())
        return Failure;
    progress("rebuilding without edits");
    const Clock::time_point Began = Clock::now();
    if (Error Failure =
            Trials::create(Files, P, First, Start, Options).moveInto(Runs))
      return Failure;
    Current = Runs->baseline();
    Deadline =
        after(Began, Options.Budget.value_or(defaultBudget(
                         Seconds(First.WallSeconds), Clock::now() - Began)));
    return Error::success();
  }

  Deadlines partOfTimeLeft(double Part) const {
    const Clock::time_point Now = Clock::now();
    return {after(Now, (Deadline - Now) * Part), Deadline};
  }

  /// For the first of them. Time goes to each by its share of the run, with as
  /// much as the largest claims kept for the steps that follow.
  Deadlines timeFor(ArrayRef<Finding> Waiting) const {
    double Sum = 0;
    for (const Finding &F : Waiting)
      Sum += claimOf(F);
    return partOfTimeLeft(claimOf(Waiting.front()) / (Sum + LargestClaim));
  }

  Expected<bool> mayBeWritten(const Fix &F) {
    // A flag that the rebuild lacks may be missing from the proof too.
    if (Expected<bool> Faithful = Runs->baselineIsFaithful();
        !Faithful || !*Faithful)
      return Faithful;
    if (F.Level != Safety::Assumed)
      return F.Level != Safety::Advice;
    if (F.Assumptions.empty() || !all_of(F.Assumptions, [&](const auto &Name) {
          return is_contained(Options.Assumptions, Name);
        }))
      return false;
    Expected<bool> Empty = Runs->checkIsEmpty();
    if (!Empty)
      return Empty.takeError();
    return !*Empty;
  }

  /// Tries on the current version those fixes that may, or may not, be written.
  /// Nothing if there are none.
  Expected<std::optional<Contest>> contest(const Finding &F, bool Writable,
                                           Deadlines Until) {
    std::vector<CandidateFix> Candidates;
    for (const auto &[Index, Alternative] : enumerate(F.Fixes)) {
      if (Alternative.Edits.empty() || foreignEdit(Alternative))
        continue;
      Expected<bool> May = mayBeWritten(Alternative);
      if (!May)
        return May.takeError();
      if (*May != Writable || Hopeless.contains(keyOf(F, Alternative)))
        continue;
      Expected<FileContents> Edited =
          Texts.edit(Current->Build.Edits, Alternative);
      if (!Edited)
        return Edited.takeError();
      Candidates.push_back({Index, std::move(*Edited),
                            roundsDifferently(Alternative)
                                ? Options.Tolerance
                                : Current->Tolerance});
    }
    if (Candidates.empty())
      return std::nullopt;
    progress(formatv("trying {0} at {1}:{2}", F.Rule,
                     sys::path::filename(F.Where.File), F.Where.Line));
    Expected<Contest> Held =
        holdContest(Candidates, *Current, *Runs, Until, Random);
    WasTolerant |= Held && Held->Timed && Held->Timed->Tolerance > 0;
    // Only the verdicts on the original are reported.
    if (Held && Held->Timed && Current == Runs->baseline() &&
        F.Fixes[Held->Outcome.Fix].BranchFree && Held->Outcome.Detail.empty())
      Held->Outcome.Detail = describeJumps(
          Held->Timed->Build, Texts.changesTo(Held->Timed->Build.Edits));
    return Held;
  }

  /// What tells a fix from others, wherever later edits move it.
  static std::string keyOf(const Finding &F, const Fix &Alternative) {
    std::string Key = F.Function;
    for (const Edit &E : Alternative.Edits)
      Key += '\0' + E.File + '\0' + E.Text;
    return Key;
  }

  static Win winOf(Finding F, const Contest &Won) {
    F.Fixes = {F.Fixes[Won.Outcome.Fix]};
    return {{std::move(F), *Won.Outcome.Measured}, Won.Winner};
  }

  Error tryEachAlone(ArrayRef<Finding> Findings) {
    std::vector<Win> Wins;
    std::set<std::string> Lost;
    for (const auto &[Index, F, V] : enumerate(Findings, Result.Verdicts)) {
      if (F.Fixes.empty())
        continue;
      const Deadlines Until = timeFor(Findings.drop_front(Index));
      std::optional<Contest> Safe, Unsafe;
      if (Error Failure = contest(F, true, Until).moveInto(Safe))
        return Failure;
      if (Safe && Safe->Winner)
        Wins.push_back(winOf(F, *Safe));
      else if (Error Failure = contest(F, false, Until).moveInto(Unsafe))
        return Failure;
      if (Unsafe && (!Safe || Unsafe->Winner))
        V = Unsafe->Outcome;
      else if (Safe)
        V = Safe->Outcome;
      // A gain that drowned in the noise may show once the rest is faster.
      if (Safe && !Safe->Winner && !mayPayLater(Safe->Outcome))
        Lost.insert(keyOf(F, F.Fixes[Safe->Outcome.Fix]));
    }
    Hopeless = std::move(Lost);

    putBestFirst(Wins);
    if (!Wins.empty())
      take(Wins.front());
    for (const Win &W : drop_begin(Wins, !Wins.empty()))
      RunnersUp.push_back(W.Made.Applied);
    return Error::success();
  }

  /// Of rivals for the same code only one can be taken, and gains that were
  /// measured at different times may not tell which. Those that are close race.
  void putBestFirst(std::vector<Win> &Wins) {
    std::ranges::stable_sort(Wins, std::greater(),
                             [](const Win &W) { return W.Made.Gain.Estimate; });
    std::vector<Win *> Close;
    for (Win &W : Wins)
      if (areRivals(W.Made.Applied, Wins.front().Made.Applied) &&
          W.Made.Gain.High >= Wins.front().Made.Gain.Low)
        Close.push_back(&W);
    if (Close.size() < 2)
      return;
    progress("racing rival fixes");
    const std::vector<size_t> Order = rankCandidates(
        Close.size(),
        [&](size_t I) {
          return expectedToOptional(Runs->cost(*Close[I]->Built));
        },
        partOfTimeLeft(0.5).Soft, Random);
    if (!Order.empty() && Order.front() != 0)
      std::swap(*Close.front(), *Close[Order.front()]);
  }

  static bool mayPayLater(const Verdict &V) {
    return V.Result == Verdict::Kind::NoGain ||
           V.Result == Verdict::Kind::Unstable;
  }

  void take(const Win &W) {
    Result.Steps.push_back(W.Made);
    Current = W.Built;
  }

  Expected<std::vector<Finding>> adviseOnCurrent() {
    progress("profiling the faster version");
    Expected<Profile> Recorded =
        reprofile(Current->Build, Current->Program, Runs->timeout());
    if (!Recorded)
      return Recorded.takeError();
    auto Findings = Options.Advise(*Recorded, Current->Build.Edits);
    if (const int Status = Recorded->Recorded.ExitStatus;
        Findings && Findings->empty() &&
        Status != Current->Program.first().ExitStatus)
      return createStringError("it exited with status " + Twine(Status));
    return Findings;
  }

  /// New findings, then the earlier winners that they do not cover. Those were
  /// justified for the original, so no step may have touched what they rest on.
  std::vector<Finding> nextFindings() {
    std::vector<Finding> Findings;
    if (Options.Advise && !ReprofileFailed)
      if (Error Failure = adviseOnCurrent().moveInto(Findings)) {
        ReprofileFailed = true;
        Result.Notes.push_back(
            "The faster version could not be profiled (" +
            toString(std::move(Failure)) +
            "), so run again after the edits to look for more.");
      }
    erase_if(Findings, [](const Finding &F) { return !F.Builds.empty(); });
    for (const Finding &Earlier : RunnersUp) {
      const auto Covers = [&](const Finding &F) {
        return F.Function == Earlier.Function;
      };
      if (none_of(Findings, Covers) && all_of(Result.Steps, [&](const Step &S) {
            return areIndependent(S.Applied, Earlier);
          }))
        if (auto Moved = Texts.carryOver(Earlier, Current->Build.Edits))
          Findings.push_back(std::move(*Moved));
    }
    return Findings;
  }

  /// Whether another step was found.
  Expected<bool> takeNextStep() {
    const std::vector<Finding> Findings = nextFindings();
    std::vector<Win> Wins;
    for (const auto &[Index, F] : enumerate(Findings)) {
      if (!Wins.empty() && !areRivals(F, Wins.front().Made.Applied))
        continue;
      std::optional<Contest> Held;
      if (Error Failure =
              contest(F, true, timeFor(ArrayRef(Findings).drop_front(Index)))
                  .moveInto(Held))
        return Failure;
      if (Held && Held->Winner)
        Wins.push_back(winOf(F, *Held));
      else if (Held)
        Hopeless.insert(keyOf(F, F.Fixes[Held->Outcome.Fix]));
    }
    putBestFirst(Wins);
    if (!Wins.empty())
      take(Wins.front());
    return !Wins.empty();
  }

  Error stack() {
    bool Paid = !Result.Steps.empty();
    while (Paid && Clock::now() < Deadline)
      if (Error Failure = takeNextStep().moveInto(Paid))
        return Failure;
    if (Clock::now() >= Deadline)
      Result.Notes.push_back(
          "The time ran out before the search ended; --budget gives more.");
    return Error::success();
  }

  /// They are tried on the original, and no step rests on them: the user's
  /// build does not have them.
  Error tryFlags(ArrayRef<Finding> Findings) {
    for (const auto &[F, V] : zip(Findings, Result.Verdicts)) {
      if (F.Builds.empty())
        continue;
      std::vector<CandidateFix> Candidates;
      for (const auto &[Index, Change] : enumerate(F.Builds))
        Candidates.push_back({.Fix = Index, .Flags = Change.Flags});
      progress("trying " + join(F.Builds.front().Flags, " "));
      Expected<Contest> Held = holdContest(Candidates, *Runs->baseline(), *Runs,
                                           partOfTimeLeft(0.25), Random);
      if (!Held)
        return Held.takeError();
      V = Held->Outcome;
    }
    return Error::success();
  }

  /// A product of the steps' gains would also multiply their luck. This is the
  /// answer, so the few runs that an interval takes are made even past the
  /// budget.
  Error measureTotal() {
    if (Result.Steps.size() == 1) {
      Result.Total = Result.Steps.front().Gain;
      return Error::success();
    }
    progress("timing all steps together");
    Expected<PairedRuns> Timed =
        compareSpeed([&] { return Runs->cost(*Runs->baseline()); },
                     [&] { return Runs->cost(*Current); },
                     {Deadline, Clock::time_point::max()}, Random);
    if (!Timed)
      return Timed.takeError();
    Result.Total = Timed->speedup();
    return Error::success();
  }

  Error conclude() {
    if (!Result.Steps.empty())
      if (Error Failure = measureTotal())
        return Failure;
    Result.Changes = Texts.changesTo(Current->Build.Edits);
    if (any_of(Result.Verdicts, std::mem_fn(&Verdict::Measured)))
      if (Error Failure = Runs->checkIsEmpty().moveInto(Result.EmptyCheck))
        return Failure;
    append_range(Result.Notes, Runs->takeNotes());
    if (WasTolerant)
      Result.Notes.push_back(
          "After a fix that rounds differently, \"same results\" means that " +
          describeTolerance(Options.Tolerance) + "; all else must be equal.");
    if (Result.EmptyCheck)
      Result.Notes.push_back(
          "The check was empty: the runs showed no steady results of your "
          "program to compare. So an edit rests on its proof alone, and no "
          "assumed one is written. Print a checksum, or name your tests with "
          "--check.");
    return Error::success();
  }

  const Project &P;
  const VerifyOptions &Options;
  Sources Texts;
  std::unique_ptr<Trials> Runs;
  Clock::time_point Deadline;
  double LargestClaim = 0;
  std::mt19937 Random{std::random_device()()};

  std::shared_ptr<Version> Current;
  std::vector<Finding> RunnersUp;
  std::set<std::string> Hopeless;
  bool ReprofileFailed = false;
  bool WasTolerant = false;
  Verification Result;
};

} // namespace

Error validate(const VerifyOptions &Options) {
  return Options.Metric.empty()
             ? Error::success()
             : Metric::fromPattern(Options.Metric).takeError();
}

Expected<Verification> verify(ArrayRef<Finding> Findings, const Project &P,
                              const Run &First, const StartingState &Start,
                              const VerifyOptions &Options) {
  return Search(P, Options).run(Findings, First, Start);
}

} // namespace tma
