// The language of the CPU table's formulas. From loosest to tightest:
//
//   A ?? B         A, or B where A is unknown
//   A if C else B
//   A < B
//   A + B, A - B
//   A * B, A / B
//   1.5, NAME, (A), min(A, B), max(A, B)
//
// A value is unknown if it needs a name that is, or divides by zero. So one
// formula serves a machine that lacks some events, and an import that has few.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace tma::pmu {

struct Value {
  double Number = 0;
  /// The events that it rests on, each once.
  llvm::SmallVector<llvm::StringRef, 4> Events;
};

using Names = llvm::function_ref<std::optional<Value>(llvm::StringRef)>;

/// Nothing if it is unknown or malformed.
std::optional<Value> evaluate(llvm::StringRef Formula, Names Lookup);

} // namespace tma::pmu
