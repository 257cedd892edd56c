// A figure is uncertain for two reasons. It may be estimated from samples,
// whose number says how well. And the next run would differ, which only a
// merged profile of several runs shows; for single runs that noise is assumed.
#include "advisor/diff/Comparison.h"

#include "advisor/analyze/Caveats.h"
#include "advisor/analyze/Hotspots.h"
#include "advisor/diff/Matching.h"
#include "advisor/project/Files.h"
#include "advisor/report/Names.h"
#include "advisor/report/RunSpread.h"
#include "profiler/collect/counters/CountedTopDown.h"
#include "profiler/merge/Merger.h"
#include "profiler/profile/Bottleneck.h"
#include "profiler/profile/RunShares.h"
#include "profiler/profile/UserCode.h"

#include <numbers>

using namespace llvm;

namespace tma {
namespace {

/// What is assumed of the standard deviation of a run's time, as fractions of
/// it. Waits for memory vary more, as caches are shared. Both are doubled for a
/// run that was queued all the time.
constexpr double CoreDeviation = 0.015, MemoryDeviation = 0.035;
/// Is added if nothing that we know of has changed, since noise is then the
/// likeliest cause of a difference.
constexpr double UnchangedDeviation = 0.03;
/// No number of runs averages out a drift of the machine between two batches.
constexpr double Drift = 0.01;
/// How far starting and ending a process may differ.
constexpr double StartUpSeconds = 0.005;
/// Waits are found by looking at the threads this often, at worst.
constexpr double LooksPerRun = 50;
constexpr double NormalQuantile = 1.96;

/// What one profile says of one run.
class Figures {
public:
  explicit Figures(const NamedProfile &Named)
      : Path(Named.Path), P(Named.Contents), R(P.Recorded),
        Shown{.Recorded = R, .Time = breakDown(P)} {}

  double perRun(double Sum) const {
    return Sum / static_cast<double>(std::max(R.Runs, 1UL));
  }
  double time() const { return perRun(ownTime(R)); }
  double waiting() const {
    return perRun(R.WallSeconds * sharesOf(R).value_or(RunShares{}).Waiting);
  }
  double lockWaits() const {
    return perRun(sum_of(map_range(
        R.Waits.Contended, [](const KernelEntry &E) { return E.Seconds; })));
  }
  /// The part of the wall time that went to other programs.
  double crowding() const {
    return R.WallSeconds > 0 ? 1 - ownTime(R) / R.WallSeconds : 0;
  }

  double assumedDeviation() const {
    return std::lerp(CoreDeviation, MemoryDeviation,
                     shareIn(tree(), Bucket::MemoryBound)) *
           (1 + crowding());
  }
  std::vector<double> timesOfRuns() const {
    std::vector<double> Times;
    for (const RunTimes &T : R.Each) {
      Run One{.WallSeconds = T.Wall, .UserSeconds = T.Cpu};
      One.Cpus = R.Cpus;
      One.Waits.RunQueueSeconds = T.RunQueue;
      if (R.Waits.BlockedSeconds)
        One.Waits.BlockedSeconds = T.Blocked;
      Times.push_back(ownTime(One));
    }
    return Times;
  }
  /// Weights make a profile no surer, so only the runs that it lists count.
  double runs() const {
    return std::max(static_cast<double>(R.Each.size()), 1.0);
  }

  bool hasTimeSamples() const {
    return P.totalSamples() > 0 && Shown.Time.sharesAreTime();
  }
  /// The seconds that all samples stand for.
  double sampled() const {
    const bool WithKernel = !P.Events.empty() && P.Events.front().KernelCount;
    const double Cpu = R.UserSeconds + (WithKernel ? R.SystemSeconds : 0);
    const double Timed = static_cast<double>(P.totalSamples()) / 1000;
    // The kernel's total lacks children that were not waited for.
    return perRun(R.TimerInterrupts ? std::max(Cpu, Timed) : Cpu);
  }
  double secondsOf(double Samples) const {
    return sampled() * Samples / static_cast<double>(P.totalSamples());
  }
  /// Of a part of sampled(), as if the samples fell at random.
  double samplingVariance(double Seconds) const {
    const uint64_t Taken =
        P.Events.empty() ? R.TimerInterrupts : P.Events.front().Samples;
    const double Each = Taken ? sampled() / static_cast<double>(Taken) : 0;
    // Code with no sample may still have run for a sample's time.
    return Each * (Each + Seconds * std::max(1 - Seconds / sampled(), 0.0));
  }

