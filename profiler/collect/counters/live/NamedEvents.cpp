// libpfm4 knows thousands of events, but version 4.13 lacks the newest CPUs and
// encodes some of Sapphire Rapids' wrongly. So the table has the last word.
#include "profiler/collect/counters/live/NamedEvents.h"

#include "profiler/collect/counters/live/Groups.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <perfmon/pfmlib_perf_event.h>

using namespace llvm;

namespace tma::pmu {
namespace {

struct LibraryEvent {
  perf_event_attr Attributes;
  /// "TOPDOWN.SLOTS"
  std::string VendorName;
};

/// From libpfm4's "spr::TOPDOWN:SLOTS:k=0:u=1".
std::string vendorName(StringRef Qualified) {
  SmallVector<StringRef> Parts(split(Qualified.split("::").second, ':'));
  erase_if(Parts, [](StringRef Part) { return Part.contains('='); });
  return join(Parts, ".");
}

Expected<LibraryEvent> askLibrary(StringRef Name) {
  LibraryEvent Found{userEvent({})};
  char *Qualified = nullptr;
  pfm_perf_encode_arg_t Query = {
      .attr = &Found.Attributes, .fstr = &Qualified, .size = sizeof Query};
  int Status = pfm_initialize();
  if (Status == PFM_SUCCESS)
    Status = pfm_get_os_event_encoding(Name.str().c_str(), PFM_PLM3,
                                       PFM_OS_PERF_EVENT, &Query);
  if (Status != PFM_SUCCESS)
    return createStringError(
        formatv("'{0}' is not an event of this CPU ({1}); give a name that "
                "libpfm4 knows, or an encoding such as "
                "cpu/event=0xc5,umask=0x00/",
                Name, pfm_strerror(Status)));
  Found.VendorName = vendorName(Qualified);
  free(Qualified);
  return Found;
}

/// Keeps what the user's modifiers added.
void correct(LibraryEvent &E, const Cpu &Entry) {
  const EventKind *Known = Entry.find(E.VendorName);
  perf_event_attr &A = E.Attributes;
  if (!Known || A.type != PERF_TYPE_RAW || Known->Code.Type != PERF_TYPE_RAW)
    return;
  constexpr uint64_t CodeAndMask = 0xf'0000'ffff, Threshold = 0xff00'0000;
  A.config = (A.config & ~CodeAndMask) |
             (Known->Code.Config & ~(A.config & Threshold ? Threshold : 0));
  A.config1 = Known->Code.Config1;
}

bool isOfCore(const perf_event_attr &A) {
  return is_contained({PERF_TYPE_RAW, PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE},
                      A.type);
}

/// Counted in user code alone, it would always be zero.
bool happensInKernel(const perf_event_attr &A) {
  return A.type == PERF_TYPE_TRACEPOINT ||
         (A.type == PERF_TYPE_SOFTWARE &&
          is_contained({PERF_COUNT_SW_CONTEXT_SWITCHES,
                        PERF_COUNT_SW_CPU_MIGRATIONS,
                        PERF_COUNT_SW_CGROUP_SWITCHES},
                       A.config));
}

class Resolver {
public:
  Resolver(Kernel &System, const TestedPmus &Pmus, StringRef Name)
      : System(System), Pmus(Pmus), Name(Name), Spelled(Name) {}

  Expected<std::vector<NamedEvent>> resolve() {
    for (const CorePmu &Pmu : Pmus.Cores)
      if (Error Failure = takeFromTable(Pmu))
        return Failure;
    if (Found.empty())
      if (Error Failure = takeFromLibrary())
        return Failure;
    for (const NamedEvent &E : Found)
      if (const auto Open = OpenGroup::open(System, {E.Counted}, 0); !Open)
        return refusal(whyRefused(E.Counted.Attributes, Open.getError()));
    return Found;
  }

private:
  Error refusal(const Refusal &Why) const {
    return createStringError("'" + Name + "' cannot be counted, as " +
                             sentence(Why));
  }

  static Refusal whyRefused(const perf_event_attr &A, std::error_code Failure) {
    if (!A.exclude_kernel && Failure == std::errc::permission_denied)
      return {"it happens in the kernel, which you may not profile",
              "sudo sysctl kernel.perf_event_paranoid=1"};
    return explainPerfFailure(Failure);
  }

  void add(const perf_event_attr &Attributes, const CorePmu *Pmu) {
    Found.push_back({{Name.str(), Attributes}, Pmu});
    if (Pmu)
      Pmu->claim(Found.back().Counted.Attributes);
  }

  Error takeFromTable(const CorePmu &Pmu) {
    if (Spelled.Pmu.starts_with("cpu_") && Spelled.Pmu != Pmu.Name)
      return Error::success();
    const Cpu &Entry = *cpuNamed(Pmu.Usable.Name);
    const EventKind *Kind = Entry.find(Spelled);
    if (Kind && is_contained(Pmu.Silent, Kind->Name))
      return refusal({"it stayed at zero in a test that triggers it"});
    // Of the events that sysfs must list, it has the say.
    const std::optional<Encoding> Code =
        (Kind && !Kind->Needs.empty() ? Pmu.Usable : Entry).encode(Spelled);
    if (!Code || *Code == Encoding())
      return Error::success();
    if (EventKind{.Code = *Code}.isPerfMetric() || (Kind && !Kind->Pmu.empty()))
      return refusal({"it does not count alone; the report uses it already"});
    perf_event_attr A = userEvent(*Code);
    A.exclude_user = Spelled.IsKernelOnly;
    A.exclude_kernel = !Spelled.NamesKernel;
    add(A, &Pmu);
    return Error::success();
  }

  Error takeFromLibrary() {
    Expected<LibraryEvent> E = askLibrary(Name);
    if (Pmus.Refused && (E ? isOfCore(E->Attributes) : isCoreSpelling())) {
      consumeError(E.takeError());
      return refusal(*Pmus.Refused);
    }
    if (!E)
      return E.takeError();
    if (happensInKernel(E->Attributes))
      E->Attributes.exclude_kernel = false;
    if (!isOfCore(E->Attributes)) {
      add(E->Attributes, nullptr);
      return Error::success();
    }
    // A raw encoding is that of the first kind of core.
    const size_t Kinds =
        E->Attributes.type == PERF_TYPE_RAW ? 1 : Pmus.Cores.size();
    correct(*E, *cpuNamed(Pmus.Cores.front().Usable.Name));
    for (const CorePmu &Pmu : ArrayRef(Pmus.Cores).take_front(Kinds))
      add(E->Attributes, &Pmu);
    return Error::success();
  }

  bool isCoreSpelling() const {
    return findCpu(System.cpuId(), Spelled.Pmu).encode(Spelled).has_value();
  }

  Kernel &System;
  const TestedPmus &Pmus;
  StringRef Name;
  Spelling Spelled;
  std::vector<NamedEvent> Found;
};

} // namespace

Expected<std::vector<NamedEvent>>
resolveEvent(Kernel &System, const TestedPmus &Pmus, StringRef Name) {
  return Resolver(System, Pmus, Name).resolve();
}

} // namespace tma::pmu
