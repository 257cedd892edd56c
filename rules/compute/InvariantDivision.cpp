// Takes a loop off the divider, where the divisor is the same each time or the
// remainder only wraps a position around.
//
// Before:  for (i...) bucket[i] = hash[i] % size;
// After:   const auto by_size = UlongDivisor(size);
//          for (i...) bucket[i] = hash[i] % by_size;
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/advice/TextSpan.h"
#include "rules/analysis/arithmetic/Undivide.h"
#include "rules/analysis/effects/Updates.h"
#include "rules/analysis/rewrite/Offer.h"

using namespace clang;
using namespace tma::arithmetic;

namespace tma {
namespace {

// Much of a division's delay is blamed on what waits for its result.
constexpr double MinDividing = 0.1;
// About as many as a core could have run in the time of one division.
constexpr unsigned InstructionsPerDivision = 30;
// Making a reciprocal takes as long as a few divisions.
constexpr double FewTrips = 32;
constexpr size_t MaxFixes = 4, MaxEvidence = 3;

/// Whether the model blames the divider for any time on a division's lines.
bool isBlamed(const Division &D, const UnitContext &Unit) {
  std::optional<TextSpan> Lines =
      TextSpans(Unit.AST.getSourceManager(), Unit.Recorded)
          .of(D.Op->getSourceRange());
  if (!Lines)
    return false;
  Lines->Begin.second = 0;
  Lines->End.second = UINT_MAX;
  return llvm::any_of(Unit.Recorded.Modules, [&](const Module &M) {
    return llvm::any_of(llvm::make_second_range(M.Instructions),
                        [&](const Instruction &I) {
                          return timeIn(I.Time, Bucket::Divider) > 0 &&
                                 Lines->frameOf(I).Line != 0;
                        });
  });
}

/// By the model, as a fraction of the site's time.
double dividingIn(const Site &Hot) {
  const double Total = totalOf(Hot.Measured.Time);
  return Total > 0 ? timeIn(Hot.Measured.Time, Bucket::Divider) / Total : 0;
}

/// What shows that a site waits for the divider; empty if nothing does.
std::string evidenceOf(const Site &Hot, const UnitContext &Unit) {
  if (dividingIn(Hot) > MinDividing)
    return llvm::formatv(
        "about {0:P0} of the loop's time goes to the divider (modelled)",
        dividingIn(Hot));
  // There may be no model, or it may blame what waits for the quotient.
  for (const CompiledLoop &Code : coreBoundLoops(Hot, Unit))
    if (const unsigned Count =
            Code.Mix.IntegerDivisions + Code.Mix.FloatDivisions;
        Code.Mix.Instructions < InstructionsPerDivision * Count)
      return llvm::formatv("the loop divides {0} in {1} instructions",
                           Count == 1 ? "once" : llvm::utostr(Count) + " times",
                           Code.Mix.Instructions);
  return "";
}

/// `x / n` and `x % n` share an instruction, so one hot line stands for both.
std::vector<Division> hotDivisions(const Site &Hot, const Site &Scope,
                                   const UnitContext &Unit) {
  const std::vector<Division> All = divisionsIn(Hot, Scope);
  std::vector<Division> Slow, Result;
  llvm::copy_if(All, std::back_inserter(Slow), [&](const Division &D) {
    return dividingIn(Hot) <= MinDividing || isBlamed(D, Unit);
  });
  llvm::copy_if(All, std::back_inserter(Result), [&](const Division &D) {
    return llvm::any_of(Slow, [&](const Division &Other) {
      return D.Op == Other.Op ||
             areSame(D.divisor(), Other.divisor(), Unit.AST);
    });
  });
  return Result;
}

/// Whether a dividend may come from the result of the iteration before.
bool isInChain(const Division &D, const Site &Hot) {
  const std::vector<const VarDecl *> Assigned = assignedIn(bodyOf(Hot.Node));
  return llvm::any_of(usesIn(D.Op->getLHS()), [&](const DeclRefExpr *Use) {
    return llvm::is_contained(Assigned, variableOf(Use));
  });
}

/// The most promising first. Those that make no difference give equal edits.
std::vector<Recipe> recipesFor(llvm::ArrayRef<Division> All, const Site &Hot) {
  const bool Steps = llvm::any_of(All, std::mem_fn(&Division::stepsAround));
  const bool IsStraight = llvm::all_of(All, [&](const Division &D) {
    const bool IsOwn = D.In == Hot.Function;
    // Clang leaves a reciprocal in the loop if only one arm of a branch uses
    // it.
    return D.In->getASTContext().getTypeSize(D.type()) > 32
               ? !IsOwn
               : IsOwn && !isInChain(D, Hot);
  });
  const Goal Likely = IsStraight ? Goal::Throughput : Goal::Latency;
  return {
      {Steps, Likely},
      {Steps, Likely, false, Recipe::Always},
      {Steps, Likely, false, Recipe::IfExact},
      {Steps, IsStraight ? Goal::Latency : Goal::Throughput},
      {Steps, Goal::Latency, /*Remembers=*/true},
      {!Steps, Likely},
  };
}

class InvariantDivision final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(A division takes five to twenty times as long as a multiplication, and no
common CPU divides vectors of integers. A compiler turns a division by a constant
into a multiplication, but not one by a value that is known only at run time.

    for (i...)                         const auto by_size = UlongDivisor(size);
      slot[i] = hash[i] % size;   ->   for (i...)
                                         slot[i] = hash[i] % by_size;

The rule fires where the model shows a loop, or what it calls, waiting for the
divider. The edit adds a type of some twenty lines to the file. For integers of
32 and 64 bits its results are exact for all operands, and a divisor of zero does
no harm in a loop that never divides. A step around a ring, (i + 1) % n, becomes
a comparison.

Assumptions that an edit may need:
  reciprocal         a floating-point x / d may be computed as x * (1 / d);
                     --verify then lets decimals differ by --tolerance
  no-signal-reentry  no signal handler gets to a division that keeps its last
                     reciprocal
)";
  }

