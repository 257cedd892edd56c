// From the evidence of a hot loop to the arrays that it is about.
#pragma once

#include "rules/analysis/arrays/ArrayPlan.h"
#include "rules/analysis/arrays/values/Visits.h"

namespace tma::arrays {

/// Something that the profile saw at a place in a loop.
struct Clue {
  unsigned Line = 0;
  unsigned Column = 0;
  std::string Words;
};

/// The traced accesses that pass the test, the most frequent first. For a loop
/// that was not traced, the loads that miss the last cache often.
std::vector<Clue>
cluesIn(const Site &Hot, llvm::function_ref<bool(const TracedAccess &)> Counts);

/// Each clue, at the nearest of the visits.
std::vector<Note> notesOn(llvm::ArrayRef<Clue> Clues,
                          llvm::ArrayRef<Visit> Visits, const Site &Hot,
                          const Program &Code);

/// The arrays that are visited. If there are none, the functions of other units
/// that the loop gives an index to, since they may be accessors.
Entities subjectsIn(const Site &Hot, llvm::ArrayRef<Visit> Visits,
                    const Program &Code);

/// Keeps the index of a unit from one of its sites to the next.
class LastUnit {
public:
  Workspace &with(const UnitContext &Unit);

private:
  const UnitContext *Known = nullptr;
  std::unique_ptr<Workspace> Own;
};

} // namespace tma::arrays
