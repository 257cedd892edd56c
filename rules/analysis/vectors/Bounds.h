// For a loop that the evaluator cannot follow, such as one over iterators: the
// bound in its test can still move out, by an argument from syntax alone.
#pragma once

#include "rules/analysis/vectors/Hoisting.h"

namespace tma::analysis {

struct HoistedBound {
  Local Value;
  Touchups Changes;
  const clang::Expr *Call;
};

/// Takes `v.end()` or `v.size()` where nothing in the loop resizes a container,
/// and `strlen(s)` where the loop writes only the character that it is at.
std::optional<HoistedBound> hoistBound(const LoopNest &Nest, SourceText &Text);

} // namespace tma::analysis
