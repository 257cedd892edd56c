// Splits a loop around its serial part, so that the rest can run in vectors.
// The two halves take turns on short blocks, which stay in the cache, and no
// sum changes its order.
//
//   for (i...) sum += f(x[i]);   ->   for (each block) {
//                                       for (i...) term[i - first] = f(x[i]);
//                                       for (i...) sum += term[i - first];
//                                     }
#pragma once

#include "rules/analysis/vectors/Hoisting.h"

namespace tma::analysis {

struct Fission {
  /// What replaces the root of the nest.
  std::string Code;
  /// An access that keeps its statement serial.
  const Access *Serial;
};

/// All that may overlap must have been kept apart. An error is a Refusal.
llvm::Expected<Fission> splitAroundSerialPart(NestEdit &Edit,
                                              Hoisting &Hoisted);

} // namespace tma::analysis
