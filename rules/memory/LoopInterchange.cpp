// Reorders a nest whose inner loop jumps through memory, so that the loop that
// walks along it comes innermost.
//
// Before:  for (j...) for (i...) sum[j] += a[i][j];
// After:   for (i...) for (j...) sum[j] += a[i][j];
#include "rules/advice/Locations.h"
#include "rules/advice/MissEvidence.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/rewrite/OrderSearch.h"

#include "llvm/ADT/MapVector.h"

using namespace clang;
using namespace tma::analysis;

namespace tma {
namespace {

// With no loop to blame, only a step this long is surely no array of structs.
constexpr int64_t RowSizedStride = 512;
// A loop that mostly calls pow() or exp() is not waiting for memory.
constexpr double MaxLibraryTime = 0.75;
constexpr size_t MaxFixes = 3;
constexpr size_t MaxEvidence = 3;

/// The access that a missing load of the loop is, if that jumps. A sample on a
/// line with no moving access has skidded there, and goes to any that jumps.
const Access *jumpBehind(const MissingLoad &Load, const LoopNest &Nest,
                         const Node &Loop) {
  const Locality Model(Nest);
  const SourceManager &SM = Nest.AST.getSourceManager();
  const auto IsOnLine = [&](const Access &A) {
    return positionOf(A.Source->getBeginLoc(), SM).Line <= Load.Line &&
           Load.Line <= endOf(A.Source->getEndLoc(), SM).Line;
  };
  const auto LineHasAccess = [&](const Node &N) {
    return N.isWithin(Loop) &&
           llvm::any_of(N.Does.Accesses, [&](const Access &A) {
             return IsOnLine(A) && Model.stride(A.Where, *Loop.Loop) > 0;
           });
  };
  const Access *Jump = Model.sourceOf(
      {Load.Line, Load.Column, {.Stride = CacheLineBytes}}, *Loop.Source);
  const bool Fits =
      Jump && Model.stride(Jump->Where, *Loop.Loop) >= CacheLineBytes &&
      (IsOnLine(*Jump) || llvm::none_of(Nest.nodes(), LineHasAccess));
  return Fits ? Jump : nullptr;
}

/// For a loop that was not traced: its accesses that the hardware saw missing
/// the last cache, and that by their subscripts jump.
std::vector<Note> missingJumps(const Site &Hot, const Variables &Vars,
                               const UnitContext &Unit) {
  const LoopNest Nest(*Hot.Parent, Vars, Unit);
  const Node *Loop = Nest.find(Hot.Node);
  if (!Loop || !Loop->Loop)
    return {};
  llvm::MapVector<const Stmt *, Misses> BySource;
  for (const MissingLoad &Load : Hot.Measured.L3Misses)
    if (const Access *Jump = jumpBehind(Load, Nest, *Loop)) {
      BySource[Jump->Source].Share += Load.Seen.Share;
      BySource[Jump->Source].Samples += Load.Seen.Samples;
    }
  std::vector<Note> Notes;
  for (const auto &[Source, Seen] : BySource)
    if (areSampledOften(Seen) && Notes.size() < MaxEvidence)
      Notes.push_back(
          noteAt(Source->getSourceRange(),
                 llvm::formatv(
                     "each iteration steps to another cache line, and {0:P0} "
                     "of the L3 misses are here ({1} samples)",
                     Seen.Share, Seen.Samples)
                     .str(),
                 Nest.AST));
  return Notes;
}

/// A hot loop whose trace or misses show it jumping through memory.
struct Walk {
  const Site &Hot;
  /// The most frequent first.
  std::vector<TracedAccess> Jumps;
  /// If there is no trace.
  std::vector<Note> Missing;

