// Reorders a nest whose inner loop jumps through memory, so that the loop that
// walks along it comes innermost.
//
// Before:  for (j...) for (i...) sum[j] += a[i][j];
// After:   for (i...) for (j...) sum[j] += a[i][j];
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/nest/Legality.h"
#include "rules/analysis/nest/Locality.h"
#include "rules/analysis/rewrite/Reorder.h"

using namespace clang;
using llvm::formatv;

namespace tma {
namespace {

// A new order must fetch at most this share of the lines, by the model.
constexpr double WorthwhileCost = 0.55;
// Another loop of the nest is crossed too if that saves this much of its own.
constexpr double WorthwhileForSibling = 0.8;
// A pass over fewer lines finds them all cached the next time.
constexpr uint64_t MinLinesPerPass = 24;
// With no loop to blame, only a step this long is surely no array of structs.
constexpr int64_t RowSizedStride = 512;
constexpr size_t MaxPermutedLoops = 5;
constexpr size_t MaxFixes = 3;
constexpr size_t MaxEvidence = 3;

bool isWasteful(const TracedAccess &Traced, const Machine &Host) {
  const AccessPattern &P = Traced.Pattern;
  const uint64_t Step = std::abs(P.Stride);
  const bool Jumps = P.Kind == AccessPattern::Shape::Strided ||
                     P.Kind == AccessPattern::Shape::Scattered;
  return Jumps && Step >= CacheLineBytes && P.BytesUsedPerLine <= CacheLineBytes / 2 &&
         P.Span > Host.L1DataBytes && P.Span >= MinLinesPerPass * Step;
}

std::string inUnits(uint64_t Bytes) {
  if (Bytes < 1024)
    return formatv("{0} bytes", Bytes);
  const bool IsMega = Bytes >= 1024 * 1024;
  const double Amount = static_cast<double>(Bytes) / (IsMega ? 1024 * 1024 : 1024);
  const std::string Digits = formatv(Amount < 10 ? "{0:f1}" : "{0:f0}", Amount);
  llvm::StringRef Number = Digits;
  Number.consume_back(".0");
  return (Number + (IsMega ? " MiB" : " KiB")).str();
}

struct Candidate {
  const LoopNest *Nest;
  Reordering Plan;
  /// Modelled: the lines that the hot loop fetches, as a share of those now.
  double Cost;
  std::string Title;
};

/// The orders that move the root of one nest inwards, past a hot loop.
class OrderSearch {
public:
  OrderSearch(const LoopNest &Nest, const Locality &Model, const Node &Hot)
      : Nest(Nest), Model(Model), Hot(Hot), Root(Nest.root()) {}

  std::vector<Candidate> run() {
    std::vector<const Node *> Path;
    for (const Node *N = &Hot; N != &Root; N = N->Parent)
      Path.insert(Path.begin(), N);
    LoopSet Crossed;
    for (const Node *Loop : Path) {
      Crossed.insert(Loop);
      addSinking(Crossed, *Loop);
    }
    // The hot loop may have inner loops that the compiler left no trace of.
    for (const Node &Inner : Nest.nodes())
      if (Inner.Loop && &Inner != &Hot && Inner.isWithin(Hot))
        addSinking(withPathTo(Inner, Crossed), Inner);
    addPermutations();
    return Found;
  }

private:
  LoopSet withPathTo(const Node &Loop, LoopSet Crossed) const {
    for (const Node *N = &Loop; N != &Root; N = N->Parent)
      Crossed.insert(N);
    return Crossed;
  }

  void add(Reordering Plan, std::string Title) {
    const Schedule Now{asWritten(Root)};
    const Schedule New = Plan.schedule(Nest);
    const double Cost = Model.cost(New, Root) / Model.cost(Now, Root);
    if (Model.cost(New, Hot) <= WorthwhileCost * Model.cost(Now, Hot) && Cost < 1)
      Found.push_back({&Nest, std::move(Plan), Cost, std::move(Title)});
  }

  void addSinking(const LoopSet &Crossed, const Node &Deepest) {
    LoopSet WithSiblings = Crossed;
    for (const Node &Other : Nest.nodes()) {
      if (!Other.Loop || &Other == &Root || Other.isWithin(Deepest))
        continue;
      const LoopSet Wider = withPathTo(Other, WithSiblings);
      if (Model.cost(sink(Nest, Wider), Other) <
          WorthwhileForSibling * Model.cost(sink(Nest, WithSiblings), Other))
        WithSiblings = Wider;
    }
    const std::string Title = formatv("move loop '{0}' inside loop '{1}'",
                                      Root.Loop->Counter->Name, Deepest.Loop->Counter->Name);
    for (const LoopSet &Each : {WithSiblings, Crossed})
      for (const bool InPlace : {true, false})
        add({.Crossed = Each, .InPlace = InPlace}, Title);
  }

