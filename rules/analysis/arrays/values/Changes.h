// Which statements can change a variable or a field, callees included.
#pragma once

#include "rules/analysis/arrays/flow/Program.h"

#include "llvm/ADT/MapVector.h"

namespace tma::arrays {

/// Some statements, with all that may run them: what lies around them, and the
/// calls that lead there.
class Marks {
public:
  explicit Marks(const Program &Code) : Code(&Code) {}

  /// With \p InCallers false, only what lies around it.
  void add(const Stmt *S, bool InCallers = true);
  bool has(const Stmt *S) const { return Marked.contains(S); }
  /// Whether one may also run through a call that cannot be followed.
  bool isIncomplete() const { return Incomplete; }

private:
  const Program *Code;
  llvm::DenseSet<const Stmt *> Marked;
  llvm::DenseSet<const Entity *> Functions;
  bool Incomplete = false;
};

struct Changes {
  /// Each assignment, increment, or call that is handed the value to change,
  /// with the mention. That is null where a whole object is replaced.
  llvm::MapVector<const Stmt *, const Expr *> Writes;
  Marks Dirty;
  /// A pointer or a reference to it is kept, so it may change at any time.
  bool Escapes = false;

  bool isUnpredictable() const { return Escapes || Dirty.isIncomplete(); }
};

Changes changesOf(const Entity &Value, const Program &Code);

/// An automatic variable or a parameter.
bool isAutomatic(const Entity &Value);

/// Whether control may arrive in \p S by a jump from outside it.
bool hasLabel(const Stmt *S, const Program &Code);

} // namespace tma::arrays
