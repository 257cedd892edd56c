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
// Making a reciprocal takes as long as a few divisions.
constexpr double FewTrips = 32;
constexpr size_t MaxFixes = 4, MaxEvidence = 3;

/// The modelled time on the divider, in samples, on the lines of a division.
double timeAt(const Division &D, const UnitContext &Unit) {
  std::optional<TextSpan> Lines =
      TextSpans(Unit.AST.getSourceManager(), Unit.Recorded)
          .of(D.Op->getSourceRange());
  if (!Lines)
    return 0;
  Lines->Begin.second = 0;
  Lines->End.second = UINT_MAX;
  double Time = 0;
  for (const Module &M : Unit.Recorded.Modules)
    for (const auto &[Address, I] : M.Instructions)
      if (Lines->frameOf(I).Line != 0)
        Time += timeIn(I.Time, Bucket::Divider);
  return Time;
}

/// `x / n` and `x % n` share an instruction, so one hot line stands for both.
std::vector<Division> hotDivisions(const Site &Hot, const Site &Scope,
                                   const UnitContext &Unit) {
  const std::vector<Division> All = divisionsIn(Hot, Scope);
  std::vector<Division> Slow, Result;
  llvm::copy_if(All, std::back_inserter(Slow),
                [&](const Division &D) { return timeAt(D, Unit) > 0; });
  llvm::copy_if(All, std::back_inserter(Result), [&](const Division &D) {
    return llvm::any_of(Slow, [&](const Division &Other) {
      return D.Op == Other.Op ||
             areSame(D.divisor(), Other.divisor(), Unit.AST);
    });
  });
  return Result;
}

/// The most promising first. Those that make no difference give equal edits.
std::vector<Recipe> recipesFor(llvm::ArrayRef<Division> All) {
  const bool Steps = llvm::any_of(All, std::mem_fn(&Division::stepsAround));
  std::vector<Recipe> Recipes{
      {.Wraps = Steps, .Vectorizes = true},
      {.Wraps = Steps},
      {.Wraps = Steps, .Remembers = true},
      {.Wraps = !Steps},
  };
  if (llvm::any_of(All, std::mem_fn(&Division::isFloating)))
    Recipes.insert(
        Recipes.begin() + 1,
        {{.Wraps = Steps, .Vectorizes = true, .InvertsFloats = Recipe::Always},
         {.Wraps = Steps, .InvertsFloats = Recipe::IfExact}});
  return Recipes;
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
  reciprocal   a floating-point x / d may be computed as x * (1 / d);
               --verify then lets decimals differ by --tolerance
)";
  }

  bool checksLooplessSites() const override { return true; }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const double Total = totalOf(Hot.Measured.Time);
    const double Dividing = timeIn(Hot.Measured.Time, Bucket::Divider);
    if (Dividing <= MinDividing * Total)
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
      F.Evidence.push_back(noteAt(
          D.Op->getSourceRange(),
          F.Evidence.empty()
              ? llvm::formatv("about {0:P0} of the loop's time goes to the "
                              "divider (modelled)",
                              Dividing / Total)
              : std::string("this divides too"),
          Unit.AST));
    std::optional<HotLoop> Loop;
    if (Hot.isLoop())
      Loop.emplace(*Scope, Unit);
    for (const Recipe &How : recipesFor(All))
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
