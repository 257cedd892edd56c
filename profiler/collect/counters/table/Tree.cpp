// Below the second level, Intel's figures are fractions of cycles. They overlap
// and leave gaps, and a child may well exceed its parent. They do say how a
// parent's slots divide, so that is what they are used for.
#include "profiler/collect/counters/table/Tree.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace tma::pmu {
namespace {

using Figures = std::map<Bucket, Value>;

class Scope {
public:
  Scope(const Cpu &Core, const Numbers &Events, const Numbers &Constants)
      : Core(Core) {
    for (const auto &[Name, Number] : Constants)
      Known[Name] = Value{Number};
    for (const EventKind &E : Core.Events)
      if (const auto Found = Events.find(E.Name.str()); Found != Events.end())
        Known[E.Name] = Value{Found->second, {E.Name}};
  }

  std::optional<Value> operator()(StringRef Name) {
    if (!Known.contains(Name) && Core.Formulas.contains(Name)) {
      const std::optional<Value> Result =
          evaluate(Core.Formulas.at(Name), *this);
      Known[Name] = Result;
    }
    return Known.lookup(Name);
  }

private:
  const Cpu &Core;
  StringMap<std::optional<Value>> Known;
};

double figure(const Figures &All, Bucket B) {
  return std::max(All.at(B).Number, 0.0);
}

double sumOfChildren(const Figures &All, std::optional<Bucket> Parent) {
  double Sum = 0;
  for (const Bucket B : make_first_range(All))
    Sum += parentOf(B) == Parent ? figure(All, B) : 0;
  return Sum;
}

bool hasAll(const Figures &All, std::initializer_list<Bucket> Wanted) {
  return all_of(Wanted, [&](Bucket B) { return All.contains(B); });
}

bool hasFirstLevel(const Figures &All) {
  using enum Bucket;
  return hasAll(All, {Retiring, BadSpeculation, FrontendBound, BackendBound});
}

/// Whether the children that are known leave nothing of a parent unexplained.
bool isDividedUp(const Figures &All, Bucket Parent) {
  using enum Bucket;
  return (Parent == MemoryBound &&
          hasAll(All, {L1Bound, L2Bound, L3Bound, DramBound, StoreBound})) ||
         (Parent == DramBound && hasAll(All, {DramLatency, DramBandwidth})) ||
         (Parent == CoreBound && hasAll(All, {Divider, Ports}));
}

} // namespace

Figures figuresOf(const Cpu &Core, const Numbers &Events,
                  const Numbers &Constants) {
  Scope Lookup(Core, Events, Constants);
  Figures Result;
  for (const unsigned Number : seq(BucketCount))
    if (const auto B = static_cast<Bucket>(Number);
        const std::optional<Value> V = Lookup(nameOf(B)))
      Result[B] = *V;
  return Result;
}

TopDown nest(const Figures &All, Basis How) {
  // Counts may fall short of the whole, where SMT's part was not counted.
  // Samples fall short or overshoot by chance.
  const double Top = sumOfChildren(All, std::nullopt);
  const double Whole = How == Basis::Sampled && hasFirstLevel(All) && Top > 0
                           ? Top
                           : std::max(Top, 1.0);
  TopDown Tree;
  for (const Bucket B : make_first_range(All)) {
    const std::optional<Bucket> Parent = parentOf(B);
    if (!Parent) {
      Tree[B] = {figure(All, B) / Whole, How};
    } else if (Tree.contains(*Parent)) {
      const double Among =
          std::max(sumOfChildren(All, Parent),
                   isDividedUp(All, *Parent) ? 0 : figure(All, *Parent));
      Tree[B] = {Among > 0 ? Tree[*Parent].Share * figure(All, B) / Among : 0,
                 How};
    }
  }
  return Tree;
}

double imbalanceOf(const Cpu &Core, const Numbers &Events) {
  return std::abs(
      Scope(Core, Events, {})("imbalance").value_or(Value{}).Number);
}

double misfitOf(const Figures &All) {
  const double Excess = sumOfChildren(All, std::nullopt) - 1;
  return hasFirstLevel(All) ? std::abs(Excess) : std::max(Excess, 0.0);
}

unsigned levelOf(Bucket B) {
  return parentOf(B) ? 1 + levelOf(*parentOf(B)) : 1;
}

} // namespace tma::pmu
