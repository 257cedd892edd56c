// What held a program back before the CPU could: waits, the kernel's work, and
// a shortage of CPUs.
#pragma once

#include "profiler/profile/CodeAddress.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tma {

/// A place where the program left its own code. The values are stored.
struct KernelEntry {
  enum class Cause {
    SystemCall, ///< Any that is not named below.
    MinorFault, ///< A page was provided from memory.
    MajorFault, ///< A page was read from a file, or from swap.
    Disk,       ///< Files and their metadata.
    Pipe,
    Terminal,
    Socket,
    Poll, ///< Any of several descriptors.
    Sleep,
    Signal,
    Lock,
    Condition, ///< Also a semaphore, barrier, future or reader-writer lock.
    Thread,    ///< A join.
    Child,
  };
  Cause Why = Cause::SystemCall;
  /// The system call's name; empty for a fault.
  std::string Call;
  /// The path of the file, if it was always the same one.
  std::string File;
  /// From the innermost frame with a line of the user's, outwards. If there is
  /// no such frame, all of it. May be empty. See Profile::instructionAt().
  std::vector<CodeAddress> Stack;
  /// Both are estimated from samples; each list says which it has.
  double Seconds = 0;
  uint64_t Count = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Why);
    Field(2, Self.Call);
    Field(3, Self.File);
    Field(4, Self.Stack);
    Field(5, Self.Seconds);
    Field(6, Self.Count);
  }
};

/// What the CPU quota of a control group did to all the processes in it.
struct Throttling {
  double QuotaCpus = 0;
  /// The scheduler's periods, and those in which the quota ran out.
  uint64_t Periods = 0;
  uint64_t ThrottledPeriods = 0;
  /// Summed over CPUs.
  double Seconds = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.QuotaCpus);
    Field(2, Self.Periods);
    Field(3, Self.ThrottledPeriods);
    Field(4, Self.Seconds);
  }
};

/// Each list has one entry for a cause, call and source line, largest first.
struct Waiting {
  /// Runnable, but with no CPU to run on. Summed over threads, like CPU time.
  double RunQueueSeconds = 0;
  /// Wall time in which no thread of any of its processes could run. Absent if
  /// nobody watched, as in an imported recording.
  std::optional<double> BlockedSeconds;
  /// Where BlockedSeconds went.
  std::vector<KernelEntry> Blocked;
  /// Seconds that threads waited for a lock while others ran, summed over them.
  std::vector<KernelEntry> Contended;
  /// Seconds of CPU time in the kernel. Empty if there was little.
  std::vector<KernelEntry> InKernel;
  /// Counts of page faults.
  std::vector<KernelEntry> Faults;

  uint64_t MinorFaults = 0;
  uint64_t MajorFaults = 0;
  /// The most that one of its processes was seen to have in swap.
  uint64_t SwappedBytes = 0;
  /// From and to storage, not the page cache.
  uint64_t BytesRead = 0;
  uint64_t BytesWritten = 0;
  /// Present if the quota ran out during the run.
  std::optional<Throttling> Throttled;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.RunQueueSeconds);
    Field(2, Self.BlockedSeconds);
    Field(3, Self.Blocked);
    Field(4, Self.Contended);
    Field(5, Self.InKernel);
    Field(6, Self.Faults);
    Field(7, Self.MinorFaults);
    Field(8, Self.MajorFaults);
    Field(9, Self.SwappedBytes);
    Field(10, Self.BytesRead);
    Field(11, Self.BytesWritten);
    Field(12, Self.Throttled);
  }
};

struct Run;

/// Where most of a run went.
enum class Regime { Cpu, Kernel, Waiting };

/// Waiting for a CPU does not count as waiting: less work would shorten that
/// too. A run that is too short to tell is Cpu.
Regime regimeOf(const Run &R);

/// A noun phrase, such as "a lock", "read on a pipe" or "page faults".
std::string describe(const KernelEntry &Entry);

} // namespace tma
