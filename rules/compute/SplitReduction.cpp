// Splits one long chain of dependent operations into several that the CPU can
// work on at once.
//
// Before:  for (i...) sum += a[i];
// After:   for (blocks...) for (lane..., ++i) sum_parts[lane] += a[i];
//          for (lane...) sum += sum_parts[lane];
//          for (the last few i...) sum += a[i];
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/arithmetic/Lanes.h"
#include "rules/analysis/rewrite/Offer.h"

using namespace clang;
using namespace tma::arithmetic;

namespace tma {
namespace {

constexpr double MinWaiting = 0.15;
// About as many as a core can run during one floating-point addition.
constexpr unsigned InstructionsPerStep = 20;
// In a shorter loop, the CPU overlaps one pass with the next.
constexpr double MinTrips = 24;
// Four vectors of the narrowest kind keep the adders of most cores busy.
constexpr unsigned BusyBytes = 64;
constexpr unsigned MinLanes = 4, MaxLanes = 16;
constexpr unsigned MaxCallDepth = 8;

/// What shows that a site waits on a chain; empty if nothing does.
std::string evidenceOf(const Site &Hot, const UnitContext &Unit) {
  const TimeSplit &Time = Hot.Measured.Time;
  const double Total = totalOf(Time);
  const double Waiting = timeIn(Time, Bucket::DependencyChain);
  const double Dividing = timeIn(Time, Bucket::Divider);
  if (Waiting > std::max(MinWaiting * Total, Dividing))
    return llvm::formatv("about {0:P0} of the loop's time is spent waiting on "
                         "chains of operations (modelled)",
                         Waiting / Total);
  // A chain that the other work just hides still keeps a loop from vectors.
  for (const CompiledLoop &Code : coreBoundLoops(Hot, Unit))
    if (Code.Mix.Calls == 0 && Dividing <= Total / 2 &&
        Code.Mix.Instructions < InstructionsPerStep * Code.Mix.FloatChain)
      return llvm::formatv("the loop's {0} instructions carry a floating-point "
                           "result from one iteration to the next",
                           Code.Mix.Instructions);
  return "";
}

/// If so, the waiting may be that of the other loop.
bool holdsLoop(const Stmt *Code, unsigned Depth = 0) {
  bool Found = Depth > MaxCallDepth;
  forEachStmt(Code, [&](const Stmt *S) {
    const FunctionDecl *Callee = ownCallee(S);
    Found = Found || (bodyOf(S) && !isa<DoStmt>(S)) || isAlgorithmCall(*S) ||
            (Callee && holdsLoop(Callee->getBody(), Depth + 1));
  });
  return Found;
}

/// The most promising first.
std::vector<unsigned> laneCounts(llvm::ArrayRef<Accumulator> All,
                                 const Site &Hot, const ASTContext &AST) {
  const auto Bytes = static_cast<unsigned>(
      AST.getTypeSizeInChars(All.front().type()).getQuantity());
  const bool HasFewRegisters = All.size() > 1 || !All.front().isFloating();
  const double Trips = Hot.Measured.Trips.value_or(8 * MaxLanes);
  unsigned Best = std::min(BusyBytes / Bytes, HasFewRegisters ? 8 : MaxLanes);
  while (Best > MinLanes && Trips < 8 * Best)
    Best /= 2;
  std::vector<unsigned> Counts{Best};
  for (const unsigned Other : {Best / 2, Best * 2})
    if (MinLanes <= Other && Other <= MaxLanes)
      Counts.push_back(Other);
  return Counts;
}

class SplitReduction final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(A floating-point addition takes three or four cycles, but a core can start
two in every cycle, each on a whole vector. A loop that adds to one variable uses
none of that: every addition waits for the one before. The compiler may not
change their order, since that changes how they round.

    for (int i = 0; i < n; i++)        for (blocks of 16)
      sum += a[i] * b[i];         ->     for (lane = 0; lane < 16; lane++, i++)
                                           sum_parts[lane] += a[i] * b[i];
                                       then add up the parts and the last few

The rule fires where the model shows a loop waiting on a chain, and the loop
names a sum, a product, a minimum, a maximum or a polynomial hash only to update
it. It also takes std::accumulate and std::inner_product. For integers the
result is exact, and parts are unsigned so that none can overflow.

Assumptions that an edit may need:
  reassociation   a floating-point result takes its terms in another order;
                  --verify then lets decimals differ by --tolerance
  no-overlap      the accumulator is no element of the data, where no cheap test
                  can tell
)";
  }

  bool checksLooplessSites() const override { return true; }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const std::string Seen = evidenceOf(Hot, Unit);
    if (Seen.empty() || Hot.Measured.LibraryShare > Hot.Measured.Share / 2 ||
        Hot.Measured.Trips.value_or(MinTrips) < MinTrips)
      return std::nullopt;

    std::optional<HotLoop> Loop;
    std::vector<Accumulator> All;
    if (!Hot.isLoop()) {
      if (std::optional<Accumulator> Folded = foldIn(*Hot.Node, Unit.AST))
        All = {*Folded};
    } else if (!holdsLoop(bodyOf(Hot.Node)) && !isUnrolled(Hot, Unit.AST)) {
      All = accumulatorsOf(Loop.emplace(Hot, Unit));
    }
    if (All.empty())
      return std::nullopt;

    Finding F = findingAt(Hot, "each iteration waits for the result of the one "
                               "before, while the core could work on several");
    F.Evidence = {noteAt(All.front().Target->getSourceRange(), Seen, Unit.AST)};
    // Of several unrolled sums, Clang makes vectors across them, not along
    // each.
    const bool IsByClang =
        llvm::any_of(compiledLoops(Hot, Unit), [](const CompiledLoop &Code) {
          return Code.Built &&
                 llvm::StringRef(Code.Built->Producer).contains("clang");
        });
    if (IsByClang && All.size() > 1 &&
        llvm::all_of(All, std::mem_fn(&Accumulator::isFloating)))
      offer(F, splitIntoLanes(*Loop, All, MaxLanes, /*Unrolls=*/false));
    for (const unsigned Lanes : laneCounts(All, Hot, Unit.AST))
      offer(F, Loop ? splitIntoLanes(*Loop, All, Lanes, /*Unrolls=*/true)
                    : splitFold(Hot, All.front(), Lanes));
    return F;
  }

  /// As the loop over the lanes of a polynomial is.
  static bool isUnrolled(const Site &Hot, const ASTContext &AST) {
    const SourceText Text(AST, *Hot.Node);
    const std::optional<Span> Start = Text.spanOf(Hot.Node->getBeginLoc());
    return Start && Text.directiveBefore(Start->Begin).contains("GCC unroll");
  }
};

const RuleRegistry::Add<SplitReduction>
    Entry("split-reduction", "Split one long chain of operations into several");

} // namespace
} // namespace tma
