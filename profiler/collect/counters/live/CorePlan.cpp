#include "profiler/collect/counters/live/CorePlan.h"

#include "profiler/collect/counters/live/Precise.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma::pmu {
namespace {

std::string placingName(const CorePmu &Pmu, StringRef Event) {
  return formatv("placing {0}/{1}/", Pmu.Name, Event);
}

/// The self-test cannot trigger every event. On a PMU that lies about some, a
/// zero from one of the others is no evidence that nothing happened.
Rates trustedRates(const CorePmu &Pmu, ArrayRef<Group> Groups,
                   ArrayRef<Totals> Counted) {
  Rates Found(Groups, Counted);
  if (!Pmu.Silent.empty())
    std::erase_if(Found.ByEvent, [&](const auto &Entry) {
      const EventKind &E = *Pmu.Usable.find(Entry.first);
      // The perf metrics share one register, which the self-test did read.
      return Entry.second.PerCycle == 0 && !E.IsSure && !E.isPerfMetric();
    });
  return Found;
}

} // namespace

CorePlan::CorePlan(Kernel &System, const CorePmu &Pmu, bool Frugal)
    : Pmu(Pmu), IsFrugal(Frugal), Counting(countingGroups(Pmu)) {
  if (Frugal) {
    Counting.resize(1);
    return;
  }
  Placing = placingGroups(Pmu);
  Precise = preciseGroups(System, Pmu);
}

std::optional<CoreCounts> CorePlan::count(ArrayRef<Totals> Counted,
                                          double Seconds,
                                          double UserSeconds) const {
  const Rates Found = trustedRates(Pmu, Counting, Counted);
  if (Found.ByEvent.empty() || Seconds <= 0)
    return std::nullopt;
  CoreCounts Core{.Core = Pmu.title(), .Constants = Pmu.Constants};
  const double AllCycles = Found.CyclesPerSecond * Seconds;
  for (const auto &[Name, R] : Found.ByEvent)
    Core.Events[Name] = R.PerCycle * AllCycles;
  if (UserSeconds > 0)
    Core.Constants["ghz"] = AllCycles / std::min(Seconds, UserSeconds) / 1e9;

  const auto Figures = figuresOf(Pmu.Usable, Core.Events, Core.Constants);
  Core.Tree = nest(Figures, Basis::Counted);
  for (const Bucket B : make_first_range(Core.Tree))
    for (const StringRef Event : Figures.at(B).Events)
      Core.Coverage = std::min(Core.Coverage,
                               Found.ByEvent.at(Event.str()).Seconds / Seconds);
  return Core;
}

Group CorePlan::forSampling(Group Placed) const {
  for (perf::Event &E : Placed)
    E.Name = placingName(Pmu, E.Name);
  return Placed;
}

void CorePlan::place(ArrayRef<Totals> Counted, ArrayRef<SampledEvent> Events,
                     CoreCounts &Core) const {
  // Samples tell where an event falls, and its counter how often it occurs.
  for (const auto &[Name, R] : trustedRates(Pmu, Placing, Counted).ByEvent) {
    const auto *Sampled = find_if(Events, [&](const SampledEvent &E) {
      return E.Name == placingName(Pmu, Name);
    });
    if (Sampled == Events.end())
      continue;
    const double Total = R.PerCycle * Core.Events[Cycles.str()];
    const uint64_t Period = Pmu.Usable.find(Name)->Period;
    CountsByCode &Placed = Core.Placed[Name];
    for (const auto &[Code, Count] : Sampled->CountAt)
      Placed[Code] = {Total * double(Count) / double(Sampled->Count),
                      divideCeil(Count, Period)};
  }
}

void CorePlan::forgetPlacing(std::vector<SampledEvent> &Events) const {
  erase_if(Events, [&](const SampledEvent &E) {
    return StringRef(E.Name).starts_with("placing " + Pmu.Name + "/");
  });
}

std::vector<std::string> CorePlan::limitations() const {
  std::vector<std::string> Notes;
  if (!Pmu.Silent.empty())
    Notes.push_back(formatv(
        "Some counters stay at zero in a test that triggers them, as happens "
        "in virtual machines, and are not used: {0}.",
        join(Pmu.Silent, ", ")));
  if (IsFrugal)
    Notes.emplace_back(
        "Counters are slow to switch here, as happens in virtual machines, so "
        "only one set was used; `--evidence hardware` uses all, and slows the "
        "program down.");
  return Notes;
}

Group presenceGroup(const CorePmu &Pmu) {
  // It has a fixed counter that nothing else wants.
  perf::Event E = Pmu.eventFor(
      {.Name = "ref-cycles",
       .Code = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES}});
  E.Attributes.pinned = true;
  return {E};
}

} // namespace tma::pmu
