// The innermost loop that is not unrolled is a tile's runner. If the runner
// walks along all arrays, a compiler makes vectors of it, and the tile is there
// to save loads and stores. If it is a sum, the points of the tile are
// independent sums, which overlap and may share a vector.
#include "rules/analysis/tiles/TileSearch.h"

#include "rules/analysis/tiles/Traits.h"

#include <cmath>

using llvm::formatv;

namespace tma::analysis {
namespace {

// Sixteen sums and their operands just about fit sixteen vector registers.
constexpr unsigned Side = 4;
// One vector of AVX, or two of SSE.
constexpr double VectorBytes = 32;
// The part of a cache that a tile may count on.
constexpr double UsableCache = 0.5;

/// A power of two, no more than \p Value if that is in the range.
unsigned sizeFor(double Value, unsigned Least, unsigned Most) {
  return llvm::bit_floor(
      static_cast<unsigned>(std::clamp(Value, double(Least), double(Most))));
}

std::string nameOf(const Node &Loop) {
  return "'" + Loop.Loop->Counter->Name + "'";
}

class TileSearch : Traits {
public:
  TileSearch(const LoopNest &Nest, const Site &Where, const Node &Hot,
             const Rotation &Turns, const Machine &Host)
      : Traits(Nest, Where.Measured.Time), Root(Nest.root()), Hot(Hot),
        Measured(Where.Measured), Turns(Turns), Host(Host) {}

  std::vector<Proposal> run() {
    // A root that is short, or that takes long steps, is part of a tiling.
    if (!isLeaf(Hot) || !isLong(Root) ||
        (Root.Loop->Increment != 1 && Root.Loop->Increment != -1))
      return {};
    if (!moves(Hot, Root) || llvm::count_if(Root.Children, [&](const Node *N) {
                               return isSweep(*N);
                             }) > 1)
      addWavefronts();
    if (!Turns.Grids.empty())
      return Found;
    // A loop that only repeats the same work moves nothing.
    if (Hot.Parent == &Root &&
        (moves(Hot, Root) || (waits(Hot) && anyIn(Root, [&](const Access &A) {
                                return stride(A, Root) > 0;
                              }))))
      addRows();
    else if (Hot.Parent->Parent == &Root && moves(Hot, Root))
      addProducts();
    return Found;
  }

private:
  bool isSweep(const Node &Loop) const {
    return isLong(Loop) && Loop.Parent == &Root;
  }

  std::string titleOf(const Tiling &Plan) const {
    std::vector<std::string> Sizes;
    for (const Node *Loop = &Hot; Loop; Loop = Loop->Parent)
      if (const unsigned Size = Plan.Sizes.lookup(Loop))
        Sizes.insert(Sizes.begin(), formatv("{0} of {1}", Size, nameOf(*Loop)));
    const Node &Runner = Plan.Sunk.contains(Hot.Parent) ? *Hot.Parent : Hot;
    std::string Title = Plan.Sizes.contains(&Runner)
                            ? "run in tiles of " + llvm::join(Sizes, " by ")
                            : formatv("run {0} at once in loop {1}",
                                      llvm::join(Sizes, " by "), nameOf(Runner))
                                  .str();
    if (Plan.Lag)
      Title += formatv(", each {0} behind the last", Plan.Lag);
    if (Plan.Block)
      Title += formatv(", in blocks of {0} of {1}", Plan.Block, nameOf(Root));
    if (Plan.Last.contains(&Root))
      Title += ", with " + nameOf(Root) + " innermost";
    return Title;
  }

  void add(Ailment Cures, llvm::ArrayRef<Tiling> Plans) {
    Proposal New{Cures};
    for (const Tiling &Plan : Plans)
      if (!llvm::is_contained(Tried, Plan)) {
        Tried.push_back(Plan);
        New.Attempts.push_back({Plan, titleOf(Plan)});
      }
    Found.push_back(std::move(New));
  }

