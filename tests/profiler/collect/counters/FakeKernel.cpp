#include "tests/profiler/collect/counters/FakeKernel.h"

#include "llvm/ADT/STLExtras.h"

#include <unistd.h>

using namespace llvm;
using namespace std::chrono;
using std::errc;

namespace tma::pmu {
namespace {

const std::string Devices = "/sys/bus/event_source/devices/";
constexpr uint64_t SlotsConfig = 0x400, RefCycles = 0x300, Aux = 0x8203;

bool isMetric(uint64_t Config) {
  return (Config & 0xff) == 0 && (Config & 0xffff) >= 0x8000;
}

std::vector<uint8_t> record(uint32_t Type, uint16_t Misc,
                            std::vector<uint64_t> Words) {
  const auto Size = static_cast<uint16_t>(8 * (Words.size() + 1));
  Words.insert(Words.begin(),
               std::bit_cast<uint64_t>(perf_event_header{Type, Misc, Size}));
  const auto *Bytes = reinterpret_cast<const uint8_t *>(Words.data());
  return {Bytes, Bytes + Size};
}

} // namespace

class FakeKernel::Event final : public Counter {
public:
  Event(FakeKernel &K, const perf_event_attr &A, pid_t Thread, Event *Leader)
      : K(K), A(A), Thread(Thread), Id(K.NextId++), IsLeader(!Leader),
        IsOn(!A.disabled), LastRead(K.Clock) {
    (Leader ? Leader : this)->Group.push_back(this);
    K.Events.push_back(this);
  }
  ~Event() override { K.Events.remove(this); }

  ErrorOr<std::vector<uint64_t>> read() override {
    IsForking = !IsForking;
    if (A.inherit && IsForking)
      return errc::no_child_process;
    if (A.config == SlotsConfig && Thread != 0)
      K.LongestUnread = std::max(K.LongestUnread, K.Clock - LastRead);
    LastRead = K.Clock;
    std::vector<uint64_t> Words{Group.size(), uint64_t(Enabled.count()),
                                uint64_t(Running.count())};
    for (const Event *Member : Group)
      Words.push_back(uint64_t(Member->Count));
    return Words;
  }
  void setEnabled(bool On) override {
    IsOn = On;
    K.Clock += K.SwitchTime;
  }
  uint64_t id() override { return Id; }
  bool threadHasEnded() override { return K.Ended.contains(Thread); }

  std::error_code map(size_t Bytes) override {
    if (A.inherit)
      return make_error_code(errc::invalid_argument);
    if (Bytes > K.LockableBytes)
      return make_error_code(errc::not_enough_memory);
    Output = this;
    return {};
  }
  ArrayRef<uint8_t> front() override {
    return Ring.empty() ? ArrayRef<uint8_t>() : ArrayRef(Ring.front());
  }
  void pop() override { Ring.pop_front(); }
  std::error_code writeToRingOf(Counter &Owner) override {
    Event *Target = static_cast<Event &>(Owner).Output;
    if (!Target || Target->Thread != Thread || Target->A.clockid != A.clockid ||
        !K.SharesRings)
      return make_error_code(errc::invalid_argument);
    Output = Target;
    return {};
  }

  Members members() const {
    Members All;
    for (const Event *Member : Group)
      All.push_back(&Member->A);
    return All;
  }

  void count(double Amount, nanoseconds Time, uint64_t Ip) {
    Count += Amount;
    if (A.sample_period == 0 || Amount == 0 || !Output)
      return;
    const double Period =
        A.freq ? Amount / duration<double>(Time).count() / double(A.sample_freq)
               : double(A.sample_period);
    Pending += Amount;
    while (Pending >= Period) {
      Pending -= Period;
      sample(Ip, uint64_t(Period));
    }
  }

  uint64_t ids() const { return uint64_t(Thread) << 32 | getpid(); }

