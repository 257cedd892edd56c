// Puts first the tests that settle a chain most often for their cost.
//
// Before:  if (c == '"') string(); else if (isalpha(c)) word();
// After:   if (isalpha(c)) word(); else if (c == '"') string();
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/chains/Rearrange.h"
#include "rules/analysis/chains/Workload.h"

using namespace clang;
using namespace tma::chains;

namespace tma {
namespace {

/// Of the chain's cycles; less is within the error of the estimate.
constexpr double MinSaving = 0.12;
constexpr double MinCycles = 1;
constexpr double FrequentOdds = 0.1;
/// Advice asks for the user's time, and so for more of a gain than an edit.
constexpr double MinSavingForAdvice = 0.35;

constexpr double UsualOdds = 0.7;
/// Where the first test mostly settles a chain, there is nothing to say of it.
constexpr double ManyTests = 1.9;

enum class Extra { None, Shortcuts, Hint };

/// The orders that are open to one chain, and what each would save.
class Choices {
public:
  Choices(const Chain &Tests, Freedom &Free, const Workload &Load,
          const UnitContext &Unit)
      : Tests(Tests), Free(Free), Load(Load), Unit(Unit) {}

  Order bestGiven(Passage::Terms Worst) const {
    return Load.best([&](const Step &Later, const Step &Earlier) {
      bool May = true;
      forEachPassage(Later, Earlier, [&](size_t, const Passage &Each) {
        May &= Each.Allowed <= Worst;
      });
      return May;
    });
  }

  double savingOf(const Order &New, bool WithShortcuts) const {
    const double Before = Load.cyclesOf(Load.original(), false);
    const double Saved = Before - Load.cyclesOf(New, WithShortcuts) -
                         double(arrange(New, false).Bounds.size()) / 2;
    return Saved < MinCycles ? 0 : Saved / Before;
  }

  Arrangement arrange(const Order &New, bool WithShortcuts) const {
    Arrangement Result;
    for (const size_t Index : New)
      for (size_t Test = Load.Steps[Index].First; Test < Load.Steps[Index].End;
           ++Test) {
        Result.Links.push_back(Test);
        // One that helps only where its test holds is for the frequent tests.
        for (const Shortcut &Each : Free.shortcutsOf(Test))
          if (WithShortcuts && (Each.CyclesIfFailed > 0 ||
                                Load.Steps[Index].Odds > FrequentOdds ||
                                Tests.Kind == Chain::Form::And))
            Result.Shortcuts.push_back(Each);
      }
    forEachPassage(New, [&](size_t Test, const Passage &Each) {
      if (Each.Allowed == Passage::IfNarrowed)
        Result.Bounds[Test] = Free.boundBefore(Test);
    });
    return Result;
  }

  Passage worstIn(const Order &New) const {
    Passage Worst;
    forEachPassage(New, [&](size_t, const Passage &Each) {
      Worst = Each.Allowed > Worst.Allowed ? Each : Worst;
    });
    return Worst;
  }

  /// A cheap test gains as much from falling through as from coming first.
  bool deservesHint(const Order &New) const {
    const Step &First = Load.Steps[New.front()];
    const Expr *Condition = Tests.Links[First.First].Condition;
    return Tests.hasArms() && New.front() != 0 && First.Odds > UsualOdds &&
           First.End == First.First + 1 &&
           First.Cycles <= conditions::CheapCycles &&
           Condition->IgnoreImpCasts()->isKnownToHaveBooleanValue() &&
           !isa<CallExpr>(Condition->IgnoreParenImpCasts());
  }

