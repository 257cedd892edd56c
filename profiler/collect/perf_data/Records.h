// The records that the kernel writes, whether they come from a live ring or
// from a file. Nothing in them is trusted, and they need not be aligned. What
// is decoded points into the record's bytes.
#pragma once

#include "profiler/collect/perf_data/Fields.h"
#include "profiler/collect/process/ProcFs.h"
#include "profiler/collect/timer/Sampler.h"

#include "llvm/Support/Endian.h"

#include <linux/perf_event.h>
#include <variant>

namespace tma::perf {

using Bytes = llvm::ArrayRef<uint8_t>;
using Word = llvm::support::ulittle64_t;

/// A taken branch.
struct BranchEntry {
  Word From, To, Flags;

  bool wasMispredicted() const { return Flags & 1; }
  /// Since the branch before; 0 if unknown.
  uint64_t cycles() const { return Flags >> 4 & 0xffff; }
  /// AMD also records branches on a path that was then abandoned.
  bool wasAbandoned() const { return (Flags >> 24 & 3) == 1; }
};

/// The running total of one event of a group.
struct CounterValue {
  uint64_t Id = 0;
  uint64_t Value = 0;
};

/// What the event does not record keeps its default.
struct SampleRecord {
  uint64_t Ip = 0;
  /// Or in a hypervisor or a guest: anywhere but in the process's own code.
  bool InKernel = false;
  bool IsExact = false;
  pid_t Process = -1;
  pid_t Thread = -1;
  uint64_t Time = 0;
  uint64_t DataAddress = 0;
  uint64_t Id = 0;
  int Cpu = -1;
  /// The event's fixed period if the sample has none.
  uint64_t Period = 1;
  llvm::SmallVector<CounterValue, 4> Counters;
  /// Innermost first, with the PERF_CONTEXT_* marks.
  llvm::ArrayRef<Word> Calls;
  Bytes Raw;
  /// Newest first.
  llvm::ArrayRef<BranchEntry> Branches;
  /// PERF_SAMPLE_REGS_ABI_*, and the registers of sample_regs_user.
  uint64_t Abi = PERF_SAMPLE_REGS_ABI_NONE;
  llvm::ArrayRef<Word> Registers;
  /// The valid part of the user's stack, from the stack pointer upwards.
  Bytes Stack;
  /// For a load, its latency in cycles.
  uint64_t Weight = 0;
  /// A perf_mem_data_src.
  uint64_t DataSource = 0;
  /// What a record of Arm's SPE says, which is in a trace and not a sample.
  std::optional<bool> Mispredicted;

  bool isIdle() const { return Process == 0 && InKernel; }
};

struct MapRecord {
  pid_t Process, Thread;
  Mapping Mapped;
  /// In hex; empty unless the event asked for it.
  std::string BuildId;
  bool InKernel;
};

/// A thread was named, as it is by exec.
struct NameRecord {
  pid_t Process, Thread;
  llvm::StringRef Name;
  bool IsExec;
};

/// Of a process or a thread.
struct ForkRecord {
  pid_t Process, Parent, Thread;
};
struct ExitRecord {
  pid_t Process, Thread;
};

struct LostRecord {
  uint64_t Count;
  /// The ring was full, so mappings may be among what was lost. Otherwise the
  /// hardware dropped samples.
  bool RingWasFull;
};

/// The kernel paused an event that interrupted too often.
struct ThrottleRecord {};

/// A thread left a CPU or came onto one.
struct SwitchRecord {
  pid_t Process, Thread;
  bool IsOut;
  /// It left while it could still run.
  bool WasPreempted;
};

struct OtherRecord {};
/// Shorter than its own fields say.
struct DamagedRecord {};

using Record = std::variant<OtherRecord, DamagedRecord, SampleRecord, MapRecord,
                            NameRecord, ForkRecord, ExitRecord, LostRecord,
                            ThrottleRecord, SwitchRecord>;

// Each of these takes a whole record, which is at least its header, and the
// attributes of the event that wrote it.

inline perf_event_header headerOf(Bytes Whole) {
  return Fields(Whole).take<perf_event_header>();
}
Record decode(const perf_event_attr &Event, Bytes Whole);
/// These two are quick, and give 0 if the record does not say. Events that
/// share a ring or a file keep the id in one place, so any of them finds it.
uint64_t timeOf(const perf_event_attr &Event, Bytes Whole);
uint64_t idOf(const perf_event_attr &Event, Bytes Whole);

/// The value of sample_regs_user that the Unwinder needs.
uint64_t unwindingRegisters();
/// The sample of an x86 process as the Unwinder takes it, with a weight of 1;
/// nothing if it has no user registers.
std::optional<Sample> userState(const perf_event_attr &Event,
                                const SampleRecord &S);

} // namespace tma::perf
