// Where an lvalue may lie: in which variables, containers and allocations. It
// follows pointers and references back through assignments, parameters, fields
// and results, without regard to the order of statements.
#pragma once

#include "rules/analysis/arrays/ArrayPlan.h"

namespace tma::latency {

using arrays::bare;
using arrays::Call;
using arrays::Entity;
using arrays::Program;
using clang::Expr;
using clang::Stmt;

struct Cell {
  enum CellKind {
    Anywhere,
    Variable,  ///< In Holder.
    Owned,     ///< Among the elements of the container From.
    Allocated, ///< In what the expression From returned.
  };
  /// What is read or written; null for bytes.
  clang::QualType Type;
  /// The innermost member, and the type of the outermost object, that are known
  /// to lie around it.
  const clang::FieldDecl *Field = nullptr;
  clang::QualType Outer;

  CellKind Kind = Anywhere;
  const Entity *Holder = nullptr;
  const Expr *From = nullptr;
  /// The calls that handed an allocation out, outermost first. They tell apart
  /// the arrays that come from one wrapper of malloc.
  std::vector<const Expr *> Calls;
  /// A pointer may outlive its container's hold on the elements.
  bool IsBehindPointer = false;
};

using Cells = std::vector<Cell>;

/// Whether the type keeps its elements in storage that nothing else owns.
bool ownsElements(clang::QualType Type);
/// The type of the elements of what can be subscripted or dereferenced.
clang::QualType pointeeOf(clang::QualType Type);
/// The iterator of a vector, a string or a span.
bool isContiguousIterator(clang::QualType Type);

/// The subject of a plan that changes no declaration: one that belongs to the
/// site alone, if it has any.
Subject anchorOf(const Site &Hot);

class Storage {
public:
  /// Unless \p SeesAll, other units may use what has linkage.
  Storage(arrays::Workspace &All, bool SeesAll)
      : All(All), Code(All.Code), SeesAll(SeesAll) {}

  Cells of(const Expr *Lvalue);
  /// What a pointer, an iterator or a view leads to, or a container holds.
  Cells behind(const Expr *Handle, bool AsBytes = false);

  bool mayOverlap(const Cell &A, const Cell &B);
  bool mayOverlap(const Cells &A, const Cells &B);
  /// Whether only code that names the variable can reach it.
  bool isOutOfReach(const Entity &Var);

  arrays::Workspace &All;
  const Program &Code;
  const bool SeesAll;
  /// Some answer was vague for want of other units.
  bool WantsMore = false;

private:
  class Search;
  std::map<const Expr *, Cells> KnownCells;
  llvm::DenseMap<const Entity *, bool> OutOfReach;

  bool mayPointInto(const Cell &Vague, const Cell &Other, bool IsStrict);
  /// Whether all that it is given, or all its callers, are in sight.
  bool isClosed(const Entity &Holder);
};

} // namespace tma::latency
