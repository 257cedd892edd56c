#include "rules/analysis/chains/Workload.h"

#include "llvm/ADT/Sequence.h"

namespace tma::chains {
namespace {

constexpr double MinRuns = 50;
/// Rarer tests keep their order, and with it the author's.
constexpr double NotableOdds = 0.02;
/// A guess at a cost weighs as much as so many samples.
constexpr double PriorSamples = 10;
constexpr double CallingCycles = 10;
/// The part of its rarer outcomes at which a new branch is taken to mispredict.
constexpr double UsualSurprise = 0.3;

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
  return {End.isFileID() ? End.getLocWithOffset(1) : Text.getBegin(), Text.getEnd()};
}

} // namespace

std::optional<Workload> Workload::of(const Chain &Tests, const Freedom &Free,
                                     const Branches &Seen, const Profile &P) {
  Workload Load;
  Load.IsExclusive = Tests.hasArms();
  double Entries = 0, Left = 0, Misses = 0;
  for (const auto [Index, Each] : llvm::enumerate(Tests.Links)) {
    const BranchCost Cost = Seen.costIn(*Each.Condition);
    std::optional<Outcomes> Went = Seen.outcomesOf(*Each.Condition);
    if (Cost.Indirect > 0 && !Went)
      return std::nullopt;
    Misses += Cost.MissRate.value_or(0) * (Went ? Went->runs() : 0);
    // Only comparisons with constants get merged into a switch or a range.
    const bool IsMerged =
        Index > 0 && Cost.Conditional == 0 && !(Each.Arm && boundOf(Each)) &&
        Free.cyclesOf(Index) <= conditions::CheapCycles &&
        Free.cyclesOf(Load.Steps.back().First) <= conditions::CheapCycles &&
        Seen.runsOf(*Each.Condition).value_or(0) == 0;
    // GCC places a merged test at its last operand.
    if (!IsMerged && (Index == 0 || Entries > 0))
      Load.Steps.push_back({Index});
    Step &Own = Load.Steps.back();
    Own.End = Index + 1;
    Own.Cycles += IsMerged ? 0 : Free.cyclesOf(Index);
    for (const Shortcut &Way : Free.shortcutsOf(Index)) {
      const bool Fails = Tests.settlesByFailing(Each);
      // At most one of a test's comparisons holds.
      (Fails ? Own.SavedIfSettles : Own.SavedIfNot) += Way.CyclesIfFailed;
      (Fails ? Own.SavedIfNot : Own.SavedIfSettles) = Way.CyclesIfHeld;
    }
    if (IsMerged || (!Went && Entries == 0))
      continue;

    if (Entries == 0)
      Left = Entries = Went->runs();
    Own.IsGuess = !Went || (!Load.IsExclusive && Went->runs() < MinRuns / 5);
    double Settled = Load.IsExclusive ? Left : Left / 2;
    if (Went)
      Settled = Tests.settlesByFailing(Each) ? Went->Failed : Went->Held;
    else if (const auto Runs = Each.Arm ? Seen.runsOf(*Each.Arm) : std::nullopt;
             Runs && *Runs < Left)
      Settled = Each.IsInverted ? Left - *Runs : *Runs;
    // What reaches a later branch has not ended here.
    for (const Link &Later : llvm::drop_begin(Tests.Links, Index + 1))
      if (const auto Next = Went ? std::nullopt : Seen.outcomesOf(*Later.Condition))
        Settled = std::min(Settled, std::max(Left - Next->runs(), 0.0));
    Own.Odds = Load.IsExclusive ? std::min(Settled, Left) / Entries
               : Own.IsGuess    ? 0.5
                                : Settled / Went->runs();
    Left = std::max(Left - Settled, 0.0);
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
      for (const size_t Earlier : llvm::reverse(llvm::ArrayRef(Left).take_front(Position)))
        if (llvm::any_of(Group, [&](size_t Later) {
              const Step &Moved = Steps[Later], &Passed = Steps[Earlier];
              return (!IsExclusive && Moved.IsGuess && Passed.Cycles < CallingCycles) ||
                     !MayPass(Moved, Passed);
            }))
          Group.insert(Group.begin(), Earlier);
      double Cycles = 0, Odds = 0;
      walk(Group, [&](const Step &S, double Runs, double Settles) {
        Cycles += Runs * S.Cycles + (IsExclusive ? 0 : surpriseIn(Runs, Settles));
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
      Cycles -= Settles * S.SavedIfSettles + (Runs - Settles) * std::min(S.SavedIfNot, S.Cycles);
  });
  return Cycles;
}

double Workload::testsMadeIn(const Order &Walked) const {
  double Tests = 0;
  walk(Walked, [&](const Step &, double Runs, double) { Tests += Runs; });
  return Tests;
}

} // namespace tma::chains
