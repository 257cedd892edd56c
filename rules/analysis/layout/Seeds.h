// A program that only names fields cannot tell where they are. It can once it
// sees a record as something else, so this follows four things through the
// whole program, and each must come to a harmless end:
//
//   a pointer that loses its type   may be freed, or get the same type back
//   a pointer that gets the type    must be fresh memory, or have had it before
//   sizeof                          may size an allocation or a whole copy
//   the address of a field          may reach that field and no further
//
// "The type" includes those that hold it by value, whose layout changes too.
#pragma once

#include "rules/analysis/layout/FlowGraph.h"

#include <set>

namespace tma::analysis {

/// Where a value that is to be followed starts.
struct Seed {
  enum Kind { Erased, Restored, Size, FieldAddress };
  Kind What;
  FlowId Node;
  /// What the blocker calls it.
  std::string Name;
  /// keyOfPointee() of the pointer; for a first field, of its record.
  std::string Type;
  /// It points to pointers to the records, so its bytes tell nothing.
  bool IsIndirect = false;
  uint64_t FieldBytes = 0;
  bool IsArray = false;
  /// No other field has its type, so arithmetic in that type leads to none.
  bool IsAlone = false;
  Note Where;
};

/// A blocker that holds only for some changes.
struct Objection {
  enum Kind { Always, IfResized, IfGrown, IfFirstMoves };
  Kind When;
  Note Why;
  /// The assumption under which it does not; else empty.
  llvm::StringRef Excuse;
};

struct Outcomes {
  std::vector<Objection> Objections;
  /// The identifiers by which more units could take the seeds further.
  std::set<std::string> Names;
};

/// With \p TrustsAllocators, what seems to be one is not looked into.
Outcomes followSeeds(const FlowGraph &Graph, llvm::ArrayRef<Seed> Seeds,
                     bool TrustsAllocators);

} // namespace tma::analysis