  /// Whether the root of the nest would take one of the jumps along a row.
  bool isCuredBy(const LoopNest &Nest, const Locality &Model) const {
    const auto IsCured = [&](const Access &A) {
      const bool IsCounted = llvm::is_contained(
          llvm::map_range(A.When.Loops, std::mem_fn(&CountedLoop::Source)),
          Hot.Node);
      const bool Jumps =
          !IsCounted ||
          llvm::any_of(A.When.Loops, [&](const CountedLoop *Loop) {
            return Model.stride(A.Where, *Loop) >= CacheLineBytes;
          });
      return Jumps && Model.walksAlong(A.Where, *Nest.root().Loop) &&
             isWithin(A.Source->getBeginLoc(), Hot.Node,
                      Nest.AST.getSourceManager());
    };
    return Nest.root().Loop && llvm::any_of(Nest.nodes(), [&](const Node &N) {
             return llvm::any_of(N.Does.Accesses, IsCured);
           });
  }

  /// Whether it surely goes down a column, in a nest that does not show which
  /// loop picks the column.
  bool hasUnseenCure(const LoopNest &Nest, const Locality &Model) const {
    if (Jumps.empty())
      return false;
    const AccessPattern &Pattern = Jumps.front().Pattern;
    const Access *Source = Model.sourceOf(Jumps.front(), *Hot.Node);
    if (!Source || Pattern.Kind != AccessPattern::Shape::Strided ||
        std::abs(Pattern.Stride) < RowSizedStride ||
        Model.stepsOverRecords(Source->Where))
      return false;
    const CountedLoop *Root = Nest.root().Loop;
    const bool IsRunningIndex =
        llvm::any_of(Source->Where.Steps, [](const Step &S) {
          return S.Index.anySymbol(
              [](const Symbol &Part) { return Part.Kind == Symbol::Unknown; });
        });
    return !Root || Source->Where.Root == Place::Unknown || IsRunningIndex ||
           (&Nest.Where == &Hot &&
            Model.stride(Source->Where, *Root) >= CacheLineBytes);
  }

  std::vector<Note> evidence(const LoopNest &Nest) const {
    return Jumps.empty() ? Missing : Locality(Nest).notesOn(Jumps, *Hot.Node);
  }
};

/// Why the hot loop is not a loop that the root of the nest could cross.
Note whyNotNested(const LoopNest &Nest, const Site &Hot) {
  if (&Nest.Where == &Hot)
    return noteAt(Hot.Node->getSourceRange(),
                  "the loop that moves along the rows is in a caller; handle "
                  "all columns in one call, row by row",
                  Nest.AST);
  const Node *Stuck = nullptr;
  for (const Node &N : Nest.nodes())
    if (isWithin(Hot.Node->getBeginLoc(), N.Source,
                 Nest.AST.getSourceManager()))
      Stuck = &N;
  for (const Node &N : Nest.nodes())
    if (Stuck->Loop && !N.Does.Obstacles.empty())
      return N.Does.Obstacles.front();
  return noteAt(
      Stuck->Source->getSourceRange(),
      Stuck->Loop ? "the addresses in this loop do not follow from the counters"
      : bodyOf(Stuck->Source)
          ? "this is not a 'for' loop that counts between fixed bounds"
          : "the inner loop is inside this statement, not directly in the "
            "outer loop",
      Nest.AST);
}

class LoopInterchange final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(Memory arrives in cache lines of 64 bytes. A loop that walks down a column
uses a few bytes of each line and has lost the line by the time the next column
wants the rest. It also defeats the prefetcher, the TLB and the vectoriser.

    for (int j = 0; j < cols; j++)          for (int i = 0; i < rows; i++)
      for (int i = 0; i < rows; i++)   ->     for (int j = 0; j < cols; j++)
        sum[j] += a[i][j];                      sum[j] += a[i][j];

The rule fires where a trace shows such a walk over more than the first-level
cache, or hardware samples show it missing the last, and an outer loop moves
along the rows. Statements between the loops get loops of their own, and an
accumulator gets one element for each column, so each floating-point sum keeps
its order and its bits. Arrays that may overlap are tested at run time, with the
original loops as the fallback.

Assumptions that an edit may need:
  reassociation   one floating-point sum takes its terms in another order
  fp-contraction  with FMA instructions, GCC may round the new loops differently
  no-overlap      arrays do not overlap, where no cheap test can tell
)";
  }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    Walk Slow{Hot};
    llvm::copy_if(
        Hot.Measured.Accesses, std::back_inserter(Slow.Jumps),
        [&](const TracedAccess &A) { return isWasteful(A, Unit.Host); });
    const bool HasOnlyMisses =
        Hot.Measured.Accesses.empty() && Hot.Parent &&
        llvm::any_of(Hot.Measured.L3Misses, [](const MissingLoad &Load) {
          return Load.Seen.Samples > 0;
        });
    if ((Slow.Jumps.empty() && !HasOnlyMisses) ||
        Hot.Measured.LibraryShare > MaxLibraryTime * Hot.Measured.Share)
      return std::nullopt;
    std::ranges::stable_sort(Slow.Jumps, std::greater(), &TracedAccess::Count);