  FakeKernel &K;
  perf_event_attr A;
  pid_t Thread;
  uint64_t Id;
  bool IsLeader, IsOn;
  std::vector<Event *> Group;
  nanoseconds Enabled{}, Running{};
  Event *Output = nullptr;
  std::deque<std::vector<uint8_t>> Ring;

private:
  /// Each is of a load that went to memory, or of a mispredicted branch.
  void sample(uint64_t Ip, uint64_t Period) {
    constexpr uint64_t Latency = 300;
    std::vector<uint64_t> Words;
    const auto Add = [&](uint64_t Field, std::initializer_list<uint64_t> New) {
      if (A.sample_type & Field)
        append_range(Words, New);
    };
    Add(PERF_SAMPLE_IDENTIFIER, {Id});
    Add(PERF_SAMPLE_IP, {Ip});
    Add(PERF_SAMPLE_TID, {ids()});
    Add(PERF_SAMPLE_TIME, {uint64_t(K.Clock.count())});
    Add(PERF_SAMPLE_ADDR, {0x1000});
    Add(PERF_SAMPLE_PERIOD, {Period});
    // The size and capabilities, then IbsOpCtl, IbsOpRip, IbsOpData and so on.
    Add(PERF_SAMPLE_RAW, {60 | uint64_t{1} << (32 + 11), A.config, Ip,
                          uint64_t{3} << 36, 0, 0, 0, 0});
    Add(PERF_SAMPLE_BRANCH_STACK, {2, Ip, Ip, /*Mispredicted=*/1, 0, 0, 0});
    Add(PERF_SAMPLE_WEIGHT, {Latency});
    Add(PERF_SAMPLE_DATA_SRC, {PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) |
                               PERF_MEM_S(LVL, LOC_RAM)});
    const bool IsExact = A.precise_ip >= 2 || A.type == IbsType;
    Output->Ring.push_back(record(PERF_RECORD_SAMPLE,
                                  PERF_RECORD_MISC_USER |
                                      (IsExact ? PERF_RECORD_MISC_EXACT_IP : 0),
                                  Words));
    ++K.Interrupts;
  }

  double Count = 0, Pending = 0;
  nanoseconds LastRead;
  bool IsForking = false;
};

FakeKernel::FakeKernel(std::string Id) : CpuId(std::move(Id)) {
  Files["/proc/sys/kernel/perf_event_max_sample_rate"] = "100000";
  const auto IsModel = [&](std::initializer_list<StringRef> Models) {
    return is_contained(Models,
                        StringRef(CpuId).split('-').second.substr(2, 2));
  };
  const bool IsHybrid = !isAmd() && IsModel({"97", "AA"});
  const std::string Core = IsHybrid ? "cpu_core/" : "cpu/";
  list(Core + "type", "4");
  if (isAmd()) {
    GeneralCounters = 6;
    MostPrecise = 0;
    list("ibs_op/type", "11");
    list("ibs_op/format/swfilt", "config2:0");
    if (!CpuId.starts_with("AuthenticAMD-25-01"))
      list("ibs_op/format/l3missonly", "config:16");
    return;
  }
  if (IsModel({"5E", "55", "3F"})) {
    GeneralCounters = 4;
    return;
  }
  const char *Metrics[] = {"retiring",  "bad-spec",  "fe-bound",
                           "be-bound",  "heavy-ops", "br-mispredict",
                           "fetch-lat", "mem-bound"};
  const bool IsIceLake = IsModel({"7E", "8C", "6A"});
  list(Core + "events/slots", "event=0x00,umask=0x4");
  for (unsigned I = 0; I < (IsIceLake ? 4 : 8); ++I)
    list(Core + "events/topdown-" + Metrics[I],
         "event=0x00,umask=0x8" + std::to_string(I));
  if (IsModel({"8F", "97"}))
    list(Core + "events/mem-loads-aux", "event=0x03,umask=0x82");
  if (!IsHybrid)
    return;
  list("cpu_core/cpus", "0-15");
  list("cpu_atom/cpus", "16-23");
  list("cpu_atom/type", "10");
  for (const auto &[Name, Code] :
       zip(Metrics, std::array{"0x72", "0x73", "0x71", "0x74"}))
    list(std::string("cpu_atom/events/topdown-") + Name,
         std::string("event=") + Code);
}

void FakeKernel::list(const std::string &Path, const std::string &Text) {
  Files[Devices + Path] = Text;
}

void FakeKernel::unlist(StringRef Prefix) {
  std::erase_if(Files, [&](const auto &File) {
    return File.first.starts_with(Devices + Prefix.str());
  });
}

bool FakeKernel::isListed(const std::string &Path) const {
  return Files.contains(Devices + Path);
}

