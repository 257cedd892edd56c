// Calls that would have been inlined, were the callee in the same unit.
#pragma once

#include "rules/advice/Site.h"

namespace tma {

struct ShortCall {
  const clang::CallExpr *Call = nullptr;
  /// Of all samples, those in the callee when the site calls it.
  double Share = 0;
};

/// Those of the direct \p Calls whose callee is a short function in another
/// unit of the same binary; one for each callee.
std::vector<ShortCall>
shortCallsElsewhere(const Site &Hot,
                    llvm::ArrayRef<const clang::CallExpr *> Calls,
                    const UnitContext &Unit);

} // namespace tma
