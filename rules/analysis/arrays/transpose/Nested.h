// Transposes a matrix that is an array of rows. The language keeps each index
// within its own array, so `a[i][j]` simply becomes `a[j][i]`. The work is in
// what else knows the two sizes: types, allocations, size(), and names for
// rows.
//
// The parts: Nested.cpp (elements and rows) and NestedSizes.cpp.
#pragma once

#include "rules/analysis/arrays/transpose/Transpose.h"

namespace tma::arrays {

class NestedTransposer {
public:
  NestedTransposer(Family &Arrays, Transposed &Done);
  bool run();

private:
  /// One row, as some code has it.
  struct Row {
    const Expr *Array;
    /// Null if a range-based loop picks it.
    const Expr *Index = nullptr;
    /// The variable that names it; null if it is subscripted in place.
    const clang::VarDecl *Name = nullptr;
  };
  /// The statement that allocates or frees a row, in its loop over all rows.
  struct RowLoop {
    const Stmt *Loop = nullptr;
    const Stmt *Statement = nullptr;
    const Expr *Limit = nullptr;
    /// Null where it is freed.
    const Expr *Length = nullptr;
  };
  struct Sizes {
    Polynomial Rows, Columns;
  };
  enum class Side { Rows, Columns };

  // Nested.cpp
  bool examine(const Entity &Holder);
  bool examine(const Use &Each);
  bool examineRow(const Use &Each, const Row &Own);
  bool examineRows(const Use &Each);
  bool examineAlias(const Use &Each, Row Own);
  bool examineAccessor(const Use &Each, const Row &Own);
  bool rewriteElement(const Use &Each, const Row &Own);
  bool rewriteRowLoop(const Use &Each, const Row &Own);
  bool exchange(const Expr *First, const Expr *Second, const Stmt *Element);
  bool staysTheSame(const Row &Own, const Stmt *At);
  std::optional<std::string> indexOf(const Row &Own);
  void checkColumn(const Expr *Array, const Expr *RowIndex, const Expr *Column);

  // NestedSizes.cpp
  std::optional<Sizes> sizesOf(const Expr *Array, const Frame &In);
  bool always(const Expr *Array, const Stmt *At,
              llvm::function_ref<bool(const Sizes &, const Frame &)> Claim);
  bool isSquare(const Expr *Array);
  bool hasElements(const Expr *Array, const Stmt *At);
  std::optional<Spelling> nameOf(Side Which, const Expr *Array, const Stmt *At);
  /// Puts the other size in the place of one.
  bool turn(const Expr *Size, Side Old, const Expr *Array);
  std::optional<std::string> rowCount(const Expr *Array, const Stmt *At);
  RowLoop rowLoopOf(const Use &OfRow);
  RowLoop rowLoopAfter(const Source &Outer);
  Framed rowLengthOf(const Source &Outer, const Frame &In);
  const Expr *countOf(const Source &Allocation, clang::QualType Element);
  bool rewriteAllocation(const Source &From, const Entity &Holder);
  bool rewriteRowLoop(const RowLoop &Each, const Expr *Array);
  bool rewriteTypes(const Entity &Holder);
  bool rewriteFactory(const Source &From);
  bool rewriteRelease(const Use &Loan);

  Family &Arrays;
  Transposed &Done;
  const Program &Code;
  Values &Vals;
  Patch &Text;
  /// The rows are part of the type, not allocated one by one.
  bool HasFixedRows = false;
  Lengths OfFixed, OfAllocated;
  /// The statements that rewriteAllocation() answers for.
  llvm::DenseSet<const Stmt *> Allocating;
  /// Uses that are right only within one of those.
  std::vector<Use> Pending;
};

} // namespace tma::arrays
