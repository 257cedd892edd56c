// What the guard of a vectorised nest has to test.
#pragma once

#include "rules/analysis/rewrite/NestEdit.h"

namespace tma::analysis {

/// Requires that nothing fails, and that no write reaches a place that is not
/// known to be in its array. Without \p DataToo, arrays of plain data may still
/// overlap. An error is a Refusal.
llvm::Error keepApart(NestEdit &Edit, bool DataToo);

/// Whether the loops do anything where the conditions on their sizes fail.
bool needsFallback(const NestEdit &Edit);

} // namespace tma::analysis
