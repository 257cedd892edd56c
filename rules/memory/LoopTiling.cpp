// Runs neighbouring iterations of outer loops together, so that what one loads
// serves the others too, and their chains of dependent operations overlap.
//
// Before:  for (i...) for (j...) y[i] += a[i][j] * x[j];
// After:   for (i0 = 0; i0 < n - 3; i0 += 4)
//            for (j...) for (i = i0; i < i0 + 4; i++) y[i] += a[i][j] * x[j];
//          for (i = i0; i < n; i++) ...
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/rewrite/Offer.h"
#include "rules/analysis/tiles/TileSearch.h"

using namespace clang;
using namespace tma::analysis;

namespace tma {
namespace {

// A loop that mostly calls pow() or exp() waits for neither memory nor a chain.
constexpr double MaxLibraryTime = 0.5;
// The modelled share of a loop's time that makes a chain worth breaking.
constexpr double MinWaiting = 0.2;
constexpr unsigned MaxDepth = 4;
constexpr size_t MaxFixes = 4;

/// Bursts see little of a large array. But if they hardly ever saw a line
/// twice, it is much larger than what they saw.
bool exceedsSecondCache(const TracedAccess &Traced, const Machine &Host) {
  const AccessPattern &P = Traced.Pattern;
  const uint64_t Step = std::min<uint64_t>(std::abs(P.Stride), CacheLineBytes);
  return P.Footprint > Host.L2Bytes ||
         (P.Footprint > Host.L1DataBytes &&
          4 * P.Footprint > 3 * Traced.Count * Step);
}

/// What the profile shows of an ailment; nothing if it does not show it.
std::vector<Note> signsOf(Ailment Kind, const Site &Hot, const LoopNest &Nest,
                          const Machine &Host) {
  const TimeSplit &Time = Hot.Measured.Time;
  std::vector<TracedAccess> Large;
  llvm::copy_if(Hot.Measured.Accesses, std::back_inserter(Large),
                [&](const TracedAccess &A) {
                  return Kind == Ailment::Transposes ? isWasteful(A, Host)
                         : Kind == Ailment::Sweeps
                             ? exceedsSecondCache(A, Host)
                             : A.Pattern.Footprint > Host.L1DataBytes;
                });
  std::ranges::stable_sort(Large, std::greater(), [](const TracedAccess &A) {
    return std::abs(A.Pattern.Stride);
  });
  std::vector<Note> Notes = Locality(Nest).notesOn(Large, *Hot.Node);
  const double Waiting =
      timeIn(Time, Bucket::DependencyChain) + timeIn(Time, Bucket::Divider);
  if (Kind == Ailment::Waits && Waiting > MinWaiting * totalOf(Time))
    Notes.insert(Notes.begin(),
                 noteAt(Hot.Node->getBeginLoc(),
                        llvm::formatv("by the model, this loop waits for "
                                      "earlier results {0:P0} of the time",
                                      Waiting / totalOf(Time))
                            .str(),
                        Nest.AST));
  return Notes;
}

std::string messageFor(Ailment Kind) {
  constexpr std::array Messages{
      "each outer iteration loads again what the one before has loaded",
      "each iteration waits for the one before, while the next rows could "
      "already run",
      "the loops go along one array and across another, so no order suits both",
      "each step fetches the whole grid, which the cache cannot keep for the "
      "next"};
  return Messages.at(static_cast<size_t>(Kind));
}

class LoopTiling final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(Some nests have no good order. A product loads a whole matrix for each row of
the other, a transpose goes across one array whichever loop is inside, and the
sum of a row waits for each addition in turn. The cure is to run a few
neighbouring iterations of the outer loops, a tile, together:

    for (i = 0; i < n; i++)            for (i0 = 0; i0 < n - 3; i0 += 4)
      for (j = 0; j < m; j++)    ->      for (j = 0; j < m; j++)
        y[i] += a[i][j] * x[j];            for (i = i0; i < i0 + 4; i++)
                                             y[i] += a[i][j] * x[j];

Each x[j] now serves four rows, and four sums overlap. Every sum takes its terms
in the old order, so floating-point results keep their bits. The original loop
stays, for the rows that fill no tile, and for all if arrays overlap.

Products, triangular solvers and recurrences get tiles that fit the registers,
transposes get tiles that fit the first-level cache, and the steps of a stencil
follow each other through the grid. --verify chooses among several sizes.

Assumptions that an edit may need:
  fp-contraction  with FMA instructions, GCC may round the new loops differently
  no-overlap      arrays do not overlap, where no cheap test can tell
)";
  }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    if (!Hot.Parent ||
        (Hot.Measured.Accesses.empty() && Hot.Measured.Time.empty()) ||
        Hot.Measured.LibraryShare > MaxLibraryTime * Hot.Measured.Share)
      return std::nullopt;
    std::vector<const Site *> Roots;
    for (const Site *Outer = Hot.Parent; Outer && Roots.size() + 1 < MaxDepth;
         Outer = Outer->Parent)
      Roots.push_back(Outer);

    // A tile of more loops has more to share.
    const Variables Vars(*Hot.Function);
    std::optional<Finding> Advice;
    for (const Site *Root : llvm::reverse(Roots)) {
      const Rotation Turns = rotationIn(*Root);
      std::optional<Finding> F = tileNest(
          LoopNest(*Root, Vars, Unit, Turns.Statements), Hot, Turns, Unit.Host);
      if (F && !F->Fixes.empty())
        return F;
      if (F)
        Advice = std::move(F);
    }
    return Advice;
  }

  static std::optional<Finding> tileNest(const LoopNest &Nest, const Site &Hot,
                                         const Rotation &Turns,
                                         const Machine &Host) {
    std::optional<Finding> F;
    for (const Proposal &Each : proposeTiles(Nest, Hot, Turns, Host)) {
      std::vector<Note> Signs = signsOf(Each.Cures, Hot, Nest, Host);
      if (Signs.empty() || (F && F->Fixes.size() == MaxFixes))
        continue;
      if (!F) {
        F = findingAt(Nest.Where, messageFor(Each.Cures));
        F->Evidence = std::move(Signs);
        F->YieldsTo = Each.IsSecondBest ? "loop-interchange" : "";
      }
      for (const auto &[Plan, Title] : Each.Attempts) {
        llvm::Expected<Fix> Made =
            std::visit([&](const auto &How) { return tile(Nest, How); }, Plan);
        const bool IsLegal = static_cast<bool>(Made);
        if (IsLegal)
          Made->Title = Title;
        offer(*F, std::move(Made));
        if (IsLegal)
          break;
      }
    }
    if (F)
      std::ranges::stable_partition(F->Fixes, [](const Fix &Each) {
        return Each.Level != Safety::Assumed;
      });
    return F;
  }
};

const RuleRegistry::Add<LoopTiling>
    Entry("loop-tiling", "Run neighbouring iterations together, in tiles");

} // namespace
} // namespace tma
