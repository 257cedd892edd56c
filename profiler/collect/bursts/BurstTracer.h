// Takes bursts from running, unmodified programs. See docs/tracing.md.
#pragma once

#include "profiler/collect/bursts/Burst.h"
#include "profiler/collect/bursts/KnownCode.h"

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tma {

class TracedProcess;

/// Use it from one thread, and mind what StoppedThread says about wait().
class BurstTracer {
public:
  /// A burst's length counts basic blocks plus data accesses.
  static constexpr unsigned DefaultLength = 16 * 1024;
  static constexpr unsigned MaxLength = 128 * 1024;

  /// What is learnt about binaries is kept in this folder, if there is one.
  explicit BurstTracer(std::string CacheFolder = "");
  ~BurstTracer();

  /// Traces the thread from wherever it is now. Gives nothing if it is asleep,
  /// in the kernel, in code that cannot be translated, or must not be traced.
  /// No thread is attached or stopped once this returns. If it is only for
  /// branches, the first call for a process just finds out what to translate.
  std::optional<Burst> trace(pid_t Process, pid_t Thread,
                             unsigned Length = DefaultLength,
                             Burst::Detail Kept = Burst::Detail::Accesses);

  bool hasVisited(pid_t Process) const;

  /// The process runs the code at this address, with this on top of its stack.
  /// Those places are then translated ahead of less certain code.
  void expect(pid_t Process, uint64_t Address, llvm::ArrayRef<uint8_t> Stack);
  /// For when a CPU is to spare: translates for about 0.1 ms. False if nothing
  /// is worth it.
  bool translateAhead();
  /// Adds to the cache folder.
  void storeKnownCode() { Shared.Known.store(); }

  /// Frees what is kept for a process that has exited. An exec needs no call.
  void forget(pid_t Process);

  /// For how long threads have been held in all, stopped or in a burst, less
  /// long waits for a CPU. This is the cost to the program: the rest of trace()
  /// runs beside it.
  std::chrono::nanoseconds timeHeld() const { return Shared.Held; }

  /// One sentence for each program that was not traced, with the cause and the
  /// cure.
  const std::vector<std::string> &limitations() const { return Limitations; }

  /// What all its processes add to.
  struct Common {
    KnownCode Known;
    /// By the identity of an executable.
    std::map<std::string, bool> WatchesItsMemory;
    std::chrono::nanoseconds Held{};
    /// Grows as bursts wait for untranslated code, and fades with each burst.
    int Impatience = 0;
  };

private:
  Common Shared;
  std::map<pid_t, std::unique_ptr<TracedProcess>> Processes;
  /// The one that was traced last.
  pid_t Latest = 0;
  std::vector<std::string> Limitations;
};

} // namespace tma
