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
  /// The part of that time which no fusion changes.
  double Elsewhere = 0;

  void add(const Site &Loop) {
    const TimeSplit &Own = Loop.Measured.Time;
    accumulate(Time, Own);
    bool Scatters = false;
    for (const TracedAccess &A : Loop.Measured.Accesses)
      if (A.Pattern.Kind == AccessPattern::Shape::Scattered)
        Scatters = true;
      else if (A.Pattern.Kind != AccessPattern::Shape::Fixed)
        Bytes = std::max({Bytes, A.Pattern.Span, A.Pattern.Footprint});
    Elsewhere += timeIn(Own, Bucket::Divider) +
                 timeIn(Own, Bucket::BadSpeculation) +
                 (Scatters ? timeIn(Own, Bucket::MemoryBound) : 0);
    for (const Site *Inner : Loop.Children)
      add(*Inner);
  }

  bool leavesCache(const Machine &Host) const {
    const double Waiting =
        timeIn(Time, Bucket::L3Bound) + timeIn(Time, Bucket::DramBandwidth);
    return Bytes > Host.L2Bytes ||
           (Bytes > 0 && Waiting > MinWaiting * totalOf(Time));
  }
};

/// The share of the run that the loops spend streaming; 0 if their data stays
/// in the cache. The slowest counts for no more than all the others, since it
/// can spare them their fetching but not itself its work.
double streamingShare(llvm::ArrayRef<const Site *> Loops, const Machine &Host) {
  Traffic All;
  double Sum = 0, Slowest = 0;
  for (const Site *Loop : Loops) {
    Traffic Own;
    Own.add(*Loop);
    All.add(*Loop);
    const double Share =
        (Loop->Measured.Share - Loop->Measured.LibraryShare) *
        (Own.Elsewhere > 0 ? 1 - Own.Elsewhere / totalOf(Own.Time) : 1);
    Sum += Share;
    Slowest = std::max(Slowest, Share);
  }
  return All.leavesCache(Host) ? std::min(Sum, 2 * (Sum - Slowest)) : 0;
}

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
    if (streamingShare(Run.Children, Unit.Host) < Unit.Opts.MinShare)
      return std::nullopt;

    // As many loops as can be had without an assumption that fewer do without.
    std::optional<Finding> Best;
    for (size_t Count = 2; Count <= Run.Children.size(); ++Count) {
      const Site *Last = Run.Children[Count - 1];
      llvm::Expected<Fix> Outer = FuseUpTo(*Last, 1);
      if (Outer.errorIsA<Pointless>()) {
        llvm::consumeError(Outer.takeError());
        break;
      }
      Finding F =
          findingAt(Run, "these loops pass over the same data, which is "
                         "too large to stay in the cache between them");
      F.Share = streamingShare(llvm::ArrayRef(Run.Children).take_front(Count),
                               Unit.Host);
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
      if (F.Share >= Unit.Opts.MinShare)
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
