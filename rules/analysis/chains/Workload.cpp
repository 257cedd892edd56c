#include "rules/analysis/chains/Workload.h"

#include "llvm/ADT/Sequence.h"

namespace tma::chains {
namespace {

constexpr double MinRuns = 50;
/// Of a call at the end of a chain, when nothing tells it from the default.
constexpr double GuessedOdds = 0.7;
/// Rarer tests keep their order, and with it the author's.
constexpr double NotableOdds = 0.02;
/// A guess at a cost weighs as much as so many samples.
constexpr double PriorSamples = 10;
constexpr double CallingCycles = 10;
/// The part of its rarer outcomes at which a new branch is taken to mispredict.
constexpr double UsualSurprise = 0.3;

/// A search of fewer branches is as good as a test that comes first.
constexpr double BranchesOfSearch = 2.5;

/// What the profile shows of one test.
struct Sighting {
  /// With "held" for the outcome that settles the chain.
  std::optional<Outcomes> Went;
  double BranchRuns = 0;
  std::optional<double> ArmRuns;
  bool IsMerged = false;
};

bool isCheap(const Freedom &Free, size_t Test) {
  return Free.cyclesOf(Test) <= conditions::CheapCycles;
}

/// The cycles of calls within a test that its own `&&` and `||` spare.
double skippedIn(const clang::Expr *Test, const Freedom &Free,
                 const Branches &Seen) {
  const auto *Both =
      llvm::dyn_cast<clang::BinaryOperator>(Test->IgnoreParenImpCasts());
  if (!Both || !Both->isLogicalOp())
    return 0;
  const bool IsAnd = Both->getOpcode() == clang::BO_LAnd;
  // One without a branch has become a case of a switch, and seldom holds.
  const double Holds =
      Seen.outcomesOf(*Both->getLHS()).value_or(Outcomes{1, 9}).odds();
  const double Skips = IsAnd ? 1 - Holds : Holds;
  const double Right = Free.cyclesOf(*Both->getRHS());
  return skippedIn(Both->getLHS(), Free, Seen) +
         (Right < CallingCycles
              ? 0
              : Skips * (Right - 1) +
                    (1 - Skips) * skippedIn(Both->getRHS(), Free, Seen));
}

/// Where tests have become a binary search, their arms tell how each came out.
bool undoSearches(llvm::MutableArrayRef<Sighting> All) {
  bool Found = false;
  for (const auto [Index, Head] : llvm::enumerate(All)) {
    const auto Merged =
        All.drop_front(Index + 1).take_while(std::mem_fn(&Sighting::IsMerged));
    if (Merged.empty() || !Head.Went ||
        Head.BranchRuns < BranchesOfSearch * Head.Went->runs())
      continue;
    double Left = Head.Went->runs();
    for (Sighting &Each : Merged) {
      const double Held = std::min(Left, Each.ArmRuns.value_or(0));
      Each = {Outcomes{Held, Left -= Held}};
    }
    Head.Went->Held = std::min(Head.Went->Held, Left);
    Head.Went->Failed = Merged.front().Went->runs() - Head.Went->Held;
    Found = true;
  }
  return Found;
}

/// With the parenthesis or the operator before it, where GCC places its code.
clang::SourceRange textOf(const Chain &Tests, size_t Index) {
  const Link &Own = Tests.Links[Index];
  const clang::SourceRange Text = Own.Condition->getSourceRange();
  if (Own.If)
    return {Own.If->getIfLoc(), Text.getEnd()};
  if (Index == 0)
    return {Text.getBegin().getLocWithOffset(-int(Text.getBegin().isFileID())),
            Text.getEnd()};
  const Link &Before = Tests.Links[Index - 1];
  const clang::SourceLocation End =
      (Before.Arm ? Before.Arm : Before.Condition)->getEndLoc();
  return {End.isFileID() ? End.getLocWithOffset(1) : Text.getBegin(),
          Text.getEnd()};
}

} // namespace

std::optional<Workload> Workload::of(const Chain &Tests, const Freedom &Free,
                                     const Branches &Seen, const Profile &P) {
  std::vector<Sighting> Sightings;
  double Misses = 0;
  for (const auto [Index, Each] : llvm::enumerate(Tests.Links)) {
    const BranchCost Cost = Seen.costIn(*Each.Condition);
    Sighting &Own = Sightings.emplace_back(
        Sighting{Seen.outcomesOf(*Each.Condition), Cost.Runs});
    if (Cost.Indirect > 0 && !Own.Went)
      return std::nullopt;
    if (Own.Went && Tests.settlesByFailing(Each))
      std::swap(Own.Went->Held, Own.Went->Failed);
    Misses += Own.Went ? Cost.MissRate.value_or(0) * Own.Went->runs() : 0;
    Own.ArmRuns =
        Each.Arm && !Each.IsInverted ? Seen.runsOf(*Each.Arm) : std::nullopt;
    // A call leaves a trace even where no branch follows it.
    const double Runs = Own.Went ? 0 : Seen.runsOf(*Each.Condition).value_or(0);
    if (!Own.Went && Free.cyclesOf(Index) >= CallingCycles)
      Own.ArmRuns = Own.ArmRuns < Runs && Own.ArmRuns > 0 ? Own.ArmRuns
                                                          : GuessedOdds * Runs;
    // Only comparisons with constants get merged into a switch or a range.
    Own.IsMerged = Index > 0 && Cost.Conditional == 0 &&
                   !(Each.Arm && boundOf(Each)) && isCheap(Free, Index) &&
                   isCheap(Free, Index - 1) && Runs == 0;
  }

  Workload Load;
  Load.IsExclusive = Tests.hasArms();
  Load.IsSearch = undoSearches(Sightings);
  double Entries = 0, Left = 0;
  for (const auto [Index, Own] : llvm::enumerate(Sightings)) {
    // GCC places a merged test at its last operand.
    if (!Own.IsMerged && (Index == 0 || Entries > 0))
      Load.Steps.push_back({Index});
    Step &S = Load.Steps.back();
    S.End = Index + 1;
    S.Cycles += Own.IsMerged
                    ? 0
                    : Free.cyclesOf(Index) -
                          skippedIn(Tests.Links[Index].Condition, Free, Seen);
    for (const Shortcut &Way : Free.shortcutsOf(Index)) {
      const bool Fails = Tests.settlesByFailing(Tests.Links[Index]);
      // At most one of a test's comparisons holds.
      (Fails ? S.SavedIfSettles : S.SavedIfNot) += Way.CyclesIfFailed;
      (Fails ? S.SavedIfNot : S.SavedIfSettles) = Way.CyclesIfHeld;
    }
    if (Own.IsMerged || (!Own.Went && Entries == 0))
      continue;

    if (Entries == 0)
      Left = Entries = Own.Went->runs();
    S.IsGuess =
        !Own.Went || (!Load.IsExclusive && Own.Went->runs() < MinRuns / 5);
    double Settled =
        std::min(Left, Own.Went ? Own.Went->Held : Own.ArmRuns.value_or(Left));
    // What reaches a later branch has not ended here.
    for (const Sighting &Later : llvm::drop_begin(Sightings, Index + 1))
      if (!Own.Went && Later.Went)
        Settled = std::min(Settled, std::max(Left - Later.Went->runs(), 0.0));
    S.Odds = Load.IsExclusive ? Settled / Entries
             : S.IsGuess      ? 0.5
                              : Own.Went->odds();
    Left -= Settled;
  }
  if (Entries < MinRuns)
    return std::nullopt;

  double Surprises = 0;
  Load.walk(Load.original(), [&](const Step &S, double Runs, double Settles) {
    Surprises += S.IsGuess ? 0 : std::min(Settles, Runs - Settles);
  });
  const double Rate = Surprises > NotableOdds
                          ? std::min(Misses / Entries / Surprises, 1.0)
                          : UsualSurprise;
  Load.SurpriseCycles =
      Rate * P.Host.Limits.value_or(MachineLimits{}).MispredictCycles;
  return Load;
}

void Workload::measure(const Chain &Tests, const Branches &Seen,
                       const Profile &P) {
  std::vector<double> Shares, Guesses;
  double Lost = 0;
  walk(original(), [&](const Step &S, double Runs, double) {
    Guesses.push_back(Runs * S.Cycles);
    Shares.push_back(0);
    for (const size_t Test : llvm::seq(S.First, S.End)) {
      const clang::Expr &Condition = *Tests.Links[Test].Condition;
      Shares.back() += Seen.shareOf(textOf(Tests, Test));
      Lost += Seen.costIn(Condition).TimeShare.value_or(0);
    }
  });
  const double Sampled = llvm::sum_of(Shares, 0.0);
  Share = std::min(std::max(Lost, Sampled), 1.0);
  const auto Samples = static_cast<double>(P.totalSamples());
  const double SamplesOfCycle = Sampled * Samples / llvm::sum_of(Guesses, 0.0);
  for (const auto [S, Own, Guess] : llvm::zip(Steps, Shares, Guesses))
    if (S.Cycles >= CallingCycles) {
      const double Factor = (Own * Samples + PriorSamples) /
                            (Guess * SamplesOfCycle + PriorSamples);
      S.Cycles *= Factor;
      S.SavedIfSettles *= Factor;
      S.SavedIfNot *= Factor;
    }
}

Order Workload::original() const {
  const auto All = llvm::seq(Steps.size());
  return {All.begin(), All.end()};
}

// A step is worth its odds for each cycle, together with all that must precede
// it. Taking the best such group first is Sidney's rule for scheduling.
Order Workload::best(
    llvm::function_ref<bool(const Step &, const Step &)> MayPass) const {
  Order Placed, Left = original();
  while (!Left.empty()) {
    Order Best = {Left.front()};
    double BestWorth = 0;
    for (const auto [Position, Wanted] : llvm::enumerate(Left)) {
      if (Steps[Wanted].Odds < NotableOdds)
        continue;
      Order Group = {Wanted};
      for (const size_t Earlier :
           llvm::reverse(llvm::ArrayRef(Left).take_front(Position)))
        if (llvm::any_of(Group, [&](size_t Later) {
              const Step &Moved = Steps[Later], &Passed = Steps[Earlier];
              return (!IsExclusive && Moved.IsGuess &&
                      Passed.Cycles < CallingCycles) ||
                     !MayPass(Moved, Passed);
            }))
          Group.insert(Group.begin(), Earlier);
      double Cycles = 0, Odds = 0;
      walk(Group, [&](const Step &S, double Runs, double Settles) {
        Cycles +=
            Runs * S.Cycles + (IsExclusive ? 0 : surpriseIn(Runs, Settles));
        Odds += Settles;
      });
      // A near tie goes to the order that is there.
      if (Odds / Cycles > BestWorth * (1 + 5 * NotableOdds))
        std::tie(Best, BestWorth) = std::pair(Group, Odds / Cycles);
    }
    llvm::append_range(Placed, Best);
    llvm::erase_if(Left, [&](size_t S) { return llvm::is_contained(Best, S); });
  }
  return Placed;
}

void Workload::walk(
    const Order &Walked,
    llvm::function_ref<void(const Step &, double, double)> Visit) const {
  double Runs = 1;
  for (const size_t Index : Walked) {
    const Step &S = Steps[Index];
    const double Settles = IsExclusive ? std::min(S.Odds, Runs) : S.Odds * Runs;
    Visit(S, Runs, Settles);
    Runs -= Settles;
  }
}

double Workload::surpriseIn(double Runs, double Settles) const {
  return SurpriseCycles * std::min(Settles, Runs - Settles);
}

double Workload::cyclesOf(const Order &Walked, bool WithShortcuts) const {
  double Cycles = 0;
  walk(Walked, [&](const Step &S, double Runs, double Settles) {
    Cycles += Runs * S.Cycles + surpriseIn(Runs, Settles);
    if (WithShortcuts)
      Cycles -= Settles * S.SavedIfSettles +
                (Runs - Settles) * std::min(S.SavedIfNot, S.Cycles);
  });
  return Cycles;
}

double Workload::testsMadeIn(const Order &Walked) const {
  double Tests = 0;
  walk(Walked, [&](const Step &, double Runs, double) { Tests += Runs; });
  return Tests;
}

} // namespace tma::chains
