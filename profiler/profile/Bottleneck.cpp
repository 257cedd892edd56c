#include "profiler/profile/Bottleneck.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace tma {
namespace {

/// A part is worth naming from this share of its parent on.
constexpr double NotablePart = 0.2;

/// A bucket, or the root above those of the first level.
using Node = std::optional<Bucket>;

std::vector<Bucket> childrenOf(Node Parent) {
  std::vector<Bucket> Children;
  for (const unsigned Index : seq(BucketCount))
    if (parentOf(static_cast<Bucket>(Index)) == Parent)
      Children.push_back(static_cast<Bucket>(Index));
  return Children;
}

void sortByShare(std::vector<Bucket> &Buckets, const TopDown &Tree) {
  stable_sort(Buckets, [&](Bucket A, Bucket B) {
    return shareIn(Tree, A) > shareIn(Tree, B);
  });
}

class Completion {
public:
  Completion(const TopDown &Measured, const TopDown &Modelled)
      : Measured(Measured), Modelled(Modelled), Result(Measured) {}

  TopDown run() {
    fillBelow(std::nullopt, scaleWithin(std::nullopt, 1, 1));
    return std::move(Result);
  }

private:
  /// What \p Tree gives to the outermost measured buckets below a node.
  double settledBelow(Node Parent, const TopDown &Tree) const {
    double Sum = 0;
    for (const Bucket B : childrenOf(Parent))
      Sum += Measured.contains(B) ? shareIn(Tree, B) : settledBelow(B, Tree);
    return Sum;
  }

  /// By how much to stretch the model's figures within a node of known share.
  /// Nothing if the model has no idea what the rest of that share is.
  std::optional<double> scaleWithin(Node Parent, double Share,
                                    double ModelledShare) const {
    const double Open = std::max(Share - settledBelow(Parent, Measured), 0.0);
    const double Guessed = ModelledShare - settledBelow(Parent, Modelled);
    if (Guessed < 1e-6)
      return std::nullopt;
    return Open / Guessed;
  }

  void fillBelow(Node Parent, std::optional<double> Scale) {
    for (const Bucket B : childrenOf(Parent)) {
      const double Guess = shareIn(Modelled, B);
      if (Measured.contains(B)) {
        fillBelow(B, scaleWithin(B, shareIn(Measured, B), Guess));
        continue;
      }
      if (Scale && Modelled.contains(B))
        Result[B].Share = settledBelow(B, Measured) +
                          *Scale * (Guess - settledBelow(B, Modelled));
      fillBelow(B, Scale);
    }
  }

  const TopDown &Measured;
  const TopDown &Modelled;
  TopDown Result;
};

} // namespace

double shareIn(const TopDown &Tree, Bucket B) {
  const auto Found = Tree.find(B);
  return Found == Tree.end() ? 0 : Found->second.Share;
}

TopDown completed(const TopDown &Measured, const TopDown &Modelled) {
  return Completion(Measured, Modelled).run();
}

std::vector<Bucket> mainBuckets(const TopDown &Tree) {
  using enum Bucket;
  std::vector<Bucket> Main = childrenOf(std::nullopt);
  if ((Tree.contains(MemoryBound) && Tree.contains(CoreBound)) ||
      !Tree.contains(BackendBound)) {
    erase(Main, BackendBound);
    Main.insert(Main.end(), {MemoryBound, CoreBound});
  }
  erase_if(Main, [&](Bucket B) { return !Tree.contains(B); });
  sortByShare(Main, Tree);
  return Main;
}

std::optional<Bucket> bottleneckOf(const TopDown &Tree) {
  std::vector<Bucket> Main = mainBuckets(Tree);
  erase(Main, Bucket::Unexplained);
  double Known = 0;
  for (const Bucket B : Main)
    Known += shareIn(Tree, B);
  erase(Main, Bucket::SmtContention);
  if (Known < 0.5 || Main.empty())
    return std::nullopt;
  return Main.front();
}

double stalledIn(const TopDown &Tree) {
  using enum Bucket;
  double Stalled = 0;
  for (const Bucket B : mainBuckets(Tree))
    if (!is_contained({Retiring, SmtContention, Unexplained}, B))
      Stalled += shareIn(Tree, B);
  return std::min(Stalled, 1.0);
}

std::vector<Bucket> partsOf(const TopDown &Tree, Bucket Outer) {
  const double Whole = shareIn(Tree, Outer);
  std::vector<Bucket> Parts;
  double Covered = 0;
  for (const Bucket B : childrenOf(Outer))
    // That most operations are light ones is no news.
    if (shareIn(Tree, B) > NotablePart * Whole &&
        B != Bucket::LightOperations) {
      Covered += shareIn(Tree, B);
      append_range(Parts, partsOf(Tree, B));
    }
  if (Covered <= Whole / 2)
    return {Outer};
  sortByShare(Parts, Tree);
  return Parts;
}

std::optional<Bucket> causeOf(const TopDown &Tree) {
  if (const std::optional<Bucket> Main = bottleneckOf(Tree))
    return partsOf(Tree, *Main).front();
  if (shareIn(Tree, Bucket::Unexplained) > 0)
    return Bucket::Unexplained;
  return std::nullopt;
}

} // namespace tma
