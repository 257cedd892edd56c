// Reorders the fields of a record, so that those which hot code uses together
// share a cache line, and so that less of the record is padding.
//
// Before:  struct Node { int key; char name[200]; Node *next; };
// After:   struct Node { Node *next; int key; char name[200]; };
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/layout/Exposure.h"
#include "rules/analysis/layout/FieldOrder.h"
#include "rules/analysis/layout/Packing.h"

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
          Old.Bytes <= 2 * CacheLineBytes);
}

std::string titleOf(llvm::StringRef Name, const Packed &Old, const Packed &New) {
  std::string Title = llvm::formatv("reorder the fields of '{0}'", Name);
  if (New.Bytes < Old.Bytes)
    Title += llvm::formatv(", from {0} bytes to {1}", Old.Bytes, New.Bytes);
  if (New.Lines < Old.Lines)
    Title += llvm::formatv(", so that each takes {0:F2} cache lines to use, not "
                           "{1:F2}",
                           New.Lines, Old.Lines);
  return Title;
}

class Reordering final : public Plan {
public:
  Reordering(const Subject &Record, Packing Model, const RecordWalk &Hottest)
      : Plan({Record}), Seen(Record), Ties(Record), Model(std::move(Model)) {
    add(Hottest);
  }

  bool keepsFieldAccesses() const override { return true; }

  void gather(const UnitContext &Unit) override {
    Seen.gather(Unit);
    Ties.gather(Unit);
    if (const auto *Record = cast_or_null<RecordDecl>(Subjects[0].in(Unit.AST)))
      for (const RecordWalk &Walk : walksOver(*Record, Unit))
        if (Walk.MissesCache)
          add(Walk);
  }

  std::vector<std::string> namesToFollow() const override {
    std::vector<std::string> Names = Seen.namesToFollow();
    llvm::append_range(Names, Ties.namesToFollow());
    return Names;
  }

  std::optional<Note> settle(Fix &Draft) override {
    if (std::optional<Note> Blocker = Ties.blocker())
      return Blocker;
    auto Demands = llvm::to_vector(llvm::make_second_range(BySite));
    std::ranges::stable_sort(Demands, std::greater(), &Demand::Share);
    const Packed Old = Model.current(Demands);
    std::optional<Note> Blocker;
    for (const Packed &New : Model.alternatives(Demands, Ties.kept())) {
      // Other code dilutes the saving.
      if (!pays(Old, New, Demands.size() > 1 ? MinSaving / 2 : MinSaving))
        continue;
      const std::optional<Note> Reason =
          Seen.blocker({.Grows = !Model.isExact(),
                        .Shrinks = !Model.isExact() || New.Bytes != Old.Bytes,
                        .MovesFirstField = New.Order.front() != 0});
      if (!Reason) {
        Order = New.Order;
        Draft.Title = titleOf(Subjects[0].Name, Old, New);
        return std::nullopt;
      }
      Blocker = Blocker.value_or(*Reason);
    }
    return Blocker ? Blocker : whatHoldsBack(Demands);
  }

  UnitEdits edit(const UnitContext &Unit) override {
    return Ties.edit(Unit, Order);
  }

private:
  void add(const RecordWalk &Walk) {
    const auto [File, Line, Column] =
        positionOf(Walk.Where->Node->getBeginLoc(),
                   Walk.Record->getASTContext().getSourceManager());
    BySite.try_emplace({File, Line, Column}, Walk);
  }

  /// The first tie that the best order would break.
  Note whatHoldsBack(llvm::ArrayRef<Demand> Demands) const {
    for (const Packed &Best : Model.alternatives(Demands, {}))
      for (const auto &[Pair, Why] : Ties.kept())
        if (llvm::find(Best.Order, Pair.first) >
            llvm::find(Best.Order, Pair.second))
          return Why;
    return {Subjects[0].Where, 0,
            "other hot code wants other fields of '" + Subjects[0].Name +
                "' together"};
  }

  Exposure Seen;
  FieldOrder Ties;
  Packing Model;
  std::map<std::tuple<std::string, unsigned, unsigned>, Demand> BySite;
  std::vector<unsigned> Order;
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
  private-layout  no other project relies on an installed or exported type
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
    const ptrdiff_t Fields = llvm::range_size(Record.fields());
    if (!Walk.MissesCache || Record.isUnion() || Fields < 2 ||
        Fields > MaxFields || nameOf(Record).empty())
      return std::nullopt;
    const FieldText Text(Record);
    Packing Model(*Walk.Record, Text);
    const Demand Wanted(Walk);
    const Packed Old = Model.current(Wanted);
    const std::vector<Packed> Others = Model.alternatives(Wanted, {});
    const auto Best =
        llvm::find_if(Others, [&](const Packed &New) { return pays(Old, New); });
    if (Best == Others.end())
      return std::nullopt;

    const bool IsPadded = double(Best->Bytes) <= (1 - MinSaving) * double(Old.Bytes);
    Finding F = findingAt(
        *Walk.Where,
        llvm::formatv(IsPadded ? "padding makes up much of each '{0}' that this "
                                 "code fetches"
                               : "the fields of '{0}' that this code uses "
                                 "together lie in different cache lines",
                      nameOf(Record)));
    F.Evidence = {describe(Walk)};
    F.Map = mapOf(Walk);
    F.Obstacle = Text.problem();
    if (!F.Obstacle)
      F.Fixes = {{.Title = titleOf(nameOf(Record), Old, *Best),
                  .Justification =
                      "nothing in the program can observe the order of the fields",
                  .Pending = std::make_shared<Reordering>(
                      Subject(Record), std::move(Model), Walk)}};
    return F;
  }
};

const RuleRegistry::Add<FieldReorder>
    Entry("field-reorder",
          "Reorder fields to remove padding and to share cache lines");

} // namespace
} // namespace tma
