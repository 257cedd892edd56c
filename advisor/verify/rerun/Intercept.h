// Holds a program at each call that would change a file, without ptrace, which
// the recorder needs for itself. It takes Linux 5.9 and no privileges.
#pragma once

#include "advisor/verify/rerun/Descriptor.h"
#include "advisor/verify/rerun/FileCalls.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <csignal>
#include <variant>

namespace tma {

/// Lets the kernel carry out the call.
struct Proceed {};
/// Ends the call with this errno, or with success if it is 0, having done
/// nothing.
struct Pretend {
  int Errno = 0;
};
/// A descriptor becomes the result of an open.
using Reply = std::variant<Proceed, Pretend, Descriptor>;

/// What becomes of the calls of processes that outlive the interception.
enum class Afterwards { Proceed, Fail };

/// Calls \p Launch on a new thread, and \p Handle on this one for the calls of
/// every process that it starts. After an error \p Launch has not been called.
llvm::Error
interceptFileCalls(ExtraCalls Extra, Afterwards Leftovers,
                   llvm::function_ref<void()> Launch,
                   llvm::function_ref<Reply(const FileCall &)> Handle);

/// While it lives, the signals for this process go to other threads.
class BlockedSignals {
public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals &) = delete;
  ~BlockedSignals();

private:
  sigset_t Before;
};

} // namespace tma
