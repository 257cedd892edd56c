#pragma once

#include "advisor/project/Rebuild.h"
#include "advisor/verify/rerun/Rerun.h"

namespace tma {

/// Whether a word of a command is \p Binary. A variant of an executable can be
/// recorded only in place of such a word.
bool namesProgram(llvm::StringRef Word, const std::string &Directory,
                  llvm::StringRef Binary);

/// Records a variant, with no effect on the user's files. The profile describes
/// the variant's edited sources. \p Program runs \p Build.
llvm::Expected<Profile> reprofile(Variant &Build, const Rerunner &Program,
                                  Seconds Timeout, bool ForTraining = false);

} // namespace tma
