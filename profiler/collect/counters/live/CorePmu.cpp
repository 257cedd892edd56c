#include "profiler/collect/counters/live/CorePmu.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tma::pmu {
namespace {

/// False if the kernel lacks the event.
bool adapt(EventKind &E, Kernel &System, StringRef CorePmu) {
  const StringRef Pmu = E.Pmu.empty() ? CorePmu : E.Pmu;
  if (!E.Pmu.empty()) {
    E.Code.Type = numberOr(readPmuFile(System, Pmu, "type"), UINT32_MAX);
    if (E.Code.Type == UINT32_MAX)
      return false;
  }
  if (E.Needs.empty())
    return true;
  const std::string Listed = readPmuFile(System, Pmu, E.Needs);
  if (Listed.empty() || !E.Needs.starts_with("events/"))
    return !Listed.empty();
  // On small cores, the names of the perf metrics are ordinary events.
  Encoding Code;
  for (const StringRef Term : split(Listed, ','))
    Code.apply(Term);
  if (std::exchange(E.Code, Code) != Code)
    E.Counters = UINT32_MAX;
  return true;
}

} // namespace

void CorePmu::claim(perf_event_attr &A) const {
  if (A.type == PERF_TYPE_RAW)
    A.type = Type;
  else if (isHybrid() &&
           (A.type == PERF_TYPE_HARDWARE || A.type == PERF_TYPE_HW_CACHE))
    A.config |= uint64_t{Type} << PERF_PMU_TYPE_SHIFT;
}

perf::Event CorePmu::eventFor(const EventKind &Kind) const {
  perf::Event E{Kind.Name.str(), userEvent(Kind.Code)};
  claim(E.Attributes);
  return E;
}

std::string CorePmu::title() const {
  if (!Usable.isGeneric())
    return Usable.Name.str();
  return isHybrid() ? Name : "";
}

std::vector<CorePmu> findCorePmus(Kernel &System) {
  std::vector<CorePmu> Found;
  for (const StringRef Name : {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower"}) {
    const std::string Type = readPmuFile(System, Name, "type");
    if (Type.empty())
      continue;
    CorePmu &Pmu = Found.emplace_back();
    Pmu.Name = Name;
    Pmu.Type = numberOr(Type, PERF_TYPE_RAW);
    if (Pmu.isHybrid())
      Pmu.Cpus = readPmuFile(System, Name, "cpus");
    Pmu.Usable = findCpu(System.cpuId(), Name);
    std::vector<EventKind> Listed = std::exchange(Pmu.Usable.Events, {});
    for (EventKind &E : Listed)
      if (!E.IsImported && adapt(E, System, Name))
        Pmu.Usable.Events.push_back(E);
    Pmu.Constants["smt"] =
        System.readFile("/sys/devices/system/cpu/smt/active") == "1";
  }
  return Found;
}

perf_event_attr userEvent(const Encoding &Code) {
  perf_event_attr A = {};
  A.size = sizeof A;
  A.type = Code.Type;
  A.config = Code.Config;
  A.config1 = Code.Config1;
  A.exclude_kernel = A.exclude_hv = true;
  A.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
                  PERF_FORMAT_TOTAL_TIME_RUNNING;
  return A;
}

std::string readPmuFile(Kernel &System, StringRef Pmu, const Twine &File) {
  return System.readFile("/sys/bus/event_source/devices/" + Pmu + "/" + File);
}

uint64_t numberOr(StringRef Text, uint64_t Otherwise) {
  uint64_t Number = 0;
  return to_integer(Text, Number) ? Number : Otherwise;
}

} // namespace tma::pmu
