#include "advisor/verify/Contest.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

Verdict outOfTime(size_t Fix) {
  return {.Fix = Fix, .Detail = "the time ran out; --budget gives more"};
}

class Referee {
public:
  Referee(const Version &Rival, Trials &Runs, Deadlines Until,
          std::mt19937 &Random)
      : Rival(Rival), Runs(Runs), Until(Until), Random(Random) {}

  Expected<Contest> hold(ArrayRef<CandidateFix> Candidates) {
    for (const CandidateFix &C : Candidates) {
      // Those that the rule ranks lower are built only while there is time.
      if (Clock::now() >= (Entrants.empty() ? Until.Hard : Until.Soft))
        break;
      enter(C);
    }
    const std::vector<size_t> Order = rankCandidates(
        Entrants.size(), [&](size_t I) { return runOnce(Entrants[I]); },
        Until.Soft, Random);
    for (const size_t I : Order) {
      if (Fatal)
        break;
      Expected<Contest> Result = confirm(Entrants[I]);
      if (Result)
        return Result;
      note(Entrants[I].Fix, Result.takeError());
    }
    if (Fatal)
      return createStringError(*Fatal);
    return Contest{Rejected.value_or(outOfTime(Candidates.front().Fix))};
  }

private:
  struct Entrant {
    size_t Fix;
    std::shared_ptr<Version> Built;
  };

  void enter(const CandidateFix &C) {
    Expected<std::shared_ptr<Version>> Built =
        Runs.build(C.Sources, C.Flags, Rival);
    if (!Built)
      return note(C.Fix, Built.takeError());
    (*Built)->Tolerance = C.Tolerance;
    if (none_of(Entrants, [&](const Entrant &Other) {
          return sameMachineCode(Other.Built->Build, (*Built)->Build);
        }))
      Entrants.push_back({C.Fix, *Built});
  }

  std::optional<double> runOnce(const Entrant &E) {
    if (Fatal || Clock::now() >= Until.Hard)
      return std::nullopt;
    Expected<double> Cost = Runs.cost(*E.Built);
    if (Cost)
      return *Cost;
    note(E.Fix, Cost.takeError());
    return std::nullopt;
  }

  /// On runs of its own: those that made it the favourite may have been lucky.
  Expected<Contest> confirm(const Entrant &E) {
    if (Error Failure = Runs.check(*E.Built))
      return Failure;
    Expected<PairedRuns> Timed = compareSpeed(
        [&]() -> Expected<double> {
          // A step that misbehaves only now is no fault of the entrant.
          return handleExpected(
              Runs.cost(Rival), [] { return 0.0; },
              [](const Rejection &R) -> Error {
                return createStringError("a fix that had passed went wrong in "
                                         "a later run: " +
                                         R.getMessage());
              });
        },
        [&] { return Runs.cost(*E.Built); }, Until, Random);
    if (!Timed)
      return Timed.takeError();
    const bool Won = Timed->result() == Verdict::Kind::Faster;
    return Contest{verdictOn(E.Fix, *Timed), Won ? E.Built : nullptr, E.Built};
  }

  void note(size_t Fix, Error Failure) {
    handleAllErrors(
        std::move(Failure),
        [&](const Rejection &R) {
          if (!Rejected || Fix < Rejected->Fix)
            Rejected = {R.Result, Fix, std::nullopt, R.getMessage()};
        },
        [&](const ErrorInfoBase &Other) { Fatal = Other.message(); });
  }

  const Version &Rival;
  Trials &Runs;
  Deadlines Until;
  std::mt19937 &Random;
  std::vector<Entrant> Entrants;
  /// Of the most promising fix that is out.
  std::optional<Verdict> Rejected;
  std::optional<std::string> Fatal;
};

} // namespace

Verdict verdictOn(size_t Fix, const PairedRuns &Timed) {
  Verdict Result{Timed.result(), Fix, Timed.speedup()};
  if (Result.Result == Verdict::Kind::NotTried)
    return outOfTime(Fix);
  if (Result.Result == Verdict::Kind::Unstable)
    Result.Detail = formatv("some runs of one binary take {0:f1} times as long "
                            "as others",
                            Timed.spread());
  return Result;
}

Expected<Contest> holdContest(ArrayRef<CandidateFix> Candidates,
                              const Version &Rival, Trials &Runs,
                              Deadlines Until, std::mt19937 &Random) {
  return Referee(Rival, Runs, Until, Random).hold(Candidates);
}

} // namespace tma
