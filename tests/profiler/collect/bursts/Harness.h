// Runs real programs alone, and under as many bursts as the tracer can take.
#pragma once

#include "profiler/collect/bursts/BurstTracer.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

#include <atomic>

namespace tma::test {

/// A file in a folder that every user may read, and that goes when the tests
/// end.
std::string scratchPath(const llvm::Twine &Name);

/// Compiles a file of Inputs/, once for each set of flags. Returns the output's
/// path.
std::string build(llvm::StringRef Source, llvm::StringRef Flags = "",
                  llvm::StringRef Compiler = "gcc");

struct Outcome {
  /// Both stdout and stderr.
  std::string Output;
  /// As wait() gives it.
  int Status = -1;
};

/// A shell command that is running. The programs of Inputs/ repeat their work
/// until they are told to finish, so a slow machine only makes a test longer.
class Program {
public:
  explicit Program(const llvm::Twine &Command);
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;
  ~Program();

  pid_t id() const { return Id; }
  bool hasExited() const;
  /// Until the program has reached its main loop.
  void waitUntilBusy() const;
  void askForExtraWork(int Times) { Flags->ExtraWork = Times; }
  void askToFinish() { Flags->Finish = 1; }
  Outcome finish();

private:
  /// As in Inputs/Subject.h.
  struct SharedFlags {
    std::atomic<int> Finish;
    std::atomic<int> Busy;
    std::atomic<int> ExtraWork;
  };
  SharedFlags *Flags;
  std::string OutputPath;
  pid_t Id;
};

struct TracedOutcome : Outcome {
  unsigned Bursts = 0;

  std::string Limitations;
};

/// Traces every thread of the command and its descendants, over and over, and
/// asks it to finish once it has had enough, or has been refused.
TracedOutcome runTraced(const llvm::Twine &Command, unsigned FewestBursts);

/// Expects bursts, no limitation, and the output and status of an untraced run.
void expectUndisturbed(const llvm::Twine &Command, int Status = 0);
/// Expects a limitation that holds Cause, and again the same output and status.
void expectRefused(const llvm::Twine &Command, llvm::StringRef Cause);

/// Runs a test's body in a child process: as nobody, if we are root.
void asOrdinaryUser(llvm::function_ref<void()> Body);

} // namespace tma::test