  void addPermutations() {
    const std::vector<const Node *> Chain = perfectChain(Root);
    if (Chain.size() < 3 || Chain.size() > MaxPermutedLoops)
      return;
    const LoopSet Crossed(Chain.begin() + 1, Chain.end());
    auto Positions = llvm::to_vector(llvm::seq(Chain.size()));
    while (std::ranges::next_permutation(Positions).found) {
      // Other innermost loops belong to the nests that they are the root of.
      if (Positions.back() != 0 || std::ranges::is_sorted(llvm::drop_end(Positions)))
        continue;
      std::vector<const Node *> Order;
      std::vector<std::string> Names;
      for (const size_t Position : Positions) {
        Order.push_back(Chain[Position]);
        Names.push_back("'" + Order.back()->Loop->Counter->Name + "'");
      }
      add({Crossed, Order}, "order the loops " + llvm::join(Names, ", "));
    }
  }

  const LoopNest &Nest;
  const Locality &Model;
  const Node &Hot;
  const Node &Root;
  std::vector<Candidate> Found;
};

class LoopInterchange final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(Memory arrives in cache lines of 64 bytes. A loop that walks down a column
uses a few bytes of each line and has lost the line by the time the next column
wants the rest. It also defeats the prefetcher, the TLB and the vectoriser.

    for (int j = 0; j < cols; j++)          for (int i = 0; i < rows; i++)
      for (int i = 0; i < rows; i++)   ->     for (int j = 0; j < cols; j++)
        sum[j] += a[i][j];                      sum[j] += a[i][j];

The rule fires where a trace shows such a walk over more than the first-level
cache, and an outer loop moves along the rows. Statements between the loops get
loops of their own, and an accumulator gets one element for each column, so
each floating-point sum keeps its order and its bits. Arrays that may overlap
are tested at run time, with the original loops as the fallback.

Assumptions that an edit may need:
  reassociation   one floating-point sum takes its terms in another order
  no-overlap      arrays do not overlap, where no cheap test can tell
)";
  }

  std::optional<Finding> check(const Site &Hot, const UnitContext &Unit) const override {
    std::vector<TracedAccess> Wasteful;
    llvm::copy_if(Hot.Measured.Accesses, std::back_inserter(Wasteful),
                  [&](const TracedAccess &A) { return isWasteful(A, Unit.Host); });
    if (Wasteful.empty() || !Hot.Parent)
      return std::nullopt;
    llvm::stable_sort(Wasteful, [](const TracedAccess &A, const TracedAccess &B) { return A.Count > B.Count; });

    const Variables Vars(*Hot.Function);
    std::deque<LoopNest> Nests;
    std::vector<Candidate> Candidates;
    std::optional<Finding> Advice;
    for (const Site *Outer = Hot.Parent; Outer; Outer = Outer->Parent) {
      const LoopNest &Nest = Nests.emplace_back(*Outer, Vars, Unit);
      const Locality Model(Nest);
      const auto IsCured = [&](const TracedAccess &Traced) {
        const Access *Source = Model.sourceOf(Traced, *Hot.Node);
        return Source && Nest.root().Loop && Model.walksAlong(Source->Where, *Nest.root().Loop);
      };
      const Node *Inner = Nest.find(Hot.Node);
      const bool Helps = llvm::any_of(Wasteful, IsCured);
      if (Helps && Inner && Inner->Loop)
        llvm::append_range(Candidates, OrderSearch(Nest, Model, *Inner).run());
      else if (!Advice && (Helps || isOpaque(Nest, Hot, Wasteful.front())))
        Advice = adviceFor(Nest, Hot, Wasteful);
    }
    return Candidates.empty() ? Advice : bestOf(std::move(Candidates), Hot, Wasteful);
  }

