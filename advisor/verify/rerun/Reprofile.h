#pragma once

#include "advisor/project/Rebuild.h"
#include "advisor/verify/rerun/Rerun.h"

namespace tma {

/// Records a variant, with no effect on the user's files. The profile describes
/// the variant's edited sources. \p Program runs \p Build.
llvm::Expected<Profile> reprofile(Variant &Build, const Rerunner &Program,
                                  Seconds Timeout);

} // namespace tma
