// What is known about each CPU's counters. It is all data: the entries are in
// IntelCpus.cpp and OtherCpus.cpp, and docs/counters.md gives their grammar.
// Profiles store the names of entries and events, so those never change.
#pragma once

#include "profiler/collect/counters/table/Spelling.h"
#include "profiler/profile/Events.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"

#include <map>
#include <optional>
#include <vector>

namespace tma::pmu {

// Every entry has these, under these names.
constexpr llvm::StringLiteral Cycles = "cycles";
constexpr llvm::StringLiteral Instructions = "instructions";

struct EventKind {
  llvm::StringRef Name;
  /// What the vendor and perf call it, where that differs.
  llvm::SmallVector<llvm::StringRef, 2> Aliases;
  Encoding Code;
  /// The PMU that counts it, if not the core's own.
  llvm::StringRef Pmu;
  /// A file in the PMU's folder of sysfs, without which the event is absent.
  /// One under events/ also overrules the encoding.
  llvm::StringRef Needs;
  /// A bit for each general counter that can count it; none if it needs none.
  uint32_t Counters = UINT32_MAX;
  /// The self-test's workload is certain to trigger it.
  bool IsSure = false;
  /// It is used only in a ratio that holds for any part of the program.
  bool IsSteady = false;
  /// It is never opened, only found in what perf printed.
  bool IsImported = false;
  /// Its samples carry branch records.
  bool HasBranches = false;
  EventRole Role = EventRole::Other;
  /// How many to a sample, for placing it in code or taking branch records.
  uint64_t Period = 0;

  /// Intel's perf metrics are read with the slots counter, which must lead.
  bool isPerfMetric() const {
    return Code.Type == PERF_TYPE_RAW && Pmu.empty() &&
           (Code.Config & ~uint64_t{0x700}) == 0x8000;
  }
};

struct Cpu {
  llvm::StringRef Name;
  /// A regular expression for identify()'s result; empty for a mere part of
  /// other entries.
  llvm::StringRef Ids;
  /// Its PMU in a hybrid CPU.
  llvm::StringRef Pmu;
  /// How many general counters a thread has.
  unsigned Counters = 0;
  std::vector<EventKind> Events;
  /// By name. That of a bucket gives the vendor's figure for it.
  llvm::StringMap<llvm::StringRef> Formulas;
  /// Events to sample for their role: of each list, the first that works.
  std::map<llvm::StringRef, llvm::SmallVector<llvm::StringRef, 2>> Sampled;

  /// These give null if there is no such event.
  const EventKind *find(llvm::StringRef EventName) const;
  const EventKind *find(const Encoding &Code) const;
  const EventKind *find(const Spelling &Event) const;
  /// Nothing if it has a name that is not known.
  std::optional<Encoding> encode(const Spelling &Event) const;

  bool isGeneric() const { return Name == "Generic"; }
};

/// The most particular first, and the generic one last.
llvm::ArrayRef<Cpu> allCpus();
/// Null if there is none.
const Cpu *cpuNamed(llvm::StringRef Name);

/// From any of perf's forms to "GenuineIntel-6-8F-8" or "Arm-D49-r0p3".
std::string identify(llvm::StringRef CpuId);
/// The generic entry if no other fits. \p Pmu matters on hybrid CPUs.
const Cpu &findCpu(llvm::StringRef CpuId, llvm::StringRef Pmu);

extern const llvm::StringLiteral IntelCpus, OtherCpus, GenericCpu;

} // namespace tma::pmu