  TopDown treeOf(const Portion &Code) const {
    return diagnose(
               P, Code,
               countedTopDown(P.Counted, to_vector(make_first_range(Code))))
        .Tree;
  }
  const Breakdown &breakdown() const { return Shown.Time; }
  const TopDown &tree() const { return Shown.Time.Whole.Tree; }
  StringRef evidence() const { return evidenceName(Shown); }

  /// Without the program's folder: two builds seldom share one.
  std::vector<std::string> command() const {
    std::vector<std::string> Words = R.Command;
    if (!Words.empty())
      Words.erase(Words.begin());
    return Words;
  }
  std::set<std::string> ownBinaries() const {
    std::set<std::string> Builds;
    for (const Module &M : P.Modules)
      if (&M == P.Modules.data() ||
          (M.Path.starts_with('/') && !isSystemPath(M.Path)))
        Builds.insert(identityOf(M));
    return Builds;
  }

  const std::string &Path;
  const Profile &P;
  const Run &R;

private:
  Report Shown;
};

class Comparer {
public:
  Comparer(const Figures &Old, const Figures &New) : Old(Old), New(New) {}

  Comparison run() {
    for (auto [Side, F] : {std::pair(&C.Before, &Old), {&C.After, &New}})
      *Side = {F->Path, F->R, {regimeOf(F->R), F->tree()}};
    estimateNoise();
    compareTotals();
    compareWaits();
    if (Old.hasTimeSamples() && New.hasTimeSamples())
      compareFunctions();
    if (Old.sampled() > 0 && New.sampled() > 0 && !Old.tree().empty() &&
        !New.tree().empty())
      compareBuckets();
    warnOfDifferences();
    warnOf(Old);
    warnOf(New);
    return std::move(C);
  }

private:
  bool isUnchanged() const {
    return !Old.P.Modules.empty() && Old.ownBinaries() == New.ownBinaries() &&
           Old.command() == New.command();
  }

  void estimateNoise() {
    C.IsDeviationMeasured = std::max(Old.runs(), New.runs()) > 1;
    RunSpread Spread(
        (Old.assumedDeviation() + New.assumedDeviation()) / 2 +
        (isUnchanged() && !C.IsDeviationMeasured ? UnchangedDeviation : 0));
    Spread.add(Old.timesOfRuns());
    Spread.add(New.timesOfRuns());
    C.Deviation = Spread.deviation();
    Margin = std::hypot(Spread.margin(Old.runs(), New.runs()), Drift);
  }

  Change changeOf(double Before, double After, double FurtherNoise) const {
    return {Before, After,
            std::hypot(Margin * std::hypot(Before, After) / std::numbers::sqrt2,
                       FurtherNoise)};
  }

  Change sampledChange(double Before, double After) const {
    return changeOf(Before, After,
                    NormalQuantile * std::sqrt(Old.samplingVariance(Before) +
                                               New.samplingVariance(After)));
  }

  double coarseNoise() const {
    return StartUpSeconds + std::max(Old.time(), New.time()) / LooksPerRun;
  }