std::string FakeKernel::readFile(const Twine &Path) {
  const auto Found = Files.find(Path.str());
  return Found == Files.end() ? "" : Found->second;
}

uint32_t FakeKernel::pmuOf(const perf_event_attr &A) const {
  if (A.type != PERF_TYPE_HARDWARE && A.type != PERF_TYPE_HW_CACHE)
    return A.type;
  return A.config >> 32 ? A.config >> 32 : uint32_t{PERF_TYPE_RAW};
}

uint64_t FakeKernel::rawConfig(const perf_event_attr &A) const {
  if (A.type == PERF_TYPE_HW_CACHE)
    return 0x20d1;
  if (A.type != PERF_TYPE_HARDWARE)
    return A.config;
  const std::map<uint32_t, uint64_t> Generic = {
      {PERF_COUNT_HW_CPU_CYCLES, isAmd() ? 0x76 : 0x3c},
      {PERF_COUNT_HW_INSTRUCTIONS, 0xc0},
      {PERF_COUNT_HW_BRANCH_INSTRUCTIONS, isAmd() ? 0xc2 : 0xc4},
      {PERF_COUNT_HW_BRANCH_MISSES, isAmd() ? 0xc3 : 0xc5},
      {PERF_COUNT_HW_REF_CPU_CYCLES, RefCycles}};
  return Generic.at(static_cast<uint32_t>(A.config));
}

bool FakeKernel::canSchedule(const Members &Together, unsigned Held) const {
  std::set<uint64_t> Fixed, Offcore;
  unsigned General = Held, Low = 0, First = 0, Ibs = 0;
  bool IsAtom = false;
  for (const perf_event_attr *A : Together) {
    const uint64_t Config = rawConfig(*A), Code = Config & 0xff;
    IsAtom |= pmuOf(*A) == AtomType;
    if (A->type == IbsType) {
      ++Ibs;
    } else if (isAmd()) {
      ++General;
    } else if (Config == SlotsConfig || isMetric(Config)) {
      if (!Fixed.insert(Config).second)
        return false;
    } else if (!is_contained({uint64_t{0x3c}, uint64_t{0xc0}, RefCycles},
                             Config) ||
               !Fixed.insert(Config).second) {
      ++General;
      Low += !IsAtom && Code != 0x3c && Code != 0x0d && Code != 0x0e &&
             Code != 0x14 && (Code < 0x90 || Code >= 0xd0 || Code == 0xb7);
      First += Config == 0x8a4 || Config == 0x4a4;
      if (Code == 0xb7 || Code == 0x2a)
        Offcore.insert(A->config1);
    }
  }
  return General <= (IsAtom ? 6 : GeneralCounters) && Low <= 4 && First <= 1 &&
         Offcore.size() <= 2 && Ibs <= 1;
}

errc FakeKernel::checkIbs(const perf_event_attr &A) const {
  const bool Filters = A.config2 & 1 && isListed("ibs_op/format/swfilt");
  if (A.sample_type & PERF_SAMPLE_BRANCH_STACK)
    return errc::operation_not_supported;
  if (((A.exclude_kernel || A.exclude_hv) && !Filters) || A.exclude_guest ||
      (A.config & 0x10000 && !isListed("ibs_op/format/l3missonly")) ||
      A.sample_period == 0 || (!A.freq && A.sample_period % 16))
    return errc::invalid_argument;
  return {};
}

errc FakeKernel::checkSampling(const perf_event_attr &A,
                               const Members &Group) const {
  if (A.precise_ip > MostPrecise)
    return isAmd() ? errc::no_such_file_or_directory
                   : errc::operation_not_supported;
  if (A.sample_type & PERF_SAMPLE_BRANCH_STACK) {
    if (!HasBranchRecords)
      return errc::operation_not_supported;
    if (isAmd() && (A.freq || A.config != 0xc4 || A.sample_period <= 16))
      return errc::invalid_argument;
  }
  const bool NeedsAux = isListed("cpu/events/mem-loads-aux") ||
                        isListed("cpu_core/events/mem-loads-aux");
  if (NeedsAux && A.config == 0x1cd && A.sample_type & PERF_SAMPLE_DATA_SRC &&
      none_of(Group, [](const auto *M) { return M->config == Aux; }))
    return errc::no_message_available;
  return {};
}

