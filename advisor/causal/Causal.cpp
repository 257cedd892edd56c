// Coz tries a line for a moment, and watches a counter that the programmer has
// put in. Here an experiment is a whole run, and its result the run's length.
// That needs no counter, and is right for a program with phases, too.
#include "advisor/causal/Causal.h"

#include "advisor/analyze/Caveats.h"
#include "advisor/causal/Experiment.h"
#include "advisor/report/Names.h"
#include "advisor/report/RunSpread.h"
#include "advisor/verify/Trials.h"
#include "profiler/collect/Host.h"
#include "profiler/profile/RunShares.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

/// A good edit, and a very good one, after which other code is often the limit.
constexpr std::array<double, 2> Factors = {2, 10};
constexpr size_t MaxFindings = 8, MaxCandidates = 12;
/// Code that runs for less of the run's length cannot gain more than that.
constexpr double LeastPart = 0.04;
/// With less than this in parallel, the shares are the answer.
constexpr double LeastOverlap = 0.05;

constexpr size_t MinRounds = 2, MaxRounds = 12;
/// Half an interval that is not worth narrowing.
constexpr double FineMargin = 0.03;
constexpr double AssumedDeviation = 0.015;
/// By what factor reruns may differ from the recorded run without a warning.
constexpr double Slack = 1.5;

/// Not round, lest they keep step with the program.
constexpr Seconds LongestStep = 997us, ShortestStep = 199us;
constexpr double StepsPerHandover = 8;

struct Candidate {
  Leverage Result;
  Target Code;
  /// For each factor, the lengths of the runs.
  std::array<std::vector<double>, Factors.size()> Lengths;
};

/// Findings first. A function is left out if a finding stands for it.
std::vector<Candidate> candidatesOf(const Report &R, const Profile &P) {
  const double Least =
      LeastPart / sharesOf(P.Recorded).value_or(RunShares{}).Cpus;
  std::vector<Candidate> All;
  const auto Admits = [&](double Share, auto IsSame) {
    return All.size() < MaxCandidates && Share >= Least &&
           none_of(All, [&](const Candidate &C) { return IsSame(C.Result); });
  };
  for (const Finding &F : R.Findings)
    if (All.size() < MaxFindings &&
        Admits(F.Share, [&](const Leverage &L) { return L.isOf(F); }))
      All.push_back({{{F.Function, F.Where.File, F.Where.Line},
                      std::max(F.EndLine, F.Where.Line),
                      F.Share},
                     Target(P, F)});
  for (const Hotspot &H : R.Time.Hotspots)
    if (Admits(H.Share, [&](const Leverage &L) {
          return L.Where.File == H.Where.File && L.Where.Line <= H.Where.Line &&
                 H.Where.Line <= L.EndLine && L.Share > H.Share * 0.75;
        }))
      All.push_back({{H.Where, 0, H.Share}, Target(P, H)});
  return All;
}

class Study {
public:
  Study(Report &R, const Profile &P, const Rerunner &Program,
        const VerifyOptions &Options)
      : R(R), Options(Options), Lab(P, Program, usableCpus()),
        Candidates(candidatesOf(R, P)), Usual(perRun(ownTime(P.Recorded))),
        Budget(Options.Budget.value_or(30s + 30 * Usual)) {}

  Error run() {
    if (Candidates.empty())
      return warn("--causal has nothing to try: no function has enough of the "
                  "time to shorten the run much");
    Measurement First;
    if (Error Failure = measure({}, "the program as it is").moveInto(First))
      return Failure;
    if (First.Seen.OverlapSeconds < First.VirtualSeconds * LeastOverlap)
      return warn("--causal has nothing to add, since the program does its "
                  "work on one thread at a time: the shares of the time say "
                  "what faster code would gain");
    chooseStep(First);
    for (size_t Round = 0; Round < MaxRounds && !OutOfTime; ++Round) {
      const unsigned Before = Reruns;
      if (Error Failure = runRound())
        return Failure;
      if (Reruns == Before)
        break;
    }
    conclude();
    return Error::success();
  }

private:
  Seconds perRun(double Sum) const {
    return Seconds(Sum) / std::max(R.Recorded.Runs, 1UL);
  }

  Error warn(std::string Warning) {
    R.Warnings.push_back(std::move(Warning));
    return Error::success();
  }

  Expected<Measurement> measure(Experiment E, StringRef What) {
    if (Options.Progress)
      Options.Progress(formatv("rerun {0}: {1}", Reruns + 1, What).str());
    ++Reruns;
    E.Step = Step;
    // At worst the threads take turns, and a stop takes longer than a step.
    return Lab.run(
        E, 30s + 20 * perRun(R.Recorded.WallSeconds + R.Recorded.UserSeconds));
  }