  void addRows() {
    const auto Crosses = [&](const Node &Along, const Node &Across) {
      return anyIn(Hot, [&](const Access &A) {
        return Model.walksAlong(A.Where, *Along.Loop) && jumps(A, Across);
      });
    };
    const bool Waits = waits(Hot);
    if (!Waits && Crosses(Root, Hot) && Crosses(Hot, Root))
      return addTransposes();
    if (!Waits && !reduces(Hot, Root))
      return;
    // If the points are neighbours in memory, a tile should use whole lines.
    const unsigned PerLine =
        sizeFor(double{CacheLineBytes} / elementBytes(Hot), 8, 16);
    const bool AreNeighbours =
        !anyIn(Hot, [&](const Access &A) { return jumps(A, Root); });
    // Each row that a point walks along takes a register and a prefetcher.
    std::vector Sizes{2 * Side, Side};
    if (!moves(Hot, Root))
      Sizes.push_back(4 * Side);
    else if (AreNeighbours)
      Sizes = {2 * PerLine, PerLine};
    else if (arraysIn(Hot, [&](const Access &A) {
               return jumps(A, Root) && stride(A, Hot) > 0;
             }).size() > 1)
      Sizes = {Side, 2 * Side};
    for (const unsigned Size : Sizes) {
      const Tiling Alone{.Crossed = {&Hot}, .Sizes = {{&Root, Size}}};
      std::vector<Tiling> Plans(2, Alone);
      for (const Node *Child : Root.Children)
        if (isLeaf(*Child))
          Plans.front().Crossed.insert(Child);
      // A row that needs the one above had better keep its distance.
      for (const unsigned Lag : {2, 4})
        if (recurs(Hot, Hot))
          Plans
              .insert(Lag == 2 && recurs(Hot, Root) ? Plans.begin()
                                                    : Plans.end(),
                      Alone)
              ->Lag = Lag;
      add(Waits ? Ailment::Waits : Ailment::Refetches, Plans);
      Found.back().IsSecondBest = AreNeighbours && Crosses(Root, Hot);
    }
  }

  /// Where rows collide in the cache, only a small tile stays in it.
  void addTransposes() {
    const unsigned Large =
        sizeFor(std::sqrt(UsableCache * double(Host.L1DataBytes) /
                          (2 * elementBytes(Hot))),
                16, 64);
    if (Model.trips(*Root.Loop) <= Large)
      return;
    const bool WritesAcross =
        anyIn(Hot, [&](const Access &A) { return A.Writes && jumps(A, Hot); });
    const bool Collides =
        llvm::any_of(Measured.Accesses,
                     [](const TracedAccess &A) { return collides(A.Pattern); });
    for (const unsigned Size : Collides
                                   ? std::array{Large / 4, Large / 2, Large}
                                   : std::array{Large / 2, Large, Large / 4}) {
      std::vector<Tiling> Plans(2, {.Crossed = {&Hot},
                                    .Sizes = {{&Root, Size}, {&Hot, Size}},
                                    .InRegisters = false});
      if (WritesAcross)
        Plans.front().Last = {&Root};
      add(Ailment::Transposes, Plans);
    }
  }

  /// Adds a leaf and its parent to a plan; false if \p Runner cannot be one.
  bool cross(Tiling &Plan, const Node &Leaf, const Node &Runner,
             unsigned Size) const {
    const Node &Middle = *Leaf.Parent;
    if (&Runner == &Middle &&
        llvm::any_of(Leaf.Loop->Bounds, [&](const Polynomial &Bound) {
          return Bound.mentions(Middle.Loop->Counter);
        }))
      return false;
    Plan.Crossed.insert_range(std::array{&Middle, &Leaf});
    if (&Runner == &Middle)
      Plan.Sunk.insert(&Middle);
    Plan.Sizes[&Runner == &Middle ? &Leaf : &Middle] = Size;
    return true;
  }

  /// With \p Width, the runner has tiles too. All loads of one then precede its
  /// stores, so a compiler needs no test for overlap to make vectors of it.
  bool crossForVectors(Tiling &Plan, const Node &Leaf, unsigned Width) const {
    const Node *Runner = makesVectors(Leaf, Leaf) ? &Leaf : Leaf.Parent;
    if (!makesVectors(Leaf, *Runner) || !cross(Plan, Leaf, *Runner, Side))
      return false;
    if (Width) {
      Plan.Sizes[Runner] = Width;
      Plan.Last.insert(Runner);
      for (const Node *Loop : {&Leaf, Leaf.Parent})
        if (Loop != Runner && reduces(Leaf, *Loop))
          Plan.First.insert(Loop);
    }
    return true;
  }

  void crossForSums(Tiling &Plan, const Node &Leaf, unsigned Size) const {
    if (reduces(Leaf, Leaf) || !reduces(Leaf, *Leaf.Parent) ||
        !cross(Plan, Leaf, *Leaf.Parent, Size))
      cross(Plan, Leaf, Leaf, Size);
  }

  /// With the other products in the root, and without.
  std::vector<Tiling> withSiblings(const Tiling &Alone,
                                   std::optional<unsigned> Width) const {
    Tiling All = Alone;
    for (const Node &Leaf : Nest.nodes())
      if (isLeaf(Leaf) && Leaf.Parent && Leaf.Parent->Parent == &Root &&
          !All.Crossed.contains(Leaf.Parent) &&
          !(Width && crossForVectors(All, Leaf, *Width)))
        crossForSums(All, Leaf, Side);
    return {All, Alone};
  }

