// Runs a program and returns its profile.
#pragma once

#include "profiler/collect/Launch.h"
#include "profiler/profile/Profile.h"

#include "llvm/Support/Error.h"

#include <chrono>
#include <sys/types.h>

namespace tma {

enum class EvidenceSource {
  Auto,     ///< The best that works here.
  Hardware, ///< Counters as well, or else an error.
  Software, ///< Timer samples and bursts.
  Timer,    ///< Timer samples alone.
};

struct RecordOptions {
  Launch Program;
  /// If not 0, this running process is joined and Program is ignored.
  pid_t Pid = 0;
  /// For how long it is recorded. If zero, until it ends or we get a signal.
  std::chrono::duration<double> Duration{};
  EvidenceSource Source = EvidenceSource::Auto;
  /// Further events to count and sample, by their names in libpfm4.
  std::vector<std::string> Events;
  /// The profile is for PGO or BOLT, so more time goes to counting branches.
  bool ForTraining = false;
  /// The caller is about to exit, so the recorder's memory is not worth the
  /// milliseconds that it takes to free.
  bool LeaveMemory = false;
};

/// Records the program, with its threads and children, until it ends. However
/// it ends, there is a profile; what that lacks is in Run::Limitations. The
/// only error is a LaunchError, as for counters that were demanded and are
/// absent. Nothing is printed.
///
/// Meanwhile this process outlives Ctrl-C, and passes SIGTERM and SIGHUP on to
/// the program. With a Pid, these end the recording instead, and the process
/// runs on as it was. Record one program at a time.
llvm::Expected<Profile> record(const RecordOptions &Options);

} // namespace tma
