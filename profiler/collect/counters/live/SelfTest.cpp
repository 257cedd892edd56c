#include "profiler/collect/counters/live/SelfTest.h"

#include "profiler/collect/counters/live/Groups.h"
#include "profiler/profile/Wire.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <unistd.h>

using namespace llvm;
using namespace std::chrono;

namespace tma::pmu {
namespace {

/// The part of a turn on the counters that may go to starting and stopping
/// them. A turn costs about half of what the two system calls do.
constexpr double TolerableSwitching = 0.02;

struct Findings {
  std::vector<std::string> Absent;
  std::vector<std::string> Silent;
  unsigned Room = 0;
  bool SwitchesSlowly = false;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Absent);
    Field(2, Self.Silent);
    Field(3, Self.Room);
    Field(4, Self.SwitchesSlowly);
  }
};

struct Notes {
  /// A hash of all that the findings depend on.
  uint64_t Circumstances = 0;
  std::map<std::string, Findings> ByPmu;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Circumstances);
    Field(2, Self.ByPmu);
  }
};

class Trial {
public:
  Trial(Kernel &System, const CorePmu &Pmu) : System(System), Pmu(Pmu) {}

  std::variant<Findings, Refusal> run() {
    if (std::optional<Refusal> Fault = checkBasics())
      return *Fault;
    Findings F;
    for (const EventKind &E : Pmu.Usable.Events) {
      // These only sample. Whether they open is found when they are chosen.
      if (E.Name == Cycles || !E.Pmu.empty() ||
          E.Role == EventRole::MemoryAccess)
        continue;
      const Group G = groupOf(Pmu, {&E});
      const ErrorOr<Totals> Counted = count(G);
      if (!Counted || Counted->RunningSeconds == 0)
        F.Absent.push_back(E.Name.str());
      else if (E.IsSure && Counted->Values[G.size() - 2] == 0)
        F.Silent.push_back(E.Name.str());
    }
    for (F.Room = Pmu.Usable.Counters; F.Room > 1; --F.Room)
      if (const auto Counted = count(fullGroup(F.Room));
          Counted && Counted->RunningSeconds > 0 &&
          !is_contained(Counted->Values, 0))
        break;
    F.SwitchesSlowly = switchesSlowly(fullGroup(F.Room));
    return F;
  }

  /// The watchdog keeps one group off the PMU. More are kept off by another
  /// profiler, which will not be there for good.
  bool wasDisturbed() const { return NeverRan > 1; }

private:
  ErrorOr<Totals> count(const Group &G) {
    auto Open = OpenGroup::open(System, G, 0);
    if (!Open)
      return Open.getError();
    Open->leader().setEnabled(true);
    System.exercise();
    Open->leader().setEnabled(false);
    const Totals &Counted = Open->read();
    NeverRan += Counted.RunningSeconds == 0;
    return Counted;
  }

  std::optional<Refusal> checkBasics() {
    const auto Counted = count(groupOf(Pmu, {Pmu.Usable.find(Instructions)}));
    if (Counted.getError() == std::errc::no_such_file_or_directory)
      return Refusal{"the kernel has no events for this CPU"};
    if (!Counted)
      return explainPerfFailure(Counted.getError());
    if (Counted->RunningSeconds == 0)
      return Refusal{"something else holds the counters"};
    const double Expected = Kernel::ExerciseInstructions;
    const double Retired = Counted->Values.front() * Counted->EnabledSeconds /
                           Counted->RunningSeconds;
    if (Counted->Values.back() == 0 || Retired < Expected / 2 ||
        Retired > Expected * 3)
      return Refusal{formatv("the counters are wrong: they gave {0:f0} "
                             "instructions and {1:f0} cycles for a test of "
                             "about {2:f0} instructions",
                             Retired, Counted->Values.back(), Expected)};
    return std::nullopt;
  }

  /// Any counter can count instructions, and one may be kept for them.
  Group fullGroup(unsigned Size) const {
    const EventKind *Filler = Pmu.Usable.find(Instructions);
    return groupOf(Pmu, std::vector(Size + (Filler->Counters == 0), Filler));
  }

