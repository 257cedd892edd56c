// Findings and their verdicts, kept for as long as the sources stay the same.
#pragma once

#include "advisor/report/Report.h"
#include "advisor/store/Store.h"

namespace tma {

/// \p V, if present, is about the report's findings and not yet adopted.
llvm::Error storeFindings(const Store &S, const Report &R,
                          const std::optional<Verification> &V);

/// Has the report adopt the stored verdicts, if they are for this run, these
/// sources and these very fixes.
void restoreVerdicts(const Store &S, Report &R);

/// The same for a report that has only some of the run's findings. Each gets
/// the verdict on its fix alone, and there are no steps.
void restoreLoneVerdicts(const Store &S, Report &R);

} // namespace tma
