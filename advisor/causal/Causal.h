// Finds out which code holds a threaded program back.
#pragma once

#include "advisor/report/Report.h"
#include "advisor/verify/Verify.h"

namespace tma {

/// Sets Report::Causal and ranks the findings by it, or else adds a warning
/// that says why the program is not one for which that helps. Of \p Options, it
/// heeds the budget and reports its progress. No file of the user's is changed.
llvm::Error rankByCause(Report &R, const Profile &P, const StartingState &Start,
                        const VerifyOptions &Options);

} // namespace tma