  /// Adds the fix to the finding, or else the reason why there is none.
  void offer(const Order &New, Extra With, Finding &F) const {
    const bool WithShortcuts = With == Extra::Shortcuts;
    Arrangement Wanted = arrange(New, WithShortcuts);
    Wanted.HintsFirst = With == Extra::Hint;
    Wanted.Prologue = shareView(Tests, Wanted.Shortcuts, Free.function());
    auto Result = rearrange(Tests, Wanted, Unit.AST);
    if (const auto *Why = std::get_if<Note>(&Result)) {
      F.Obstacle = *Why;
      return;
    }
    Fix Made{.Edits = std::get<std::vector<Edit>>(std::move(Result))};
    const bool Moves = !llvm::is_sorted(New);
    const std::string Title = Tests.hasArms()
                                  ? "test the frequent cases first"
                                  : "test first what decides most cheaply";
    Made.Title = !WithShortcuts ? Title
                 : Moves        ? Title + ", and settle most without a call"
                                : "settle most of these tests without a call";
    Made.Title += Wanted.HintsFirst ? ", with a hint" : "";
    Made.Justification = !Moves ? "each test gives the same result as before"
                         : Tests.hasArms()
                             ? "the tests that change places have no effects, "
                               "and exclude each other"
                             : "the operands that change places have no "
                               "effects, and none guards another";
    if (const Passage Worst = worstIn(New); Worst.Allowed == Passage::IfWhole) {
      Made.Level = Safety::Assumed;
      Made.Assumptions = {"whole-objects"};
      Made.Justification = "assumes that " + Worst.Why.Message;
    }
    if (!Made.Edits.empty() && llvm::none_of(F.Fixes, [&](const Fix &Other) {
          return Other.Edits == Made.Edits;
        }))
      F.Fixes.push_back(std::move(Made));
  }

private:
  using Visitor = llvm::function_ref<void(size_t Moved, const Passage &)>;

  void forEachPassage(const Step &Later, const Step &Earlier,
                      Visitor Visit) const {
    for (size_t Moved = Later.First; Moved < Later.End; ++Moved)
      for (size_t Passed = Earlier.First; Passed < Earlier.End; ++Passed)
        Visit(Moved, Free.passage(Moved, Passed));
  }

  void forEachPassage(const Order &New, Visitor Visit) const {
    for (const auto [Position, Ahead] : llvm::enumerate(New))
      for (const size_t Behind : llvm::drop_begin(New, Position))
        if (Behind < Ahead)
          forEachPassage(Load.Steps[Ahead], Load.Steps[Behind], Visit);
  }

  const Chain &Tests;
  Freedom &Free;
  const Workload &Load;
  const UnitContext &Unit;
};

std::vector<Note> notesOn(const Chain &Tests, const Workload &Load,
                          const Order &Best, const ASTContext &AST) {
  constexpr size_t MaxNotes = 4;
  std::vector<Note> Notes;
  for (const size_t Index : Best) {
    const Step &S = Load.Steps[Index];
    if (Notes.size() == MaxNotes || (Tests.hasArms() && S.Odds < FrequentOdds))
      continue;
    const std::string Odds =
        S.IsGuess ? Tests.hasArms()
                        ? "is reached often, and may be the frequent case; it "
                          "has no branch to tell"
                        : "is cheap, though it has no branch to tell its odds"
                  : llvm::formatv("{0} {1:P0} of the time",
                                  Tests.settlesByFailing(Tests.Links[S.First])
                                      ? "fails"
                                      : "holds",
                                  S.Odds)
                        .str();
    Notes.push_back(noteAt(
        Tests.Links[S.First].Condition->getSourceRange(),
        llvm::formatv("test {0} of {1}{2} {3}", S.First + 1, Tests.Links.size(),
                      S.End - S.First > 1
                          ? ", with those that the compiler merged into it,"
                          : "",
                      Odds),
        AST));
  }
  return Notes;
}

class BranchReorder final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(A chain of tests costs all those that fail before one settles it. The rule orders
them by how often each does that, for what it costs.

    if (c == '"') string();                 if (isalpha(c)) word();
    else if (isdigit(c)) number();     ->   else if (c == '"') string();
    else if (isalpha(c)) word();            else if (isdigit(c)) number();

It takes `else if` chains, rows of `if (...) return`, chains of `?:`, and the
operands of `&&` and `||`. The counts come from bursts or from hardware branch
records. Tests change places only if they have no effects, if neither is what
makes the other safe, and, where they have arms, if they exclude each other. A
step of a ladder such as `x < 10`, `x < 20` takes its lower bound along, and a
ladder's default can go first too. One fix also spares calls of the library: it
tests a string's first character or size before comparing it with a literal.

A chain that the compiler has made a jump table gets no finding.

Assumptions that an edit may need:
  whole-objects  a field is set and may be read even where a test of another
                 field of its object would have skipped it
)";
  }

