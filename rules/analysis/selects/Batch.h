// A push_back cannot be half done. So the element goes to a small buffer in any
// case, the count moves only if it is wanted, and the buffer is appended when
// it is full and when the loop has ended.
#pragma once

#include "rules/analysis/selects/Actions.h"
#include "rules/analysis/selects/Script.h"

namespace tma::selects {

struct Batch {
  const Expr *Container;
  const Stmt *Loop;
  std::string Buffer, Count;
  QualType Element;
  /// The code for before the loop, for the end of the region, and for after the
  /// loop.
  std::string Opening, Check, Closing;
  /// A run-time test makes the batches single where the loop might notice.
  bool IsGuarded = false;
};

/// \p Appends are all those of the region to one container. Nothing, and an
/// obstacle in \p Out, if the loop could tell that they come late.
std::optional<Batch> batchOf(llvm::ArrayRef<const Node *> Appends,
                             const Stmt &Root, const Surroundings &Around,
                             Script &Out);

} // namespace tma::selects
