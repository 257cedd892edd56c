#include "profiler/collect/counters/live/Precise.h"

using namespace llvm;

namespace tma::pmu {
namespace {

constexpr uint64_t SamplesPerSecond = 499;
/// Level 3 would confine events to one counter, for which they would compete.
constexpr unsigned BestPrecision = 2;
constexpr Encoding MemLoadsAux{.Config = 0x8203};

void askForDetails(perf_event_attr &A, const EventKind &Kind) {
  if (Kind.HasBranches) {
    A.sample_type |= PERF_SAMPLE_BRANCH_STACK;
    A.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
  }
  // Its source would be blank: the event itself says where the load hit.
  if (Kind.Role == EventRole::L3Miss)
    A.sample_type |= PERF_SAMPLE_ADDR;
  if (Kind.Role == EventRole::MemoryAccess)
    A.sample_type |=
        PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
  if (Kind.Role == EventRole::Operation)
    A.sample_type |= PERF_SAMPLE_RAW;
}

/// IBS cannot leave the kernel out. Newer kernels do so for it; on older ones,
/// only those who may profile the kernel can use it.
void suitIbs(Kernel &System, StringRef Pmu, perf_event_attr &A) {
  if (readPmuFile(System, Pmu, "format/swfilt").empty())
    A.exclude_kernel = A.exclude_hv = false;
  else
    A.config2 |= 1;
}

std::optional<Group> tryEvent(Kernel &System, const CorePmu &Pmu,
                              const EventKind &Kind) {
  const bool IsIbs = !Kind.Pmu.empty();
  const bool IsLatency = !IsIbs && Kind.Role == EventRole::MemoryAccess;
  Group G;
  if (IsLatency &&
      !readPmuFile(System, Pmu.Name, "events/mem-loads-aux").empty())
    G.push_back(Pmu.eventFor({.Name = "mem-loads-aux", .Code = MemLoadsAux}));

  perf::Event &E = G.emplace_back(Pmu.eventFor(Kind));
  perf_event_attr &A = E.Attributes;
  E.Role = Kind.Role;
  askForDetails(A, Kind);
  if (IsIbs)
    suitIbs(System, Kind.Pmu, A);
  // AMD's BRS takes only a fixed period.
  if (Kind.HasBranches)
    A.sample_period = Kind.Period;
  else
    sampleByFrequency(System, A);

  // Without PEBS there would be no latency to record.
  const int Least = IsLatency ? 1 : 0;
  for (int Precision = IsIbs || Kind.HasBranches ? 0 : BestPrecision;
       Precision >= Least; --Precision) {
    A.precise_ip = Precision;
    if (Precision == 0 && !IsIbs)
      A.sample_type &= ~uint64_t{PERF_SAMPLE_ADDR};
    if (OpenGroup::open(System, G, 0)) {
      const std::string Modifiers = "u" + std::string(Precision, 'p');
      E.Name = Pmu.isHybrid() ? Pmu.Name + "/" + E.Name + "/" + Modifiers
                              : E.Name + ":" + Modifiers;
      return G;
    }
  }
  return std::nullopt;
}

} // namespace

std::vector<Group> preciseGroups(Kernel &System, const CorePmu &Pmu) {
  std::vector<Group> Groups;
  for (const auto &Choices : make_second_range(Pmu.Usable.Sampled))
    for (const StringRef Name : Choices) {
      const EventKind *Kind = Pmu.Usable.find(Name);
      if (const auto G = Kind ? tryEvent(System, Pmu, *Kind) : std::nullopt) {
        Groups.push_back(*G);
        break;
      }
    }
  return Groups;
}

void sampleByFrequency(Kernel &System, perf_event_attr &A) {
  // The kernel lowers its limit by itself, and may do so again meanwhile.
  const uint64_t Limit =
      numberOr(System.readFile("/proc/sys/kernel/perf_event_max_sample_rate"),
               UINT64_MAX);
  A.freq = true;
  A.sample_freq = std::clamp<uint64_t>(Limit / 2, 1, SamplesPerSecond);
}

} // namespace tma::pmu
