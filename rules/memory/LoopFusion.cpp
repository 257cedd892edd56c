// Makes one pass of several over the same data, so that each cache line is
// fetched once.
//
// Before:  for (i...) v[i] += a[i] * dt;
//          for (i...) x[i] += v[i] * dt;
// After:   for (i...) { v[i] += a[i] * dt; x[i] += v[i] * dt; }
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/fusion/Fusion.h"
#include "rules/analysis/rewrite/Offer.h"

using namespace clang;
using namespace tma::fusion;

namespace tma {
namespace {

// More streams than this are too many for the prefetcher.
constexpr size_t MaxLoops = 6;
constexpr double MinWaiting = 0.1;

/// What the profile shows of a loop and of those within it.
struct Traffic {
  /// A lower bound on what the widest of its streams ranges over.
  uint64_t Bytes = 0;
  TimeSplit Time;

  void add(const Site &Loop) {
    accumulate(Time, Loop.Measured.Time);
    for (const TracedAccess &A : Loop.Measured.Accesses)
      if (A.Pattern.Kind == AccessPattern::Shape::Sequential ||
          A.Pattern.Kind == AccessPattern::Shape::Strided)
        Bytes = std::max({Bytes, A.Pattern.Span, A.Pattern.Footprint});
    for (const Site *Inner : Loop.Children)
      add(*Inner);
  }

  double waiting() const {
    return timeIn(Time, Bucket::L3Bound) + timeIn(Time, Bucket::DramBound);
  }
  bool leavesCache(const Machine &Host) const {
    return Bytes > Host.L2Bytes ||
           (Bytes > 0 && waiting() > MinWaiting * totalOf(Time));
  }
};

/// The statements of its block from \p First on; none if it is in no block.
std::vector<const Stmt *> statementsFrom(const Site &First) {
  std::vector<const Stmt *> Found;
  forEachStmt(First.Function->getBody(), [&](const Stmt *S) {
    if (const auto *Block = dyn_cast<CompoundStmt>(S))
      Found.insert(Found.end(), llvm::find(Block->body(), First.Node),
                   Block->body_end());
  });
  return Found;
}

class LoopFusion final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(When data is larger than the cache, every pass over it fetches all of it from
memory again. One loop that does the work of several fetches it once.

    for (i...) v[i] += a[i] * dt;        for (i...) {
    for (i...) x[i] += v[i] * dt;   ->     v[i] += a[i] * dt;
                                           x[i] += v[i] * dt;
                                         }

The rule fires where neighbouring loops, or nests, sweep the same array, and the
profile shows it leaving the cache. It is their joint share that must be large
enough. Statements between them move ahead or behind. A loop with narrower bounds
runs under a test, and one that reads ahead, as a stencil does, follows a few
iterations behind. Sizes that may differ and arrays that may overlap are tested
at run time, with the original loops as the fallback.

Assumptions that an edit may need:
  reassociation   two of the loops add to the same floating-point sum
  fp-contraction  with FMA instructions, GCC may round the new loop differently
  no-overlap      arrays do not overlap, where no cheap test can tell
)";
  }

  /// A site for each loop, whose children are it and those that follow it.
  std::optional<std::vector<std::unique_ptr<Site>>>
  ownSites(const UnitContext &Unit) const override {
    std::vector<std::unique_ptr<Site>> Runs;
    for (const auto &First : Unit.Sites) {
      if (!First->isLoop() || First->Measured.Share == 0)
        continue;
      auto Run =
          std::make_unique<Site>(First->Node, First->Function, First->Parent);
      for (const Stmt *S : statementsFrom(*First)) {
        if (!bodyOf(S))
          continue;
        const auto *const Own = llvm::find_if(
            Unit.Sites, [&](const auto &Each) { return Each->Node == S; });
        if (Own == Unit.Sites.end() || Run->Children.size() == MaxLoops)
          break;
        Run->Children.push_back(Own->get());
        Run->Measured.Share += (*Own)->Measured.Share;
      }
      if (Run->Children.size() > 1)
        Runs.push_back(std::move(Run));
    }
    return Runs;
  }

  std::optional<Finding> check(const Site &Run,
                               const UnitContext &Unit) const override {
    const std::vector<const Stmt *> Statements = statementsFrom(Run);
    const auto FuseUpTo = [&](const Site &Last, size_t Depth) {
      return fuse(llvm::ArrayRef(Statements)
                      .take_front(llvm::find(Statements, Last.Node) -
                                  Statements.begin() + 1),
                  *Run.Children.front(), Unit, Depth);
    };
    Traffic All;
    for (const Site *Loop : Run.Children)
      All.add(*Loop);
    if (!All.leavesCache(Unit.Host))
      return std::nullopt;

    // As many loops as can be had without an assumption that fewer do without.
    std::optional<Finding> Best;
    Traffic Seen;
    double Share = 0;
    for (const Site *Last : Run.Children) {
      Seen.add(*Last);
      Share += Last->Measured.Share;
      if (Last == Run.Children.front())
        continue;
      llvm::Expected<Fix> Outer = FuseUpTo(*Last, 1);
      if (Outer.errorIsA<Pointless>()) {
        llvm::consumeError(Outer.takeError());
        break;
      }
      Finding F =
          findingAt(Run, "these loops pass over the same data, which is "
                         "too large to stay in the cache between them");
      F.Share = Share;
      F.EndLine =
          endOf(Last->Node->getEndLoc(), Unit.AST.getSourceManager()).Line;
      F.Evidence = {noteAt(Last->Node->getSourceRange(),
                           "this fetches again what the loop above has had",
                           Unit.AST)};
      offer(F, std::move(Outer));
      if (const std::optional<Fix> Deep =
              llvm::expectedToOptional(FuseUpTo(*Last, 2));
          Deep && Deep->Level <= F.safety())
        F.Fixes.insert(F.Fixes.begin(), *Deep);
      if (Best && F.safety() > std::max(Best->safety(), Safety::Guarded))
        break;
      if (Seen.leavesCache(Unit.Host) && Share >= Unit.Opts.MinShare)
        Best = F;
      if (F.Fixes.empty())
        break;
    }
    return Best;
  }
};

const RuleRegistry::Add<LoopFusion>
    Entry("loop-fusion", "Make one pass of several over the same data");

} // namespace
} // namespace tma
