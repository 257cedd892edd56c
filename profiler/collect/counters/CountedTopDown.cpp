#include "profiler/collect/counters/CountedTopDown.h"

#include "profiler/collect/counters/table/Tree.h"

using namespace llvm;

namespace tma {
namespace {

/// With fewer samples of cycles, chance moves a figure by over ten points.
constexpr uint64_t FewestSamples = 40;

/// The weighted mean of the trees of several kinds of core. A bucket that some
/// lack takes the part of its parent that it has in the others.
class TreeMean {
public:
  void add(const TopDown &Tree, double Weight) {
    for (const auto &[B, F] : Tree) {
      const std::optional<Bucket> Parent = parentOf(B);
      Sum &S = Sums[B];
      S.Own += Weight * F.Share;
      S.Parent +=
          Weight *
          (Parent && Tree.contains(*Parent) ? Tree.at(*Parent).Share : 1);
      S.How = F.How;
    }
  }

  TopDown tree() const {
    TopDown Tree;
    for (const auto &[B, S] : Sums) {
      const std::optional<Bucket> Parent = parentOf(B);
      const double Outer = Parent ? Tree[*Parent].Share : 1;
      Tree[B] = {S.Parent > 0 ? Outer * S.Own / S.Parent : 0, S.How};
    }
    return Tree;
  }

private:
  struct Sum {
    double Own = 0, Parent = 0;
    Basis How = Basis::Counted;
  };
  std::map<Bucket, Sum> Sums;
};

PlacedCount sumOver(const CountsByCode &Placed, ArrayRef<CodeAddress> Code) {
  PlacedCount Sum;
  for (const CodeAddress Address : Code)
    if (const auto Found = Placed.find(Address); Found != Placed.end()) {
      Sum.Count += Found->second.Count;
      Sum.Samples += Found->second.Samples;
    }
  return Sum;
}

} // namespace

TopDown countedTopDown(const Counts &Counted) {
  TreeMean Mean;
  for (const CoreCounts &Core : Counted.Cores)
    Mean.add(Core.Tree, Core.TimeShare);
  return Mean.tree();
}

TopDown countedTopDown(const Counts &Counted, ArrayRef<CodeAddress> Code) {
  TreeMean Mean;
  for (const CoreCounts &Core : Counted.Cores) {
    const pmu::Cpu *Entry = pmu::cpuNamed(Core.Core);
    if (!Entry)
      continue;
    pmu::Numbers Events;
    for (const auto &[Name, Count] : Core.Events)
      if (const pmu::EventKind *E = Entry->find(Name); E && E->IsSteady)
        Events[Name] = Count;
    PlacedCount Time;
    for (const auto &[Name, Placed] : Core.Placed) {
      const PlacedCount Sum = sumOver(Placed, Code);
      Events[Name] = Sum.Count;
      if (Name == pmu::Cycles)
        Time = Sum;
    }
    if (Time.Samples >= FewestSamples)
      Mean.add(pmu::nest(pmu::figuresOf(*Entry, Events, Core.Constants),
                         Basis::Sampled),
               Time.Count);
  }
  return Mean.tree();
}

} // namespace tma
