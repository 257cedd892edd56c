// Reorders the fields of a record, so that those which hot code uses together
// share a cache line, and so that less of the record is padding.
//
// Before:  struct Node { int key; char name[200]; Node *next; };
// After:   struct Node { Node *next; int key; char name[200]; };
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/layout/ReorderPlan.h"

using namespace clang;
using namespace tma::analysis;

namespace tma {
namespace {

// A smaller saving of lines or of size is lost in the noise.
constexpr double MinSaving = 0.15;
// To find an order takes time that grows with the cube of this.
constexpr ptrdiff_t MaxFields = 200;

bool pays(const Packed &Old, const Packed &New, double Saving = MinSaving) {
  return New.Lines <= (1 - Saving) * Old.Lines ||
         (New.Lines <= (1 + MinSaving) * Old.Lines &&
          double(New.Bytes) <= (1 - MinSaving) * double(Old.Bytes) &&
          Old.Bytes <= uint64_t{2} * CacheLineBytes);
}

std::string titleOf(llvm::StringRef Name, const Packed &Old,
                    const Packed &New) {
  std::string Title = llvm::formatv("reorder the fields of '{0}'", Name);
  if (New.Bytes < Old.Bytes)
    Title += llvm::formatv(", from {0} bytes to {1}", Old.Bytes, New.Bytes);
  if (New.Lines < Old.Lines)
    Title +=
        llvm::formatv(", so that each takes {0:F2} cache lines to use, not "
                      "{1:F2}",
                      New.Lines, Old.Lines);
  return Title;
}

/// Serves the walks of all units, so as not to slow one loop for another.
class ForHotCode final : public ReorderPlan {
public:
  explicit ForHotCode(const RecordWalk &Hottest)
      : ReorderPlan(*Hottest.Record) {
    add(Hottest);
  }

  void gather(const UnitContext &Unit) override {
    ReorderPlan::gather(Unit);
    if (const auto *Record = cast_or_null<RecordDecl>(Subjects[0].in(Unit.AST)))
      for (const RecordWalk &Walk : walksOver(*Record, Unit))
        if (Walk.MissesCache)
          add(Walk);
  }

private:
  void add(const RecordWalk &Walk) {
    BySite.try_emplace(
        positionOf(Walk.Where->Node->getBeginLoc(),
                   Walk.Record->getASTContext().getSourceManager()),
        demandOf(Walk));
  }

  std::vector<Demand> demands() const override {
    std::vector<Demand> All;
    llvm::append_range(All, llvm::make_second_range(BySite));
    std::ranges::stable_sort(All, std::greater(), &Demand::Share);
    return All;
  }

  std::string titleFor(const Packed &Old, const Packed &New) const override {
    // Other code dilutes the saving.
    return pays(Old, New, BySite.size() > 1 ? MinSaving / 2 : MinSaving)
               ? titleOf(Subjects[0].Name, Old, New)
               : "";
  }

  std::map<SourcePosition, Demand, InSourceOrder> BySite;
};

class FieldReorder final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(Memory arrives in cache lines of 64 bytes. Code that wants two fields which lie
far apart in a record waits for two lines, and the padding between fields of
different sizes is fetched along with them.

    struct Node {                 struct Node {
      int key;                      Node *next;
      char name[200];      ->       int key;
      Node *next;                   char name[200];
    };                            };

The rule fires where hot code visits records that come from beyond the
second-level cache, in an array or by following links, and another order of the
fields saves lines or bytes. Initialisers, constructors and structured bindings
are rewritten to match, in every file. Fields whose order of construction or
destruction could matter keep it. There is no edit if the program can observe
the layout, as by a cast, a union, offsetof, memcmp, or writing it to a file.

Assumptions that an edit may need:
  private-layout   no other project relies on an installed or exported type
  plain-allocator  the program's own allocator only hands out memory
  tagged-union     a union of pointers is read by the member that was written
)";
  }

  bool checksLooplessSites() const override { return true; }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    for (const RecordWalk &Walk : walksIn(Hot, Unit))
      if (std::optional<Finding> Found = check(Walk))
        return Found;
    return std::nullopt;
  }

  static std::optional<Finding> check(const RecordWalk &Walk) {
    const RecordDecl &Record = patternOf(*Walk.Record);
    const auto Fields = ptrdiff_t(llvm::range_size(Record.fields()));
    if (!Walk.MissesCache || Record.isUnion() || Fields < 2 ||
        Fields > MaxFields || nameOf(Record).empty())
      return std::nullopt;
    const FieldText Text(Record);
    const Packing Model(*Walk.Record, Text);
    const Demand Wanted = demandOf(Walk);
    const Packed Old = Model.current(Wanted);
    const std::vector<Packed> Others = Model.alternatives(Wanted, {});
    const auto Best = llvm::find_if(
        Others, [&](const Packed &New) { return pays(Old, New); });
    if (Best == Others.end())
      return std::nullopt;

    const bool IsPadded =
        double(Best->Bytes) <= (1 - MinSaving) * double(Old.Bytes);
    Finding F = findingAt(
        *Walk.Where,
        llvm::formatv(IsPadded
                          ? "padding makes up much of each '{0}' that this "
                            "code fetches"
                          : "the fields of '{0}' that this code uses "
                            "take more cache lines than they need",
                      nameOf(Record)));
    F.Evidence = {describe(Walk)};
    F.Map = mapOf(Walk);
    F.Obstacle = Text.problem();
    if (!F.Obstacle)
      F.Fixes = {
          {.Title = titleOf(nameOf(Record), Old, *Best),
           .Justification =
               "nothing in the program can observe the order of the fields",
           .Pending = std::make_shared<ForHotCode>(Walk)}};
    return F;
  }
};

const RuleRegistry::Add<FieldReorder>
    Entry("field-reorder",
          "Reorder fields to remove padding and to share cache lines");

} // namespace
} // namespace tma