  void compareTotals() {
    const auto Total = [&](auto Seconds, double FurtherNoise) {
      return changeOf(Seconds(Old), Seconds(New), FurtherNoise);
    };
    const auto Member = [](double Run::*Seconds) {
      return [=](const Figures &F) { return F.perRun(F.R.*Seconds); };
    };
    C.Time = Total(std::mem_fn(&Figures::time), StartUpSeconds);
    C.Wall = Total(Member(&Run::WallSeconds), StartUpSeconds);
    // Many kernels divide CPU time between the two modes by sampling, too.
    const double Coarse = coarseNoise();
    C.User = Total(Member(&Run::UserSeconds), Coarse);
    C.Kernel = Total(Member(&Run::SystemSeconds), Coarse);
    C.Waiting = Total(std::mem_fn(&Figures::waiting), Coarse);
    C.LockWaits = Total(std::mem_fn(&Figures::lockWaits), 2 * Coarse);
  }

  static void sortByDifference(auto &Changes) {
    std::ranges::stable_sort(Changes, std::greater(), [](const auto &Row) {
      return std::abs(Row.Seconds.difference());
    });
  }

  void compareWaits() {
    std::map<std::tuple<std::string, std::string, bool>, WaitChange> Waits;
    for (const auto [F, Side] :
         {std::pair(&Old, &Change::Before), {&New, &Change::After}})
      for (const auto *List :
           {&F->breakdown().Blocked, &F->breakdown().Contended})
        for (KernelSite Site : *List) {
          // The names of files often differ from run to run.
          Site.Entry.File.clear();
          const bool IsContended = List == &F->breakdown().Contended;
          WaitChange &W = Waits[{shortName(Site.Where.Function),
                                 describe(Site.Entry), IsContended}];
          if (W.Seconds.*Side == 0)
            W = {Site.Where, describe(Site.Entry), IsContended, W.Seconds};
          W.Seconds.*Side += F->perRun(Site.Entry.Seconds);
        }
    for (WaitChange &W : make_second_range(Waits)) {
      W.Seconds =
          changeOf(W.Seconds.Before, W.Seconds.After, 2 * coarseNoise());
      C.Waits.push_back(W);
    }
    sortByDifference(C.Waits);
  }

  void compareFunctions() {
    double Rest[] = {Old.sampled(), New.sampled()};
    for (const auto &[Was, Is] : matchFunctions(Old.P, New.P)) {
      const Change Seconds =
          sampledChange(Old.secondsOf(Was.Samples), New.secondsOf(Is.Samples));
      C.Functions.push_back({Is.Samples > 0 ? Is.Where : Was.Where, Seconds,
                             Old.treeOf(Was.Code), New.treeOf(Is.Code)});
      Rest[0] -= Seconds.Before;
      Rest[1] -= Seconds.After;
    }
    // Such as code that was made at run time.
    if (std::max(Rest[0], Rest[1]) > 1e-6)
      C.Functions.push_back({.Seconds = sampledChange(std::max(Rest[0], 0.0),
                                                      std::max(Rest[1], 0.0))});
    sortByDifference(C.Functions);
  }

  void compareBuckets() {
    std::set<Bucket> Main;
    for (const Figures *F : {&Old, &New})
      for (const Bucket B : mainBuckets(F->tree()))
        Main.insert(B);
    // Only one of the two may know how the back end divides.
    if (Main.contains(Bucket::BackendBound))
      std::erase_if(Main, [](Bucket B) { return parentOf(B).has_value(); });
    for (const Bucket B : Main) {
      Basis How = Basis::Counted;
      const auto SecondsIn = [&](const Figures &F) {
        if (F.tree().contains(B))
          How = std::min(How, F.tree().at(B).How);
        return shareIn(F.tree(), B) * F.sampled();
      };
      const Change Seconds = sampledChange(SecondsIn(Old), SecondsIn(New));
      C.Buckets.push_back({B, How, Seconds});
    }
    sortByDifference(C.Buckets);
  }

  void warnIf(bool Condition, const Twine &Warning) {
    if (Condition)
      C.Warnings.push_back(Warning.str());
  }

