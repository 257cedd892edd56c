#include "profiler/collect/perf_data/file/EventNames.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma::perf {
namespace {

// By perf_event_attr::config.
constexpr StringLiteral HardwareNames[] = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
constexpr StringLiteral SoftwareNames[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy"};
// By its first and second bytes. The third says whether only misses count.
constexpr StringLiteral CacheNames[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                        "iTLB",      "branch",    "node"};
constexpr StringLiteral CacheAccesses[][2] = {
    {"loads", "load-misses"},
    {"stores", "store-misses"},
    {"prefetches", "prefetch-misses"}};

/// Empty unless it is one of the events that all machines share.
std::string genericName(const perf_event_attr &A) {
  if (A.type == PERF_TYPE_HARDWARE && A.config < std::size(HardwareNames))
    return HardwareNames[A.config].str();
  if (A.type == PERF_TYPE_SOFTWARE && A.config < std::size(SoftwareNames))
    return SoftwareNames[A.config].str();
  const uint64_t Cache = A.config & 0xff;
  const uint64_t Access = A.config >> 8 & 0xff;
  const uint64_t Result = A.config >> 16;
  if (A.type == PERF_TYPE_HW_CACHE && Cache < std::size(CacheNames) &&
      Access < std::size(CacheAccesses) && Result < 2)
    return (CacheNames[Cache] + "-" + CacheAccesses[Access][Result]).str();
  return "";
}

/// ":upp"
std::string modifiersOf(const perf_event_attr &A) {
  std::string Letters;
  const auto Include = [&](char Letter, bool IsExcluded) {
    Letters.append(!IsExcluded, Letter);
  };
  const bool NamesModes = A.exclude_kernel || A.exclude_user || A.exclude_hv;
  if (NamesModes) {
    Include('k', A.exclude_kernel);
    Include('u', A.exclude_user);
    Include('h', A.exclude_hv);
  }
  Letters.append(A.precise_ip, 'p');
  if (A.exclude_host || A.exclude_guest == (NamesModes || A.precise_ip)) {
    Include('H', A.exclude_host);
    Include('G', A.exclude_guest);
  }
  return Letters.empty() ? "" : ":" + Letters;
}

} // namespace

std::string nameOfEvent(const Header &About, uint32_t Event) {
  const auto &[Attributes, Given] = About.Events[Event];
  const std::string Generic = genericName(Attributes);
  // perf names the events of a pipe as they arrive, before their names do.
  if (!Given.empty() && (!About.IsPipe || Generic.empty()))
    return Given;
  if (!Generic.empty())
    return Generic + modifiersOf(Attributes);
  const auto Pmu = About.Pmus.find(Attributes.type);
  if (Attributes.type == PERF_TYPE_RAW || Pmu == About.Pmus.end())
    return formatv("raw {0:x}{1}", Attributes.config, modifiersOf(Attributes));
  return formatv("{0}/config={1:x}/", Pmu->second, Attributes.config);
}

} // namespace tma::perf
