// Stores the fields of an array's elements in arrays of their own, where a loop
// walks the array in order and wants only some of them.
//
// Before:  std::vector<P> ps;   sum += ps[i].mass;
// After:   PColumns ps;         sum += ps.mass[i];
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/advice/Subject.h"
#include "rules/analysis/columns/ColumnPlan.h"

using namespace tma::analysis;
using columns::Grouping;

namespace tma {
namespace {

constexpr double MinWaste = 0.2;
// A loop that mostly calls pow() or exp() is not waiting for memory.
constexpr double MaxLibraryTime = 0.75;
// So many cold fields are better off in one array: the code stays short.
constexpr size_t ManyColdFields = 4;
// With this much of a loop's time, a chain is as long as the stalls let it be.
constexpr double MinChainShare = 0.3;

std::vector<Grouping> groupingsFor(const RecordWalk &Walk) {
  const size_t Hot = llvm::count_if(Walk.Fields, std::mem_fn(&FieldUse::isHot));
  const size_t Cold = llvm::range_size(Walk.Record->fields()) - Hot;
  std::vector Ways{Grouping::EachField};
  if (Cold >= ManyColdFields)
    Ways.insert(Ways.begin(), Grouping::ColdTogether);
  if (Hot > 1 && Cold > 0)
    Ways.push_back(Grouping::HotAndCold);
  return Ways;
}

class AosToSoa final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(Memory arrives in cache lines of 64 bytes. A loop that uses a few fields of each
element of an array fetches all the others too, and cannot be vectorised well.
With an array for each field, it reads only what it uses.

    struct P { float x, vx; char name[56]; };    struct PColumns {
    std::vector<P> ps;                      ->     std::vector<float> x, vx; ...
    ps[i].x += ps[i].vx;                         } ps;
                                                 ps.x[i] += ps.vx[i];

The rule fires where a loop walks an array in order, beyond the second-level
cache, and wastes a fifth or more of what it fetches. The struct itself stays.
The arrays change, in every file, with all that refers to their elements. The
candidates differ in which fields stay together, and --verify picks the fastest.

Assumptions that an edit may need:
  private-layout   no other project uses an installed header or exported symbol
)";
  }

  bool checksLooplessSites() const override { return true; }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const std::vector<RecordWalk> Walks = walksIn(Hot, Unit);
    const auto Walk = llvm::find_if(Walks, [](const RecordWalk &Each) {
      return Each.MissesCache && Each.Kind == RecordWalk::Order::InOrder &&
             Each.Waste >= MinWaste && Each.UsedBytes > 0 &&
             llvm::range_size(Each.Record->fields()) > 1;
    });
    if (Walk == Walks.end() ||
        Hot.Measured.LibraryShare > MaxLibraryTime * Hot.Measured.Share)
      return std::nullopt;
    Finding F =
        findingAt(Hot, "the loop fetches each '" + nameOf(*Walk->Record) +
                           "' whole to use a part of it");
    const TimeSplit &Time = Hot.Measured.Time;
    if (const double Chain = timeIn(Time, Bucket::DependencyChain);
        Chain > MinChainShare * totalOf(Time))
      F.Evidence.push_back(noteAt(
          Hot.Node->getBeginLoc(),
          llvm::formatv("but a chain of dependent operations takes {0:P0} of "
                        "its time (modelled), and no layout shortens that: "
                        "it may be the real limit, and the edit a tie",
                        Chain / totalOf(Time)),
          Unit.AST));
    columns::offer(F, *Walk, groupingsFor(*Walk));
    return F;
  }
};

const RuleRegistry::Add<AosToSoa>
    Entry("aos-to-soa", "Store the fields of an array's elements apart");

} // namespace
} // namespace tma
