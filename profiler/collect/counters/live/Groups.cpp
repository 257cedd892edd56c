#include "profiler/collect/counters/live/Groups.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/bit.h"

using namespace llvm;

namespace tma::pmu {
namespace {

using EventSet = std::vector<const EventKind *>;

constexpr StringLiteral Slots = "slots";
constexpr unsigned OffcoreRegisters = 2;

bool fits(const CorePmu &Pmu, const EventSet &Events) {
  const auto Within = [&](uint32_t Mask) -> unsigned {
    return count_if(Events, [&](const EventKind *E) {
      return E->Counters != 0 && (E->Counters & ~Mask) == 0;
    });
  };
  // The sets of counters that events are confined to lie one within another, so
  // it is enough that none has more events than counters.
  return Within(UINT32_MAX) <= Pmu.Room &&
         all_of(Events,
                [&](const EventKind *E) {
                  return Within(E->Counters) <= unsigned(popcount(E->Counters));
                }) &&
         count_if(Events, [](const EventKind *E) {
           return E->Code.Config1 != 0;
         }) <= OffcoreRegisters;
}

class Packer {
public:
  explicit Packer(const CorePmu &Pmu) : Pmu(Pmu) {}

  /// Keeps the events together if they fit in one group.
  void add(ArrayRef<StringRef> Names) {
    EventSet New;
    for (const StringRef Name : Names)
      if (const EventKind *E = Pmu.Usable.find(Name);
          E && Name != Cycles && Packed.insert(E).second)
        (E->Counters == 0 ? Sets.front() : New).push_back(E);
    if (fits(Pmu, New))
      return place(New);
    for (const EventKind *E : New)
      place({E});
  }

  std::vector<Group> groups() const {
    std::vector<Group> Groups;
    Groups.reserve(Sets.size());
    for (const EventSet &Set : Sets)
      Groups.push_back(groupOf(Pmu, Set));
    return Groups;
  }

private:
  void place(const EventSet &New) {
    for (EventSet &Set : Sets) {
      EventSet Both = Set;
      append_range(Both, New);
      if (fits(Pmu, Both))
        return Set.swap(Both);
    }
    Sets.push_back(New);
  }

