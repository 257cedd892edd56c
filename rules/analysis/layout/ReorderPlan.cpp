#include "rules/analysis/layout/ReorderPlan.h"

using namespace clang;

namespace tma::analysis {

ReorderPlan::ReorderPlan(const RecordDecl &Record)
    : Plan({Subject(patternOf(Record))}), Seen(Subjects[0]), Ties(Subjects[0]),
      Model(Record, FieldText(patternOf(Record))) {}

void ReorderPlan::gather(const UnitContext &Unit) {
  Seen.gather(Unit);
  Ties.gather(Unit);
}

std::vector<std::string> ReorderPlan::namesToFollow() const {
  std::vector<std::string> Names = Seen.namesToFollow();
  llvm::append_range(Names, Ties.namesToFollow());
  return Names;
}

std::optional<Note> ReorderPlan::settle(Fix &Draft) {
  if (std::optional<Note> Blocker = Ties.blocker())
    return Blocker;
  const std::vector<Demand> Demands = demands();
  const Packed Old = Model.current(Demands);
  const std::vector<Packed> Others = Model.alternatives(Demands, Ties.kept());
  // Why no order is proven, and why none is right even with assumptions.
  std::array<std::optional<Note>, 2> Blockers;
  for (const bool MayAssume : {false, true})
    for (const Packed &New : Others) {
      const std::string Title = titleFor(Old, New);
      if (Title.empty())
        continue;
      std::vector<std::string> Assumed;
      if (const std::optional<Note> Reason = Seen.blocker(
              Model.changeTo(New), MayAssume ? &Assumed : nullptr)) {
        Blockers.at(MayAssume) = Blockers.at(MayAssume).value_or(*Reason);
        continue;
      }
      Order = New.Order;
      Draft.Title = Title;
      Draft.Assumptions = std::move(Assumed);
      if (const std::optional<Note> &Doubt = Blockers[0]; MayAssume && Doubt)
        Draft.Justification = llvm::formatv(
            "it does no harm that {0}, at {1}:{2}", Doubt->Message,
            llvm::sys::path::filename(Doubt->Where.File), Doubt->Where.Line);
      return std::nullopt;
    }
  return Blockers[1] ? Blockers[1] : whatHoldsBack(Demands);
}

/// The first tie that a better order would break.
Note ReorderPlan::whatHoldsBack(llvm::ArrayRef<Demand> Demands) const {
  for (const Packed &Best : Model.alternatives(Demands, {}))
    for (const auto &[Pair, Why] : Ties.kept())
      if (llvm::find(Best.Order, Pair.first) >
          llvm::find(Best.Order, Pair.second))
        return Why;
  return {Subjects[0].Where, 0,
          "no order of the fields of '" + Subjects[0].Name +
              "' suits all the code that uses it better"};
}

UnitEdits ReorderPlan::edit(const UnitContext &Unit) {
  return Ties.edit(Unit, Order);
}

} // namespace tma::analysis