errc FakeKernel::check(const perf_event_attr &A, Members Group) const {
  constexpr uint64_t AnyThread = 1 << 21;
  if (RefusesAll != errc())
    return RefusesAll;
  if (!IsPrivileged && (!A.exclude_kernel || A.config & AnyThread))
    return errc::permission_denied;
  if (A.freq &&
      A.sample_freq >
          std::stoul(Files.at("/proc/sys/kernel/perf_event_max_sample_rate")))
    return errc::invalid_argument;
  if (A.type == IbsType)
    return checkIbs(A);
  const perf_event_attr &Leader = Group.empty() ? A : *Group.front();
  if (pmuOf(Leader) != pmuOf(A) || Leader.clockid != A.clockid ||
      (A.pinned && !Group.empty()))
    return errc::invalid_argument;
  if (isMetric(rawConfig(A)) &&
      (Leader.config != SlotsConfig || Leader.sample_period ||
       A.sample_period || A.config >> 16))
    return errc::invalid_argument;
  if (const errc Fault = checkSampling(A, Group); Fault != errc())
    return Fault;
  Group.push_back(&A);
  return canSchedule(Group, 0) ? errc() : errc::invalid_argument;
}

ErrorOr<std::unique_ptr<Counter>>
FakeKernel::open(const perf_event_attr &A, pid_t Thread, Counter *Leader) {
  auto *Lead = static_cast<Event *>(Leader);
  if (Ended.contains(Thread))
    return errc::no_such_process;
  if (const errc Fault = check(A, Lead ? Lead->members() : Members());
      Fault != errc())
    return Fault;
  return std::make_unique<Event>(*this, A, Thread, Lead);
}

void FakeKernel::exec() {
  for (Event *E : Events)
    E->IsOn |= E->A.enable_on_exec;
}

void FakeKernel::advance(pid_t Thread, const Phase &P, nanoseconds Time,
                         function_ref<double(const perf_event_attr &)> RateOf) {
  Clock += Time;
  std::vector<Event *> Waiting;
  for (Event *E : Events)
    if (E->IsLeader && E->IsOn &&
        (E->Thread == Thread ||
         (E->A.inherit && E->Thread == Program && Thread > Program))) {
      E->Enabled += Time;
      if (pmuOf(E->A) == P.Core || E->A.type == IbsType)
        Waiting.push_back(E);
    }
  const auto Flexible = std::ranges::stable_partition(
      Waiting, [](const Event *E) { return E->A.pinned; });

  // Groups go on in order until one does not fit. Then the first goes last.
  Members On;
  for (Event *Leader : Waiting) {
    append_range(On, Leader->members());
    if (!canSchedule(On, HeldCounters)) {
      Events.splice(Events.end(), Events, find(Events, Flexible.front()));
      return;
    }
    Leader->Running += Time;
    for (Event *E : Leader->Group)
      if (const uint64_t Config = rawConfig(E->A); !Silent.contains(Config))
        E->count((Config == 0x3c || Config == 0x76 ? 1 : RateOf(E->A)) *
                     P.Gigahertz * double(Time.count()),
                 Time, P.Ip);
  }
}

void FakeKernel::tick(pid_t Thread, const Phase &P) {
  advance(Thread, P, 1ms, [&](const perf_event_attr &A) {
    const auto Found = P.Rates.find({rawConfig(A), A.config1});
    return Found == P.Rates.end() ? 0 : Found->second;
  });
}

void FakeKernel::exercise() {
  ++Exercises;
  advance(0, {.Core = OwnCore, .Gigahertz = 1},
          nanoseconds(ExerciseInstructions), [&](const perf_event_attr &A) {
            return rawConfig(A) == 0xc0 ? InstructionsCounted : 0.01;
          });
}

bool FakeKernel::runOn(StringRef Cpus, function_ref<void()> Work) {
  OwnCore = Cpus == "16-23" ? AtomType : uint32_t{PERF_TYPE_RAW};
  Work();
  return true;
}

void FakeKernel::announce(uint32_t Type, uint64_t Word) {
  const uint64_t Time = Clock.count();
  for (Event *E : Events)
    if (E->Output == E)
      E->Ring.push_back(record(Type, 0, {E->Id, Word, E->ids(), Time, E->Id}));
}

} // namespace tma::pmu