  bool checksLooplessSites() const override { return true; }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const std::string Seen = evidenceOf(Hot, Unit);
    if (Seen.empty())
      return std::nullopt;
    const Site *Scope = &Hot;
    std::vector<Division> All = hotDivisions(Hot, Hot, Unit);
    if (All.empty())
      return std::nullopt;
    const auto CountSteady = [](llvm::ArrayRef<Division> Some) {
      return llvm::count_if(Some, std::mem_fn(&Division::LooksSteady));
    };
    while (Hot.isLoop() && Scope->Parent &&
           Scope->Measured.Trips.value_or(FewTrips) < FewTrips) {
      std::vector<Division> Wider = hotDivisions(Hot, *Scope->Parent, Unit);
      if (CountSteady(Wider) < std::max<ptrdiff_t>(CountSteady(All), 1))
        break;
      Scope = Scope->Parent;
      All = std::move(Wider);
    }

    Finding F = findingAt(*Scope, CountSteady(All) > 0
                                      ? "the loop waits for divisions by a "
                                        "value that does not change"
                                      : "the loop waits for a division that "
                                        "only wraps a position around");
    F.Share = Hot.Measured.Share;
    for (const Division &D : llvm::ArrayRef(All).take_front(MaxEvidence))
      F.Evidence.push_back(
          noteAt(D.Op->getSourceRange(),
                 F.Evidence.empty() ? Seen : "this divides too", Unit.AST));
    std::optional<HotLoop> Loop;
    if (Hot.isLoop())
      Loop.emplace(*Scope, Unit);
    for (const Recipe &How : recipesFor(All, Hot))
      if (F.Fixes.size() < MaxFixes)
        offer(F, undivide(All, Loop ? &*Loop : nullptr, How));
    return F;
  }
};

const RuleRegistry::Add<InvariantDivision>
    Entry("invariant-division",
          "Multiply by a reciprocal where the divisor does not change");

} // namespace
} // namespace tma
