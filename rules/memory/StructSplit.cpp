// Keeps the hot fields of an array's elements together and moves the others to
// an array of their own, so that many more elements fit into the caches.
//
// Before:  Order *book;          book[id].price
// After:   OrderColumns book;    book.hot[id].price
#include "rules/advice/Rule.h"
#include "rules/advice/Subject.h"
#include "rules/analysis/columns/ColumnPlan.h"

using namespace tma::analysis;

namespace tma {
namespace {

constexpr double MinWaste = 0.5;
// A visit out of order costs a miss either way, unless the array shrinks much.
constexpr uint64_t MinShrinkage = 3;

bool isMostlyCold(const RecordWalk &Walk) {
  // A node that fits into a line loses nothing by its cold fields.
  const bool IsSmallNode = Walk.Kind == RecordWalk::Order::Linked &&
                           Walk.RecordBytes <= CacheLineBytes;
  return Walk.MissesCache && Walk.Waste >= MinWaste && Walk.UsedBytes > 0 &&
         Walk.RecordBytes >= MinShrinkage * Walk.UsedBytes && !IsSmallNode &&
         llvm::range_size(Walk.Record->fields()) > 1;
}

class StructSplit final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(Where most of a struct is cold, its hot fields are spread over much more memory
than they need, and fall out of caches that could hold them all. Visits out of
order want the hot fields of one element on one line, so they stay together.

    struct Order { int price, size;         struct OrderHot { int price, size; };
                   char client[120]; };  -> struct OrderColumns {
    book[id].price                            OrderHot *hot; char (*client)[120];
                                            } book;
                                            book.hot[id].price

The rule fires where hot code visits elements beyond the second-level cache and
uses a third of each or less. For a walk in order, aos-to-soa offers this edit
among its candidates and takes precedence.

Assumptions that an edit may need:
  private-layout   no other project uses an installed header or exported symbol
)";
  }

  bool checksLooplessSites() const override { return true; }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const std::vector<RecordWalk> Walks = walksIn(Hot, Unit);
    const auto Walk = llvm::find_if(Walks, isMostlyCold);
    if (Walk == Walks.end())
      return std::nullopt;
    Finding F = findingAt(Hot, "most of each '" + nameOf(*Walk->Record) +
                                   "' is cold, and crowds its hot fields out "
                                   "of the caches");
    F.YieldsTo = "aos-to-soa";
    columns::offer(F, *Walk, columns::Grouping::HotAndCold);
    return F;
  }
};

const RuleRegistry::Add<StructSplit>
    Entry("struct-split",
          "Keep a struct's hot fields apart from its cold ones");

} // namespace
} // namespace tma