  /// Threads must be held at a finer grain than that at which they meet.
  void chooseStep(const Measurement &First) {
    const Seconds Between(First.Seen.CpuSeconds /
                          static_cast<double>(First.Seen.Handovers + 1));
    Step = std::clamp(Between / StepsPerHandover, ShortestStep, LongestStep);
    if (Step == LongestStep)
      Baseline.push_back(First.VirtualSeconds);
    if (Between < 2 * ShortestStep)
      R.Warnings.push_back(formatv(
          "the threads wake each other every {0:F0} us, which is more often "
          "than they can be delayed, so the estimates of --causal are rough",
          Between / 1us));
  }

  Error repeat(const Experiment &E, StringRef What, std::vector<double> &Into) {
    Expected<Measurement> M = measure(E, What);
    if (M)
      Into.push_back(M->VirtualSeconds);
    return M.takeError();
  }

  /// Every estimate rests on the baseline, so that is run between the others.
  Error runRound() {
    for (Candidate &C : Candidates) {
      if (isSettled(C))
        continue;
      // Only the user's own budget leaves a candidate untried.
      OutOfTime =
          !(Options.Budget ? Candidates.front() : C).Lengths.front().empty() &&
          std::chrono::steady_clock::now() - Began > Budget;
      if (OutOfTime)
        break;
      if (Baseline.size() * 4 < Reruns + 2)
        if (Error Failure = repeat({}, "the program as it is", Baseline))
          return Failure;
      for (const auto &[Factor, Lengths] : zip(Factors, C.Lengths))
        if (Error Failure =
                repeat({&C.Code, Factor},
                       formatv("as if {0} were {1:F0}x as fast",
                               shortName(C.Result.Where.Function), Factor)
                           .str(),
                       Lengths))
          return Failure;
    }
    return Error::success();
  }

  std::vector<Gain> gainsOf(const Candidate &C) const {
    RunSpread Noise(AssumedDeviation);
    Noise.add(Baseline);
    for (const Candidate &Each : Candidates)
      for (const std::vector<double> &Lengths : Each.Lengths)
        Noise.add(Lengths);
    std::vector<Gain> Gains;
    for (const auto &[Factor, Lengths] : zip(Factors, C.Lengths)) {
      const double Ratio = meanOf(Lengths) / meanOf(Baseline);
      const double Doubt =
          std::exp(Noise.margin(static_cast<double>(Lengths.size()),
                                static_cast<double>(Baseline.size())));
      Gains.push_back(
          {Factor, 1 - Ratio, 1 - Ratio * Doubt, 1 - Ratio / Doubt});
    }
    return Gains;
  }

  bool isSettled(const Candidate &C) const {
    return C.Lengths.front().size() >= MinRounds &&
           all_of(gainsOf(C), [](const Gain &G) {
             return G.High - G.Low <= 2 * FineMargin;
           });
  }

  void conclude() {
    Causality Found{.Reruns = Reruns, .BaselineSeconds = meanOf(Baseline)};
    for (const Candidate &C : Candidates)
      if (!C.Lengths.front().empty())
        Found.Ranked.emplace_back(C.Result).Gains = gainsOf(C);
    std::ranges::stable_sort(Found.Ranked, std::greater(), &Leverage::worth);
    std::ranges::stable_sort(R.Findings, std::greater(), [&](const Finding &F) {
      const Leverage *L = Found.find(F);
      return L ? L->worth() : -HUGE_VAL;
    });
    if (const size_t Untried = Candidates.size() - Found.Ranked.size())
      R.Warnings.push_back("the time ran out before --causal had tried " +
                           counted(Untried, "more hot spot") +
                           "; --budget gives more");
    if (const Seconds Counted(Found.BaselineSeconds);
        Counted < Usual / Slack ||
        Counted > perRun(R.Recorded.WallSeconds) * Slack)
      R.Warnings.push_back(formatv(
          "the reruns of --causal count as {0}, but the recorded run took {1}; "
          "the estimates may be off, if the machine is busy or the threads "
          "meet very often",
          duration(Found.BaselineSeconds), duration(Usual.count())));
    R.Causal = std::move(Found);
  }

  Report &R;
  const VerifyOptions &Options;
  Laboratory Lab;
  std::vector<Candidate> Candidates;
  std::vector<double> Baseline;
  Seconds Usual, Budget, Step = LongestStep;
  std::chrono::steady_clock::time_point Began =
      std::chrono::steady_clock::now();
  unsigned Reruns = 0;
  bool OutOfTime = false;
};

} // namespace

Error rankByCause(Report &R, const Profile &P, const StartingState &Start,
                  const VerifyOptions &Options) {
  if (!isLongEnough(P)) {
    R.Warnings.emplace_back("--causal needs a run that keeps its threads busy "
                            "for longer, such as a second");
    return Error::success();
  }
  if (P.Recorded.Command.empty())
    return createStringError("the profile names no command to rerun; run "
                             "`tma-advise --causal` on the program itself");
  if (Error Failure = checkRepeatable(P.Recorded))
    return Failure;
  Expected<View> Files = View::create();
  if (!Files)
    return Files.takeError();
  Expected<Rerunner> Program = Rerunner::create(*Files, P.Recorded, Start);
  if (!Program)
    return Program.takeError();
  return Study(R, P, *Program, Options).run();
}

} // namespace tma
