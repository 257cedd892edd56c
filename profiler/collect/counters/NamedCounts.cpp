// The output of perf stat does not name the CPU, and the same events need other
// formulas on other CPUs: a Zen 4 has six slots a cycle, a Zen 5 eight. So all
// entries that know the most names are tried, and those whose first level does
// not add up are ruled out. If the rest disagree, there is no tree.
#include "profiler/collect/counters/NamedCounts.h"

#include "profiler/collect/counters/table/Tree.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace tma {
namespace {

using pmu::Cpu;
using pmu::Spelling;
using CountList = std::vector<const NamedCount *>;

/// Differences of up to this much come of multiplexing.
constexpr double Noise = 0.03;
constexpr double Agreement = 0.005;

/// The counts, as one entry of the table takes them.
struct Reading {
  Reading(const Cpu &Core, const CountList &Counts) : Core(&Core) {
    for (const NamedCount *C : Counts)
      if (const Spelling S(C->Name); !S.IsKernelOnly)
        if (const pmu::EventKind *E = Core.find(S))
          if (Known.try_emplace(E->Name, C).second)
            Events[E->Name.str()] = C->Count;
    Figures = pmu::figuresOf(Core, Events, {});
    if (retiresNothing())
      Figures.clear();
  }

  /// Then the counters lie, as those of virtual machines may. Only the perf
  /// metrics can round a small share down to nothing.
  bool retiresNothing() const {
    const auto Found = Figures.find(Bucket::Retiring);
    return Found != Figures.end() && Found->second.Number == 0 &&
           none_of(Found->second.Events, [&](StringRef Event) {
             return Core->find(Event)->isPerfMetric();
           });
  }

  const Cpu *Core;
  /// By the table's names. Of repeats, the first.
  std::map<StringRef, const NamedCount *> Known;
  pmu::Numbers Events;
  std::map<Bucket, pmu::Value> Figures;
};

/// The best first.
std::vector<Reading> plausibleReadings(StringRef Pmu, const CountList &Counts) {
  std::vector<Reading> All;
  for (const Cpu &Core : pmu::allCpus())
    if (Core.isGeneric() || Core.Pmu == Pmu ||
        (Pmu.empty() && Core.Pmu != "cpu_core"))
      All.emplace_back(Core, Counts);
  const auto KeepBest = [&](auto Fault, double Margin) {
    stable_sort(All, [&](const Reading &A, const Reading &B) {
      return Fault(A) < Fault(B);
    });
    const double Limit = Fault(All.front()) + Margin;
    erase_if(All, [&](const Reading &R) { return Fault(R) > Limit; });
  };
  KeepBest([](const Reading &R) { return -double(R.Known.size()); }, 0);
  KeepBest([](const Reading &R) { return -double(R.Figures.size()); }, 0);
  KeepBest(
      [](const Reading &R) {
        return pmu::misfitOf(R.Figures) + pmu::imbalanceOf(*R.Core, R.Events);
      },
      Noise);
  return All;
}

/// Leaves the buckets on which all readings agree.
void keepAgreed(std::map<Bucket, pmu::Value> &Figures,
                ArrayRef<Reading> Readings) {
  std::erase_if(Figures, [&](const auto &Entry) {
    return any_of(Readings, [&](const Reading &R) {
      const auto Other = R.Figures.find(Entry.first);
      return Other == R.Figures.end() ||
             std::abs(Other->second.Number - Entry.second.Number) > Agreement;
    });
  });
}

/// Such as "tma_backend_bound", a percentage that perf has worked out.
std::optional<Bucket> printedBucket(StringRef Text) {
  StringRef Name = Spelling(Text).Name;
  if (Name.consume_front("tma_"))
    for (const unsigned Number : seq(BucketCount))
      if (const auto B = static_cast<Bucket>(Number);
          nameOf(B) == Name && pmu::levelOf(B) <= 2)
        return B;
  return std::nullopt;
}

CoreCounts interpret(ArrayRef<Reading> Readings, const CountList &Counts) {
  const Reading &Best = Readings.front();
  CoreCounts Result{.Events = Best.Events};
  if (Readings.size() == 1 && !Best.Core->isGeneric())
    Result.Core = Best.Core->Name;
  for (const auto &[Name, C] : Best.Known)
    if (!C->Placed.empty())
      Result.Placed[Name.str()] = C->Placed;

  std::map<Bucket, pmu::Value> Figures = Best.Figures;
  keepAgreed(Figures, Readings);
  for (const pmu::Value &V : make_second_range(Figures))
    for (const StringRef Event : V.Events)
      Result.Coverage =
          std::min(Result.Coverage, Best.Known.at(Event)->Coverage);
  for (const NamedCount *C : Counts)
    if (const std::optional<Bucket> B = printedBucket(C->Name))
      Figures.try_emplace(*B, pmu::Value{C->Count / 100});
    else if (!is_contained(make_second_range(Best.Known), C))
      Result.Events.try_emplace(C->Name, C->Count);
  Result.Tree = pmu::nest(Figures, Basis::Counted);
  return Result;
}

/// perf scales a count on one kind of core up as if the program had never run
/// on the other. Its coverage is what tells how long it did.
void shareOutTime(std::vector<CoreCounts> &Cores, ArrayRef<double> Coverages) {
  const bool HaveCycles = all_of(Cores, [](const CoreCounts &Core) {
    return Core.Events.contains(pmu::Cycles.str());
  });
  double Total = 0;
  for (auto [Core, Coverage] : zip(Cores, Coverages))
    Total += Core.TimeShare =
        Coverage * (HaveCycles ? Core.Events[pmu::Cycles.str()] : 1);
  for (auto [Core, Coverage] : zip(Cores, Coverages)) {
    Core.TimeShare = Total > 0 ? Core.TimeShare / Total : 0;
    const double Present = std::max(Coverage, Core.TimeShare);
    Core.Coverage = Present > 0 ? std::min(1.0, Core.Coverage / Present) : 0;
    for (double &Count : make_second_range(Core.Events))
      Count *= Present;
  }
}

EventRole roleByPattern(StringRef Name) {
  static constexpr std::pair<StringLiteral, EventRole> Patterns[] = {
      {"ibs_op|arm_spe", EventRole::Operation},
      {"mem-loads-aux", EventRole::Other},
      {"mem-(loads|stores)|load_latency|store_sample|mem_inst_retired.all_"
       "(loads|stores)",
       EventRole::MemoryAccess},
      {"mem_load(_uops)?_retired[.:](l3_miss|llc_miss|dram_hit)|"
       "mem_load(_uops)?_(l3|llc)_miss_retired|llc-load-misses",
       EventRole::L3Miss},
      {"br_misp_retired|branch-misses|br_mis_pred|ex_ret_brn_misp",
       EventRole::Mispredict},
      {"(^|/)((cpu[-_])?cycles|(cpu|task)-clock|cpu_clk_unhalted[.:](thread|"
       "core)(_p)?)($|[:/,])",
       EventRole::Time}};
  for (const auto &[Pattern, Role] : Patterns)
    if (Regex(Pattern, Regex::IgnoreCase).match(Name))
      return Role;
  return EventRole::Other;
}

} // namespace