  const CorePmu &Pmu;
  std::vector<EventSet> Sets{1};
  std::set<const EventKind *> Packed;
};

/// Which buckets can be had does not depend on the counts, so any will do.
std::map<Bucket, Value> bucketsIf(const CorePmu &Pmu,
                                  function_ref<bool(const EventKind &)> Has) {
  Numbers Events, Constants = Pmu.Constants;
  Constants["ghz"] = 1;
  for (const EventKind &E : Pmu.Usable.Events)
    if (Has(E))
      Events[E.Name.str()] = 1;
  std::map<Bucket, Value> Buckets = figuresOf(Pmu.Usable, Events, Constants);
  const TopDown Reachable = nest(Buckets, Basis::Counted);
  std::erase_if(Buckets,
                [&](const auto &B) { return !Reachable.contains(B.first); });
  return Buckets;
}

/// Level by level, and the first as one. Steady events need no company.
void packFormulas(Packer &Into, const CorePmu &Pmu,
                  const std::map<Bucket, Value> &Buckets) {
  SmallVector<StringRef> Pending;
  constexpr unsigned DeepestLevel = 4;
  for (unsigned Level = 1; Level <= DeepestLevel; ++Level) {
    for (const auto &[B, Formula] : Buckets) {
      if (levelOf(B) != Level)
        continue;
      for (const StringRef Name : Formula.Events)
        if (!Pmu.Usable.find(Name)->IsSteady)
          Pending.push_back(Name);
      if (Level > 1)
        Into.add(std::exchange(Pending, {}));
    }
    Into.add(std::exchange(Pending, {}));
  }
}

} // namespace

Group groupOf(const CorePmu &Pmu, EventSet Events) {
  const auto Metrics = std::ranges::stable_partition(
      Events, [](const EventKind *E) { return E->isPerfMetric(); });
  const EventKind *Leader = Pmu.Usable.find(Slots);
  if (Leader &&
      (Metrics.begin() != Events.begin() || is_contained(Events, Leader))) {
    erase(Events, Leader);
    Events.insert(Events.begin(), Leader);
  }
  Events.push_back(Pmu.Usable.find(Cycles));
  Group Result;
  for (const EventKind *E : Events)
    Result.push_back(Pmu.eventFor(*E));
  return Result;
}

std::vector<Group> countingGroups(const CorePmu &Pmu) {
  Packer Packed(Pmu);
  const auto Buckets = bucketsIf(Pmu, [](const EventKind &) { return true; });
  packFormulas(Packed, Pmu, Buckets);
  SmallVector<StringRef> Steady;
  for (const Value &Formula : make_second_range(Buckets))
    copy_if(Formula.Events, std::back_inserter(Steady),
            [&](StringRef Name) { return Pmu.Usable.find(Name)->IsSteady; });
  Packed.add(Steady);
  Packed.add({Instructions});
  Packed.add({"branch_misses"});
  return Packed.groups();
}

std::vector<Group> placingGroups(const CorePmu &Pmu) {
  const auto Buckets = bucketsIf(
      Pmu, [](const EventKind &E) { return E.Period != 0 || E.IsSteady; });
  if (Buckets.empty())
    return {};
  Packer Packed(Pmu);
  packFormulas(Packed, Pmu, Buckets);
  std::vector<Group> Groups = Packed.groups();
  for (Group &G : Groups)
    for (perf::Event &E : G)
      E.Attributes.sample_period = Pmu.Usable.find(E.Name)->Period;
  return Groups;
}

std::map<Bucket, Value> bucketsFrom(const CorePmu &Pmu,
                                    ArrayRef<Group> Groups) {
  return bucketsIf(Pmu, [&](const EventKind &Kind) {
    return any_of(Groups, [&](const Group &G) {
      return any_of(G,
                    [&](const perf::Event &E) { return E.Name == Kind.Name; });
    });
  });
}

Totals &Totals::operator+=(const Totals &Other) {
  EnabledSeconds += Other.EnabledSeconds;
  RunningSeconds += Other.RunningSeconds;
  Values.resize(std::max(Values.size(), Other.Values.size()));
  for (auto [Sum, Part] : zip(Values, Other.Values))
    Sum += Part;
  return *this;
}

ErrorOr<OpenGroup> OpenGroup::open(Kernel &System, const Group &Events,
                                   pid_t Thread) {
  OpenGroup Result;
  for (const perf::Event &E : Events) {
    perf_event_attr A = E.Attributes;
    A.disabled = Result.Members.empty();
    auto Member =
        System.open(A, Thread, A.disabled ? nullptr : &Result.leader());
    if (!Member)
      return Member.getError();
    Result.Members.push_back(std::move(*Member));
  }
  return Result;
}

const Totals &OpenGroup::read() {
  // While a child is being made or ends, its copy of the group is incomplete.
  constexpr unsigned Attempts = 100;
  constexpr size_t HeaderWords = 3;
  auto Words = leader().read();
  for (unsigned I = 1;
       I < Attempts && Words.getError() == std::errc::no_child_process; ++I)
    Words = leader().read();
  if (Words && Words->size() == HeaderWords + Members.size())
    Last = {double((*Words)[1]) / 1e9, double((*Words)[2]) / 1e9,
            std::vector<double>(Words->begin() + HeaderWords, Words->end())};
  return Last;
}

Rates::Rates(ArrayRef<Group> Groups, ArrayRef<Totals> Counted) {
  double AllCycles = 0, AllSeconds = 0;
  for (const auto &[G, Sums] : zip(Groups, Counted)) {
    if (Sums.RunningSeconds == 0 || Sums.Values.back() == 0)
      continue;
    AllCycles += Sums.Values.back();
    AllSeconds += Sums.RunningSeconds;
    for (const auto &[E, Count] : zip(G, Sums.Values))
      ByEvent.try_emplace(
          E.Name, Rate{Count / Sums.Values.back(), Sums.RunningSeconds});
  }
  CyclesPerSecond = AllSeconds > 0 ? AllCycles / AllSeconds : 0;
}

} // namespace tma::pmu
