// This process's own streams and files: messages, progress, and the output.
#pragma once

#include "advisor/report/Terminal.h"

#include "llvm/Support/Error.h"

#include <mutex>

namespace tma {

/// Both have colours enabled if they are terminals, unless NO_COLOR is set.
llvm::raw_fd_ostream &standardOutput();
llvm::raw_fd_ostream &standardError();

unsigned terminalColumns(int Descriptor);

/// Flushes the stream, and returns what has gone wrong with it.
llvm::Error finish(llvm::raw_fd_ostream &Stream, llvm::StringRef Name);

/// Writes a message to stderr.
void tell(Severity Level, const llvm::Twine &Message);

/// Without symbolic links, as the paths in a profile are.
std::string workingDirectory();

/// Finds out, without changing it, whether \p Path can take our output and is
/// none of \p Inputs.
llvm::Error checkOutput(llvm::StringRef Path,
                        llvm::ArrayRef<std::string> Inputs);

/// One line on stderr that says what is being done, and is gone when that is
/// over. It shows only in the foreground of a terminal. Thread-safe.
class ProgressLine {
public:
  ~ProgressLine() { show(""); }
  void show(llvm::StringRef Activity);

private:
  std::mutex Lock;
  bool Showing = false;
};

} // namespace tma
