// Makes one array of structs of arrays that are read at the same scattered
// index, so that one cache line serves them all.
//
// Before:  float *mass, *charge;   sum += mass[k] * charge[k];
// After:   MassCharge *both;       sum += both[k].mass * both[k].charge;
#include "rules/advice/Rule.h"
#include "rules/analysis/arrays/HotArrays.h"
#include "rules/analysis/arrays/merge/Merge.h"

using namespace clang;
using namespace tma::arrays;

namespace tma {
namespace {

bool isFarFlung(const AccessPattern &Pattern, const Machine &Host) {
  return Pattern.Kind == AccessPattern::Shape::Scattered &&
         Pattern.BytesUsedPerLine <= CacheLineBytes / 2 &&
         std::max(Pattern.Span, Pattern.Footprint) > Host.L2Bytes;
}

class ArrayMerge final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(An element that is read at a scattered index costs a whole cache line, and often
a page walk. With the same index into several arrays, it costs that once for
each. As fields of one struct, the elements arrive together.

    float *mass, *charge;                   struct { float mass, charge; } *p;
    sum += mass[k] * charge[k];        ->   sum += p[k].mass * p[k].charge;

The rule fires where a trace or miss samples show scattered accesses over more
than the second-level cache, and one index that is loaded or hashed goes into
two arrays or more. Arrays that are read in order gain nothing, and get no
finding. It changes the declarations, allocations, parameters and subscripts in
all units. The arrays must be allocated, resized and freed together.

Assumptions that an edit may need:
  private-layout  no code outside the project sees the arrays
)";
  }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const std::vector<Clue> Clues = cluesIn(Hot, [&](const TracedAccess &A) {
      return isFarFlung(A.Pattern, Unit.Host);
    });
    if (Clues.empty())
      return std::nullopt;
    Workspace &Own = Units.with(Unit);
    const std::vector<Visit> Reads = parallelVisitsOf(Hot, Own.values());
    const Entities Subjects = subjectsIn(Hot, Reads, Own.Code);
    if (Subjects.empty())
      return std::nullopt;

    Finding F = findingAt(Hot, "one scattered index goes into several arrays, "
                               "and fetches a cache line from each");
    F.Evidence = notesOn(Clues, Reads, Hot, Own.Code);
    F.Fixes = {{.Pending = std::make_shared<ArrayPlan>(subjectsOf(Subjects),
                                                       F.Where, merge)}};
    return F;
  }

  mutable LastUnit Units;
};

const RuleRegistry::Add<ArrayMerge>
    Entry("array-merge", "Merge arrays that are read at one scattered index");

} // namespace
} // namespace tma