  void addVectors(unsigned Width, bool InBlocks) {
    Tiling Alone{.Sizes = {{&Root, Side}}};
    if (!crossForVectors(Alone, Hot, Width))
      return;
    // The rows of a block stay in the second cache while the rest goes by.
    if (InBlocks)
      Alone.Block = sizeFor(UsableCache * double(Host.L2Bytes) /
                                std::max(1.0, rowBytes(Hot, Root)),
                            4 * Side, 64);
    add(Ailment::Refetches, withSiblings(Alone, Width));
  }

  void addSums(unsigned OfOther) {
    Tiling Alone{.Sizes = {{&Root, Side}}};
    crossForSums(Alone, Hot, OfOther);
    std::vector<Tiling> Plans = withSiblings(Alone, std::nullopt);
    if (!waits(Hot) || anyIn(Hot, [](const Access &A) {
          return A.Reduces && A.Reduces->Hazard == Reduction::None;
        }))
      Plans.emplace_back(Alone).BulkFirst = true;
    add(waits(Hot) ? Ailment::Waits : Ailment::Refetches, Plans);
  }

  void addProducts() {
    const std::array Loops{&Root, Hot.Parent, &Hot};
    const auto IsShared = [&](const Node *Loop) {
      return reduces(Hot, *Loop) || anyIn(Hot, [&](const Access &A) {
               return stride(A, *Loop) == 0 && stride(A, Hot) > 0;
             });
    };
    if (!isLong(*Hot.Parent) || !IsShared(&Root) ||
        llvm::none_of(Loops,
                      [&](const Node *Loop) { return reduces(Hot, *Loop); }))
      return;
    const unsigned Width = sizeFor(VectorBytes / elementBytes(Hot), Side, 16);
    addVectors(Width, /*InBlocks=*/false);
    addVectors(0, /*InBlocks=*/false);
    if (!reduces(Hot, Root))
      addVectors(Width, /*InBlocks=*/true);
    addSums(Side);
    addSums(2 * Side);
  }

  void addWavefronts() {
    const Node *Own = &Hot;
    while (Own->Parent != &Root)
      Own = Own->Parent;
    const double Row = rowBytes(Root, *Own);
    const auto InRows = [&](const Node &Loop) {
      return anyIn(Loop, [&](const Access &A) { return jumps(A, Loop); });
    };
    Wavefront Plan{.Turns = Turns};
    double Bytes = Row;
    for (const Node *Child : Root.Children)
      if (isSweep(*Child) && InRows(*Child) == InRows(*Own)) {
        Plan.Sweeps.insert(Child);
        Bytes = std::max(Bytes, rowBytes(*Child, *Child));
      }
    if (!Plan.Sweeps.contains(Own) || Bytes == 0 || waits(Hot) ||
        !anyIn(Root, [](const Access &A) { return A.Writes; }) ||
        anyIn(*Own, [&](const Access &A) {
          return stride(A, Root) > 0 && stride(A, Hot) > 0;
        }))
      return;
    Plan.Rows =
        sizeFor(UsableCache * double(Host.L1DataBytes) / Bytes, 1, 4096);
    // Whole planes may exceed the second cache, but still fit the third.
    const unsigned Steps = sizeFor(UsableCache * double(Host.L2Bytes) /
                                       (Bytes * double(Plan.Sweeps.size())),
                                   4, 8);
    for (const unsigned Each : {Steps, 2 * Steps}) {
      Plan.Steps = llvm::alignTo(Each, std::max<size_t>(Turns.Grids.size(), 1));
      Proposal &New = Found.emplace_back(Proposal{Ailment::Sweeps});
      for (Plan.Lag = 1; Plan.Lag <= 4; Plan.Lag *= 2)
        New.Attempts.push_back(
            {Plan, formatv("take {0} steps of {1} through loop {2} together",
                           Plan.Steps, nameOf(Root), nameOf(*Own))});
    }
  }

  const Node &Root;
  const Node &Hot;
  const Evidence &Measured;
  const Rotation &Turns;
  const Machine &Host;
  std::vector<Tiling> Tried;
  std::vector<Proposal> Found;
};

} // namespace

std::vector<Proposal> proposeTiles(const LoopNest &Nest, const Site &Hot,
                                   const Rotation &Turns, const Machine &Host) {
  const Node *Leaf = Nest.find(Hot.Node);
  if (!Leaf || !Leaf->Parent)
    return {};
  return TileSearch(Nest, Hot, *Leaf, Turns, Host).run();
}

} // namespace tma::analysis
