// A kernel with a synthetic PMU. It refuses what Linux refuses, lets groups
// take turns as Linux does, and writes samples in Linux's layout. Its rules are
// written from Linux's drivers, not taken from the table under test.
#pragma once

#include "profiler/collect/counters/live/Kernel.h"

#include <deque>
#include <list>
#include <map>
#include <set>

namespace tma::pmu {

/// By config and config1.
using RatesPerCycle = std::map<std::pair<uint64_t, uint64_t>, double>;

/// What a thread does for a while.
struct Phase {
  RatesPerCycle Rates;
  uint64_t Ip = 0;
  /// The type of the PMU of the core that it runs on.
  uint32_t Core = PERF_TYPE_RAW;
  double Gigahertz = 3;
};

class FakeKernel final : public Kernel {
public:
  static constexpr uint32_t AtomType = 10, IbsType = 11;
  /// A thread that cannot be a real one. All later ones descend from it.
  static constexpr pid_t Program = 5'000'000;

  /// Lists what Linux lists in sysfs for that CPU on bare metal.
  explicit FakeKernel(std::string CpuId);

  /// \p Path is relative to the folder of the PMUs in sysfs.
  void list(const std::string &Path, const std::string &Text);
  void unlist(llvm::StringRef Prefix);

  void exec();
  /// Runs a thread for one turn on the counters, a millisecond.
  void tick(pid_t Thread, const Phase &P);
  /// Adds a record with one word after its header and id to every ring.
  void announce(uint32_t Type, uint64_t Word);

  llvm::ErrorOr<std::unique_ptr<Counter>>
  open(const perf_event_attr &A, pid_t Thread, Counter *Leader) override;
  std::string readFile(const llvm::Twine &Path) override;
  std::chrono::nanoseconds now() override { return Clock; }
  std::string cpuId() override { return CpuId; }
  std::string cacheFile() override { return CacheFile; }
  bool runOn(llvm::StringRef Cpus, llvm::function_ref<void()> Work) override;
  void exercise() override;

  // What the machine is like.
  std::map<std::string, std::string> Files;
  std::string CacheFile;
  unsigned GeneralCounters = 8;
  /// Taken by others, such as the watchdog. Opening does not notice.
  unsigned HeldCounters = 0;
  unsigned MostPrecise = 3;
  bool HasBranchRecords = true;
  bool SharesRings = true;
  bool IsPrivileged = false;
  std::errc RefusesAll = {};
  size_t LockableBytes = size_t{512} << 10;
  /// Configs that open and count nothing.
  std::set<uint64_t> Silent;
  double InstructionsCounted = 1;
  std::chrono::nanoseconds SwitchTime{1500};
  std::set<pid_t> Ended;

  // What was done with it.
  unsigned Exercises = 0;
  uint64_t Interrupts = 0;
  std::chrono::nanoseconds LongestUnread{};
  size_t openEvents() const { return Events.size(); }

private:
  class Event;
  using Members = std::vector<const perf_event_attr *>;

  bool isAmd() const { return CpuId.starts_with("AuthenticAMD"); }
  bool isListed(const std::string &Path) const;
  uint32_t pmuOf(const perf_event_attr &A) const;
  uint64_t rawConfig(const perf_event_attr &A) const;
  std::errc checkIbs(const perf_event_attr &A) const;
  std::errc checkSampling(const perf_event_attr &A, const Members &Group) const;
  std::errc check(const perf_event_attr &A, Members Group) const;
  bool canSchedule(const Members &Together, unsigned Held) const;
  void advance(pid_t Thread, const Phase &P, std::chrono::nanoseconds Time,
               llvm::function_ref<double(const perf_event_attr &)> RateOf);

  std::string CpuId;
  std::chrono::nanoseconds Clock = std::chrono::seconds(100);
  std::list<Event *> Events;
  uint32_t OwnCore = PERF_TYPE_RAW;
  uint64_t NextId = 1;
};

} // namespace tma::pmu