  void warnOfDifferences() {
    double Common = 0;
    for (const FunctionChange &F : C.Functions)
      Common += std::min(F.Seconds.Before, F.Seconds.After);
    const bool Unrelated = !C.Functions.empty() &&
                           Old.R.Command != New.R.Command &&
                           Common < std::min(Old.sampled(), New.sampled()) / 10;
    warnIf(Old.command() != New.command() || Unrelated,
           formatv("the profiles are of different commands, `{0}` and `{1}`, "
                   "so the work may differ as well as the code",
                   shellLine(Old.R.Command), shellLine(New.R.Command)));
    const std::string &OldCpu = Old.P.Host.Cpu, &NewCpu = New.P.Host.Cpu;
    warnIf(!OldCpu.empty() && !NewCpu.empty() && OldCpu != NewCpu,
           formatv("the profiles are from different machines, {0} and {1}; "
                   "record both on one",
                   OldCpu, NewCpu));
    warnIf(Old.R.Cpus > 0 && New.R.Cpus > 0 && Old.R.Cpus != New.R.Cpus,
           formatv("one run had {0:F1} CPUs and the other {1:F1}; give both "
                   "the same",
                   Old.R.Cpus, New.R.Cpus));
    warnIf(Old.evidence() != New.evidence() && isLongEnough(Old.P) &&
               isLongEnough(New.P),
           formatv("one profile has {0} evidence and the other {1}, which cost "
                   "the program different times and tell different causes; "
                   "record both with the same --evidence",
                   Old.evidence(), New.evidence()));
    warnIf(Old.R.ExitStatus != New.R.ExitStatus,
           formatv("one run ended with status {0} and the other with {1}, so "
                   "they may not have done the same work",
                   Old.R.ExitStatus, New.R.ExitStatus));
    warnIf(isUnchanged(),
           "both profiles are of one build and command, so any difference "
           "comes from the machine, the input or the environment");
  }

  void warnOf(const Figures &F) {
    warnIf(F.R.AttachedTo != 0,
           F.Path + " is of a process that was already running, so its times "
                    "depend on how long it was recorded, and on its load");
    warnIf(F.crowding() > 0.1,
           formatv("other programs kept the run in {0} from the CPU for {1:P0} "
                   "of its time; that is left out, but they slow it in other "
                   "ways too",
                   F.Path, F.crowding()));
    warnIf(!F.hasTimeSamples(),
           F.Path + " has no samples of time, so functions are not compared");
    warnIf(F.hasTimeSamples() && !isLongEnough(F.P) &&
               regimeOf(F.R) == Regime::Cpu,
           "the run in " + F.Path +
               " was too short to show a small change; give the program an "
               "input that keeps it busy for a second or more");
  }

  const Figures &Old, &New;
  /// Half the interval of any ratio of two times, from run-to-run noise alone.
  double Margin = 0;
  Comparison C;
};

} // namespace

Expected<Comparison> compare(const NamedProfile &Before,
                             const NamedProfile &After) {
  const Figures Old(Before), New(After);
  for (const Figures *F : {&Old, &New})
    if (F->time() <= 0)
      return failure("{0} does not say how long its run took, so there is "
                     "nothing to compare; make it with `tma-advise record`",
                     F->Path);
  return Comparer(Old, New).run();
}

Expected<Gate> judge(const Comparison &C, double Limit) {
  for (const Comparison::Side *Side : {&C.Before, &C.After})
    if (Side->Recorded.AttachedTo != 0)
      return failure("--fail-above: {0} is of a process that was already "
                     "running, so its length says nothing of its speed; record "
                     "a command that ends by itself",
                     Side->Path);
  // A program that crashes at once is not faster.
  if (C.Before.Recorded.ExitStatus != C.After.Recorded.ExitStatus)
    return failure("--fail-above: the run in {0} ended with status {1}, and "
                   "that in {2} with {3}; only runs that end alike are judged",
                   C.Before.Path, C.Before.Recorded.ExitStatus, C.After.Path,
                   C.After.Recorded.ExitStatus);
  using enum Gate::Outcome;
  if (C.Time.difference() <= Limit * C.Time.Before)
    return Gate{Limit, Pass};
  return Gate{Limit, C.Time.isReal() ? Fail : Inconclusive};
}

} // namespace tma
