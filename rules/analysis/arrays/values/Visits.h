// The elements that a loop reaches, through accessors too, and how it moves
// from one to the next.
#pragma once

#include "rules/advice/Site.h"
#include "rules/analysis/arrays/flow/ArrayFlow.h"
#include "rules/analysis/arrays/values/Values.h"

namespace tma::arrays {

/// Calls \p Visit for all in \p Root and in its callees, with the statement in
/// \p Root that leads there. It looks into those for which that returns true.
void forEachReached(
    const Stmt *Root, const Frame &In, Values &Vals,
    llvm::function_ref<bool(const Stmt *, const Frame &, const Stmt *)> Visit);

struct Visit {
  enum DirectionKind {
    Still,    ///< The same element each time, or no plain direction.
    AlongRow, ///< Or by no steps that a row's length is part of.
    DownColumn,
  };
  const Expr *Element = nullptr;
  const Frame *In = nullptr;
  /// The element or the call, in the loop's own text.
  const Stmt *Shown = nullptr;
  /// The array, behind any pointers into it or references to its rows.
  Source Array;
  /// From the start of the array, or of the row.
  Polynomial Index;
  /// For an array of rows.
  std::optional<Polynomial> Row;
  DirectionKind Direction = Still;
  /// The index is loaded or hashed, not counted.
  bool IsScattered = false;
};

/// Leaves out the elements that are rows.
std::vector<Visit> visitsOf(const Stmt *Loop, const Frame &In, Values &Vals,
                            llvm::ArrayRef<const Stmt *> Skipped = {});
/// Leaves out the inner loops that have evidence of their own, too.
std::vector<Visit> visitsOf(const Site &Hot, Values &Vals);

/// The loop whose element \p Variable is; else null.
const clang::CXXForRangeStmt *rangeLoopOf(const Expr *Variable,
                                          const Program &Code);

/// The pointer and the number in `P + N`, `P - N` or `&P[N]`.
struct Advance {
  const Expr *Pointer = nullptr;
  const Expr *By = nullptr;
  bool Backwards = false;

  static Advance of(const Expr *Offset);
};

} // namespace tma::arrays
