// The data that the scripts in page/ draw. Unlike --format json, it is no
// interface: both sides change together. Sentences are made here, so that the
// page words things as the terminal does.
#pragma once

#include "advisor/annotate/Annotator.h"
#include "advisor/report/Json.h"

namespace tma::js {

/// The JSON report's funnel, hot functions and loops, with their wording.
Json summaryData(const Report &R);

/// "findings", and "steps" if several fixes paid one on top of the other.
Json findingsData(const Report &R);

/// "functions", their "listings", and the call trees for "flames".
Json codeData(const CostMap &Costs, Annotator &Lister);

} // namespace tma::js