  /// A hypervisor traps each write to a counter.
  bool switchesSlowly(const Group &G) {
    auto Open = OpenGroup::open(System, G, 0);
    nanoseconds Least = nanoseconds::max();
    for (unsigned Try = 0; Open && Try < 8; ++Try) {
      const nanoseconds Start = System.now();
      Open->leader().setEnabled(true);
      Open->leader().setEnabled(false);
      Least = std::min(Least, System.now() - Start);
    }
    const milliseconds Turn(numberOr(
        readPmuFile(System, Pmu.Name, "perf_event_mux_interval_ms"), 1));
    return Least > Turn * TolerableSwitching;
  }

  Kernel &System;
  const CorePmu &Pmu;
  unsigned NeverRan = 0;
};

uint64_t circumstances(Kernel &System) {
  std::string All = formatv("{0} {1} {2}{3}{4}", System.cpuId(), geteuid(),
                            IntelCpus, OtherCpus, GenericCpu);
  for (const StringRef Setting :
       {"random/boot_id", "perf_event_paranoid", "nmi_watchdog"})
    All += " " + System.readFile("/proc/sys/kernel/" + Setting);
  return xxh3_64bits(All +
                     System.readFile("/sys/devices/system/cpu/smt/active"));
}

Notes recall(StringRef Path, uint64_t Circumstances) {
  Notes Kept;
  const auto File = MemoryBuffer::getFile(Path);
  return File && wire::Reader::message((*File)->getBuffer(), Kept) &&
                 Kept.Circumstances == Circumstances
             ? Kept
             : Notes{Circumstances};
}

/// If this fails, the test is merely run again.
void keep(StringRef Path, const Notes &Kept) {
  if (Path.empty() || sys::fs::create_directories(sys::path::parent_path(Path)))
    return;
  wire::Writer Bytes;
  Bytes.message(Kept);
  consumeError(writeToOutput(Path, [&](raw_ostream &Out) {
    Out << Bytes.Out;
    return Error::success();
  }));
}

void heed(CorePmu &Pmu, const Findings &F) {
  erase_if(Pmu.Usable.Events, [&](const EventKind &E) {
    return is_contained(F.Absent, E.Name) || is_contained(F.Silent, E.Name);
  });
  if (!Pmu.Usable.find("slots"))
    erase_if(Pmu.Usable.Events,
             [](const EventKind &E) { return E.isPerfMetric(); });
  Pmu.Silent = F.Silent;
  Pmu.Room = F.Room;
  Pmu.SwitchesSlowly = F.SwitchesSlowly;
}

} // namespace

TestedPmus testPmus(Kernel &System, bool Afresh) {
  TestedPmus Result{
      .Refused = Refusal{"this machine has no PMU, as is usual in a virtual "
                         "machine"}};
  std::vector<CorePmu> Found = findCorePmus(System);
  if (Found.empty())
    return Result;
  Notes Kept = recall(Afresh ? "" : System.cacheFile(), circumstances(System));
  const size_t Recalled = Kept.ByPmu.size();
  bool WasDisturbed = false;
  for (CorePmu &Pmu : Found) {
    if (!Kept.ByPmu.contains(Pmu.Name)) {
      std::variant<Findings, Refusal> Outcome =
          Refusal{"none of the CPUs that have counters may be used"};
      Trial Test(System, Pmu);
      System.runOn(Pmu.Cpus, [&] { Outcome = Test.run(); });
      WasDisturbed |= Test.wasDisturbed();
      if (const auto *Fault = std::get_if<Refusal>(&Outcome)) {
        Result.Refused = *Fault;
        continue;
      }
      Kept.ByPmu[Pmu.Name] = std::get<Findings>(Outcome);
    }
    heed(Pmu, Kept.ByPmu[Pmu.Name]);
    Result.Cores.push_back(std::move(Pmu));
  }
  if (Kept.ByPmu.size() != Recalled && !WasDisturbed)
    keep(System.cacheFile(), Kept);
  if (!Result.Cores.empty())
    Result.Refused.reset();
  return Result;
}

} // namespace tma::pmu
