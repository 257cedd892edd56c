// Stores a matrix column by column, where the hot loops go down its columns and
// cannot be swapped.
//
// Before:  int &at(int row, int col) { return cells[row * cols + col]; }
// After:   int &at(int row, int col) { return cells[col * rows + row]; }
#include "rules/advice/Rule.h"
#include "rules/advice/Wording.h"
#include "rules/analysis/arrays/HotArrays.h"
#include "rules/analysis/arrays/transpose/Transpose.h"
#include "rules/analysis/nest/Locality.h"

using namespace clang;
using namespace tma::arrays;

namespace tma {
namespace {

class TransposeLayout final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(A loop that walks down a column uses a few bytes of each cache line. Swapping
the loops cures that, unless their order matters, or the loop over the columns
is elsewhere. Then the matrix can turn instead, so that its columns lie along
memory.

    int &at(int row, int col) {             int &at(int row, int col) {
      return cells[row * cols + col];  ->     return cells[col * rows + row];
    }                                       }

The rule fires where a trace or miss samples show such a walk, and no hot loop
goes along the rows of the same matrix. It follows the storage through all
units, and changes the accessor, the macro or each subscript. Every element is
still read and written in the same order. A loop that fills the matrix is turned
too, if it does not mind. A column that may leave its row is tested at run time.

Assumptions that an edit may need:
  indices-in-range  no column leaves its row, where no test can be put in
  resize-discards   nothing relies on the elements that resize() keeps
  not-empty         a matrix that has rows also has columns
  private-layout    no code outside the project sees the matrix
)";
  }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const std::vector<Clue> Clues = cluesIn(Hot, [&](const TracedAccess &A) {
      return analysis::isWasteful(A, Unit.Host);
    });
    if (Clues.empty())
      return std::nullopt;
    Workspace &Own = Units.with(Unit);
    std::vector<Visit> Walks = visitsOf(Hot, Own.values());
    std::erase_if(Walks, [](const Visit &Each) {
      return Each.Direction != Visit::DownColumn;
    });
    const Entities Subjects = subjectsIn(Hot, Walks, Own.Code);
    if (Subjects.empty())
      return std::nullopt;

    Finding F = findingAt(Hot, "the loop walks down the columns of a matrix "
                               "that is stored row by row");
    F.Evidence = notesOn(Clues, Walks, Hot, Own.Code);
    F.YieldsTo = "loop-interchange";
    F.Fixes = {{.Pending = std::make_shared<ArrayPlan>(subjectsOf(Subjects),
                                                       F.Where, transpose)}};
    return F;
  }

  mutable LastUnit Units;
};

const RuleRegistry::Add<TransposeLayout>
    Entry("transpose-layout", "Store a matrix the way that its loops walk it");

} // namespace
} // namespace tma
