// Which processes must not, or cannot, be stopped. Each answer is the end of a
// sentence such as "app was not traced: ...", with the cause and the cure.
#pragma once

#include "profiler/collect/process/ProcFs.h"

#include <optional>
#include <string>
#include <system_error>

namespace tma {

/// Why even a brief stop could disturb this process. Ask again when its
/// executable mappings change.
std::optional<std::string> whyNotToStop(pid_t Process,
                                        llvm::ArrayRef<Mapping> Mappings);

/// Why StoppedThread::stop() failed with this error.
std::string explainRefusal(pid_t Thread, std::error_code Failure);

} // namespace tma