  std::optional<std::vector<std::unique_ptr<Site>>>
  ownSites(const UnitContext &Unit) const override {
    return findDecisions(Unit, mayStartChain);
  }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const std::optional<Chain> Tests = chainAt(
        *Hot.Node, Parents.try_emplace(Hot.Function, Hot.Function->getBody())
                       .first->second);
    if (!Tests)
      return std::nullopt;
    const Branches &Seen = Evidence.at(Hot, Unit);
    if (llvm::none_of(Tests->Links, [&](const Link &Each) {
          return Seen.outcomesOf(*Each.Condition);
        }))
      return std::nullopt;
    const auto Inverted = withDefaultAsLink(*Tests);
    std::optional<Finding> Plain = judge(*Tests, Hot, Seen, Unit);
    std::optional<Finding> Other =
        Inverted ? judge(*Inverted, Hot, Seen, Unit) : std::nullopt;
    if (!Other || Other->Fixes.empty())
      return Plain;
    if (!Plain || Plain->Fixes.empty())
      return Other;
    llvm::append_range(Plain->Fixes, Other->Fixes);
    return Plain;
  }

  static std::optional<Finding> judge(const Chain &Tests, const Site &Hot,
                                      const Branches &Seen,
                                      const UnitContext &Unit) {
    Freedom Free(Tests, *Hot.Function);
    std::optional<Workload> Load =
        Workload::of(Tests, Free, Seen, Unit.Recorded);
    if (!Load)
      return std::nullopt;
    Load->measure(Tests, Seen, Unit.Recorded);
    const Choices Open(Tests, Free, *Load, Unit);
    const auto Pays = [&](double Saving, double Least) {
      return Saving >= Least && Saving * Load->Share >= Unit.Opts.MinShare / 3;
    };

    Finding F = findingAt(Hot, "");
    F.EndLine = endOf(Tests.range().getEnd(), Unit.AST.getSourceManager()).Line;
    // No order shortens the wait for main memory, which other rules may cure.
    F.Share = Load->Share * (1 - waitForMemoryIn(Hot));
    const double Tested = Load->testsMadeIn(Load->original());
    std::optional<Order> Shown;
    for (const Passage::Terms Worst : {Passage::IfNarrowed, Passage::IfWhole}) {
      Order New = Open.bestGiven(Worst);
      const bool Moves = Pays(Open.savingOf(New, false), MinSaving) &&
                         (!Tests.hasArms() || Load->testsMadeIn(New) <= Tested);
      New = Moves ? New : Load->original();
      if (Tests.Links.back().IsInverted && New.back() == New.size() - 1)
        continue;
      const double Plain = Open.savingOf(New, false),
                   Short = Open.savingOf(New, true);
      if (Pays(Short - Plain, MinSaving / 2) && Pays(Short, MinSaving) &&
          (Moves || Tested >= ManyTests))
        Open.offer(New, Extra::Shortcuts, F);
      if (Moves && !Load->IsSearch)
        Open.offer(New, Extra::None, F);
      if (Moves && Open.deservesHint(New))
        Open.offer(New, Extra::Hint, F);
      if (!Shown && (F.Obstacle || !F.Fixes.empty()))
        Shown = New;
    }
    if (!Shown) {
      Shown = Open.bestGiven(Passage::Unproven);
      const double Saving = Open.savingOf(*Shown, false);
      if (Saving < MinSavingForAdvice ||
          Saving * Load->Share < Unit.Opts.MinShare)
        return std::nullopt;
      const Passage Worst = Open.worstIn(*Shown);
      if (Worst.Allowed != Passage::Unproven)
        return std::nullopt;
      F.Obstacle = Worst.Why;
    }
    if (!F.Fixes.empty())
      F.Obstacle.reset();

    F.Message =
        llvm::is_sorted(*Shown)
            ? llvm::formatv("each run of this chain makes {0:F1} tests, and "
                            "calls a library for what a byte or two would tell",
                            Tested)
                  .str()
        : Tests.hasArms()
            ? llvm::formatv("the frequent cases come late in this chain: a run "
                            "makes {0:F1} tests where {1:F1} would do",
                            Tested, Load->testsMadeIn(*Shown))
                  .str()
            : "a later operand would decide this condition for less";
    F.Evidence = notesOn(Tests, *Load, *Shown, Unit.AST);
    return F;
  }

  mutable BranchesByFunction Evidence;
  mutable std::map<const FunctionDecl *, ParentMap> Parents;
};

const RuleRegistry::Add<BranchReorder>
    Entry("branch-reorder", "Order the tests of a chain by frequency and cost");

} // namespace
} // namespace tma
