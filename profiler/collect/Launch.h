// Starting the program to be recorded, as a shell would have started it.
#pragma once

#include "llvm/Support/Error.h"

#include <array>
#include <string>
#include <vector>

namespace tma {

/// What is not named here is inherited: the environment, the terminal, ignored
/// and blocked signals, and descriptors that are not close-on-exec.
struct Launch {
  std::vector<std::string> Command;
  /// The file to run. If empty, Command[0] is looked up in PATH.
  std::string Executable;
  /// Where it runs. If empty, in our working directory.
  std::string Directory;
  /// Our descriptors that become its stdin, stdout and stderr.
  std::array<int, 3> Streams = {0, 1, 2};
};

/// The program never ran.
class LaunchError : public llvm::ErrorInfo<LaunchError> {
public:
  /// The exit statuses that `env` uses.
  enum Status { OurFault = 125, CannotRun = 126, NotFound = 127 };

  LaunchError(Status ExitStatus, std::string Message)
      : ExitStatus(ExitStatus), Message(std::move(Message)) {}

  void log(llvm::raw_ostream &OS) const override { OS << Message; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static inline char ID;
  Status ExitStatus;
  std::string Message;
};

} // namespace tma