    const Variables Vars(*Hot.Function);
    if (HasOnlyMisses)
      Slow.Missing = missingJumps(Hot, Vars, Unit);
    if (Slow.Jumps.empty() && Slow.Missing.empty())
      return std::nullopt;
    std::deque<LoopNest> Nests;
    std::vector<BetterOrder> Orders;
    std::optional<Finding> Advice;
    for (const Site *Outer = Hot.Parent ? Hot.Parent : &Hot; Outer;
         Outer = Outer->Parent) {
      const LoopNest &Nest = Nests.emplace_back(*Outer, Vars, Unit);
      const Locality Model(Nest);
      const Node *Inner = Nest.find(Hot.Node);
      const bool Cures = Outer != &Hot && Slow.isCuredBy(Nest, Model);
      if (Cures && Inner && Inner->Loop) {
        llvm::append_range(Orders, betterOrders(Nest, Model, *Inner));
      } else if (!Advice && (Cures || (Nests.size() == 1 &&
                                       Slow.hasUnseenCure(Nest, Model)))) {
        Advice = findingFor(Slow, Nest);
        Advice->Obstacle = whyNotNested(Nest, Hot);
      }
    }
    return Orders.empty() ? Advice : bestOf(std::move(Orders), Slow);
  }

  static Finding findingFor(const Walk &Slow, const LoopNest &Nest) {
    Finding F =
        findingAt(Nest.Where, "the inner loop jumps through memory where an "
                              "outer loop would walk along it");
    F.Evidence = Slow.evidence(Nest);
    return F;
  }

  static Finding bestOf(std::vector<BetterOrder> Orders, const Walk &Slow) {
    std::ranges::stable_sort(Orders, {}, &BetterOrder::Cost);
    std::vector<std::pair<Fix, const LoopNest *>> Legal;
    const auto IsSafe = [](const auto &Each) {
      return Each.first.Level != Safety::Assumed;
    };
    std::optional<Note> Obstacle;
    for (const BetterOrder &Each : Orders) {
      if (llvm::count_if(Legal, IsSafe) == MaxFixes)
        break;
      Fix Made;
      llvm::handleAllErrors(
          reorder(*Each.Nest, Each.Plan, Each.Title).moveInto(Made),
          [&](const Refusal &Why) {
            Obstacle = Obstacle.value_or(Why.Reason);
          });
      const auto IsSame = [&](const auto &Old) {
        return Old.first.Edits == Made.Edits;
      };
      if (!Made.Edits.empty() && llvm::none_of(Legal, IsSame))
        Legal.emplace_back(std::move(Made), Each.Nest);
    }
    std::ranges::stable_partition(Legal, IsSafe);

    Finding F = findingFor(Slow, Legal.empty() ? *Orders.front().Nest
                                               : *Legal.front().second);
    for (Fix &Each : llvm::make_first_range(Legal))
      if (F.Fixes.size() < MaxFixes)
        F.Fixes.push_back(std::move(Each));
    if (Legal.empty())
      F.Obstacle = Obstacle;
    return F;
  }
};

const RuleRegistry::Add<LoopInterchange>
    Entry("loop-interchange",
          "Reorder loops to walk along memory, not across it");

} // namespace
} // namespace tma
