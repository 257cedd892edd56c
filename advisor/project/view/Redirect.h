// Points one system call of a stopped thread at the files of an overlay.
#pragma once

#include "advisor/project/view/Overlay.h"

#include <sys/user.h>

namespace tma {

struct Redirection {
  /// Set if the arguments were changed. Code may rely on the kernel leaving
  /// them alone, so hand these to restoreArguments when the call returns.
  std::optional<user_regs_struct> Original;
  /// The file that the call is about to execute, if any.
  std::string Program;
};

/// \p Thread is in a seccomp stop.
Redirection redirectCall(pid_t Thread, Overlay &Files);

/// \p Thread is in the syscall-exit stop of a call that was redirected.
void restoreArguments(pid_t Thread, user_regs_struct Original);

} // namespace tma