  /// Whether a walk down columns is plain from the trace, but not the source.
  static bool isOpaque(const LoopNest &Nest, const Site &Hot, const TracedAccess &Traced) {
    const Access *Source = Locality(Nest).sourceOf(Traced, *Hot.Node);
    const bool IsUnderstood = Nest.root().Loop && Source && Source->Where.Root != Place::Unknown &&
        llvm::all_of(Nest.nodes(), [](const Node &N) { return N.Does.Obstacles.empty(); });
    const bool HasPlace = Source && Source->Where.Root != Place::Unknown && Source->Where.varies() && Nest.root().Loop;
    return !IsUnderstood && !HasPlace && &Nest.Where == Hot.Parent &&
           Traced.Pattern.Kind == AccessPattern::Shape::Strided && std::abs(Traced.Pattern.Stride) >= RowSizedStride;
  }

  static Finding describe(const LoopNest &Nest, const Site &Hot, llvm::ArrayRef<TracedAccess> Wasteful) {
    const Locality Model(Nest);
    Finding F = findingAt(Nest.Where, "the inner loop walks down the columns of an array that is stored by rows");
    for (const TracedAccess &Traced : Wasteful) {
      const AccessPattern &P = Traced.Pattern;
      const Access *Source = Model.sourceOf(Traced, *Hot.Node);
      Note Seen = noteAt((Source ? Source->Source : Hot.Node)->getSourceRange(),
          formatv("each iteration steps {0}{1} and uses {2} of {3} bytes; one pass spans {4} or more",
                  P.Kind == AccessPattern::Shape::Scattered ? "about " : "", inUnits(std::abs(P.Stride)),
                  P.BytesUsedPerLine, CacheLineBytes, inUnits(P.Span)), Nest.AST);
      if (F.Evidence.size() < MaxEvidence &&
          llvm::none_of(F.Evidence, [&](const Note &Old) { return Old.Where == Seen.Where; }))
        F.Evidence.push_back(std::move(Seen));
    }
    return F;
  }

  static Finding adviceFor(const LoopNest &Nest, const Site &Hot, llvm::ArrayRef<TracedAccess> Wasteful) {
    Finding F = describe(Nest, Hot, Wasteful);
    const Node *Stuck = &Nest.root();
    for (const Node &N : Nest.nodes())
      if (isWithin(Hot.Node->getBeginLoc(), N.Source, Nest.AST.getSourceManager()))
        Stuck = &N;
    if (Stuck->Loop || !Stuck->Does.Obstacles.empty())
      for (const Node &N : Nest.nodes())
        if (!F.Obstacle && !N.Does.Obstacles.empty())
          F.Obstacle = N.Does.Obstacles.front();
    if (!F.Obstacle)
      F.Obstacle = noteAt(Stuck->Source->getSourceRange(),
          bodyOf(Stuck->Source) ? "this is not a 'for' loop that counts between fixed bounds"
                                : "the inner loop is inside this statement, not directly in the outer loop", Nest.AST);
    return F;
  }

  static Finding bestOf(std::vector<Candidate> Candidates, const Site &Hot, llvm::ArrayRef<TracedAccess> Wasteful) {
    llvm::stable_sort(Candidates, [](const Candidate &A, const Candidate &B) { return A.Cost < B.Cost; });
    std::vector<std::pair<Fix, const LoopNest *>> Fixes;
    std::optional<Note> Obstacle;
    for (const Candidate &Each : Candidates) {
      llvm::Expected<Fix> Made = reorder(*Each.Nest, Each.Plan);
      if (!Made) {
        llvm::handleAllErrors(Made.takeError(), [&](const Refusal &Why) { Obstacle = Obstacle.value_or(Why.Reason); });
        continue;
      }
      Made->Title = Each.Title + (Made->Title.empty() ? "" : ", " + Made->Title);
      if (llvm::none_of(Fixes, [&](const auto &Old) { return Old.first.Edits == Made->Edits; }))
        Fixes.emplace_back(std::move(*Made), Each.Nest);
    }
    std::ranges::stable_partition(Fixes, [](const auto &Each) { return Each.first.Level != Safety::Assumed; });

    Finding F = describe(Fixes.empty() ? *Candidates.front().Nest : *Fixes.front().second, Hot, Wasteful);
    for (auto &[Made, Nest] : Fixes)
      if (F.Fixes.size() < MaxFixes)
        F.Fixes.push_back(std::move(Made));
    if (Fixes.empty())
      F.Obstacle = Obstacle;
    return F;
  }
};

const RuleRegistry::Add<LoopInterchange> Entry("loop-interchange", "Reorder loops to walk along memory, not across it");

} // namespace
} // namespace tma
