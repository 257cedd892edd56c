#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <chrono>

namespace tma {

/// What \p Work returns in a fork of this process. Whatever it changes in
/// memory, and however it fails, this process goes on as if it had not run. The
/// error is a verb: "crashed".
llvm::Expected<std::string> inIsolation(llvm::function_ref<std::string()> Work,
                                        std::chrono::seconds Limit);

} // namespace tma