std::vector<CoreCounts> interpretCounts(StringRef CpuId,
                                        ArrayRef<NamedCount> Counts) {
  MapVector<StringRef, CountList> ByPmu;
  for (const NamedCount &C : Counts) {
    const StringRef Pmu = Spelling(C.Name).Pmu;
    ByPmu[Pmu.starts_with("cpu_") ? Pmu : ""].push_back(&C);
  }
  // Beside the kinds of a hybrid CPU, the rest belong to no core: the clock,
  // page faults. They are kept with the first.
  CountList Rest;
  if (ByPmu.size() > 1 && ByPmu.contains("")) {
    Rest = ByPmu[""];
    ByPmu.erase("");
  }

  std::vector<CoreCounts> Cores;
  std::vector<double> Coverages;
  for (const auto &[Pmu, List] : ByPmu) {
    Cores.push_back(
        CpuId.empty()
            ? interpret(plausibleReadings(Pmu, List), List)
            : interpret(Reading(pmu::findCpu(CpuId, Pmu), List), List));
    Coverages.push_back(*max_element(
        map_to_vector(List, [](const NamedCount *C) { return C->Coverage; })));
  }
  if (Cores.size() > 1)
    shareOutTime(Cores, Coverages);
  for (const NamedCount *C : Rest)
    Cores.front().Events.try_emplace(C->Name, C->Count);
  return Cores;
}

EventRole roleOfEvent(StringRef CpuId, StringRef Name, uint32_t Type,
                      uint64_t Config) {
  if (Type == PERF_TYPE_SOFTWARE && Config <= PERF_COUNT_SW_TASK_CLOCK)
    return EventRole::Time;
  if (const EventRole Role = roleByPattern(Name); Role != EventRole::Other)
    return Role;
  const Spelling S(Name);
  const bool IsGeneric =
      Type == PERF_TYPE_HARDWARE || Type == PERF_TYPE_HW_CACHE;
  const Cpu &Core = pmu::findCpu(IsGeneric ? "" : CpuId, S.Pmu);
  // The other kind of core has a type of its own, and generic events may carry
  // that in their upper half.
  const uint32_t Kind =
      !IsGeneric && S.Pmu.starts_with("cpu_") ? uint32_t{PERF_TYPE_RAW} : Type;
  for (const pmu::EventKind &E : Core.Events)
    if (E.Role != EventRole::Other && E.Pmu.empty() && E.Code.Type == Kind &&
        E.Code.Config == (IsGeneric ? Config & UINT32_MAX : Config))
      return E.Role;
  return EventRole::Other;
}

} // namespace tma
