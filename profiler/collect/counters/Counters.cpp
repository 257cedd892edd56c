#include "profiler/collect/counters/Counters.h"

#include "profiler/collect/counters/live/CorePlan.h"
#include "profiler/collect/counters/live/NamedEvents.h"
#include "profiler/collect/counters/live/Precise.h"
#include "profiler/collect/counters/live/ProgramCounter.h"
#include "profiler/collect/counters/live/ThreadSampler.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

using namespace pmu;

/// The perf metrics are 8-bit fractions of all slots since they were last read,
/// so the longer that is, the more they lose.
constexpr auto ReadInterval = 1s;
constexpr auto ReleaseInterval = 50ms;
/// A shorter run may end before each group has had its turn.
constexpr double LongEnoughSeconds = 0.5;

/// A plan, and the numbers that its groups were given.
struct ActivePlan {
  CorePlan Plan;
  size_t FirstCounting = 0;
  size_t FirstPlacing = 0;

  ArrayRef<Totals> counting(ArrayRef<Totals> All) const {
    return All.slice(FirstCounting, Plan.Counting.size());
  }
};

class LiveCounters final : public Counters {
public:
  LiveCounters(Kernel &System, perf::SampleFeed &Feed, AddressSpaces &Spaces)
      : System(System), Whole(System), Sampler(System, Feed, Spaces) {}

  Error choose(const CounterOptions &Options) {
    if (Options.Use == CounterUse::None && Options.Events.empty())
      return Error::success();
    Pmus = testPmus(System, /*Afresh=*/false);
    if (Options.Use == CounterUse::Full && Pmus.Refused)
      return createStringError("hardware counters cannot be used, as " +
                               sentence(*Pmus.Refused) +
                               "; `--evidence auto` works without them");
    for (const CorePmu &Pmu : Pmus.Cores) {
      if (Pmu.isHybrid())
        Presence[&Pmu] = Whole.add(presenceGroup(Pmu));
      if (Options.Use != CounterUse::None)
        addPlan({System, Pmu,
                 Options.Use == CounterUse::Affordable && Pmu.SwitchesSlowly});
    }
    for (const std::string &Name :
         std::set(Options.Events.begin(), Options.Events.end()))
      if (Error Failure = addNamed(Name))
        return Failure;
    return Error::success();
  }

  void attach(pid_t Thread, bool FromExec) override {
    Whole.attach(Thread, FromExec);
  }

  void noteRunning(pid_t Thread, uint32_t Milliseconds) override {
    Sampler.noteRunning(Thread, Milliseconds);
  }

  void collect(uint64_t Until) override {
    Sampler.collect(Until);
    if (isDue(NextRelease, ReleaseInterval))
      Sampler.releaseEndedThreads();
    if (isDue(NextRead, ReadInterval))
      Whole.read();
  }

  void finish(Profile &P) override {
    const std::vector<Totals> Counted = Whole.read();
    const std::vector<Totals> Sampled = Sampler.finish();
    for (const ActivePlan &Active : Plans)
      finishCore(P, Active, Counted, Sampled);
    for (const auto &[Event, Number] : Named)
      finishNamed(P, Event, Counted[Number], Counted);
    for (const std::string &Note : Whole.limitations())
      note(P, Note);
    for (const std::string &Note : Sampler.limitations())
      note(P, Note);
  }

private:
  static void note(Profile &P, const std::string &Note) {
    if (!is_contained(P.Recorded.Limitations, Note))
      P.Recorded.Limitations.push_back(Note);
  }

  bool isDue(std::chrono::nanoseconds &Next, std::chrono::nanoseconds Every) {
    const auto Now = System.now();
    if (Now < Next)
      return false;
    Next = Now + Every;
    return true;
  }

  void addPlan(CorePlan Plan) {
    const size_t FirstCounting = Whole.size(), FirstPlacing = Sampler.size();
    for (const Group &G : Plan.Counting)
      Whole.add(G);
    for (const Group &G : Plan.Placing)
      Sampler.add(Plan.forSampling(G));
    for (const Group &G : Plan.Precise)
      Sampler.add(G);
    Plans.push_back({std::move(Plan), FirstCounting, FirstPlacing});
  }

  Error addNamed(StringRef Name) {
    auto Events = resolveEvent(System, Pmus, Name);
    if (!Events)
      return Events.takeError();
    for (const NamedEvent &E : *Events) {
      Named.emplace_back(E, Whole.add({E.Counted}));
      Group Sampled{E.Counted};
      sampleByFrequency(System, Sampled.front().Attributes);
      if (OpenGroup::open(System, Sampled, 0))
        Sampler.add(Sampled);
    }
    return Error::success();
  }

  /// The program's time on a kind of core, given groups that are of that kind.
  /// Time on another kind is no gap to be filled by scaling.
  double secondsOn(const CorePmu *Pmu, ArrayRef<Totals> Own,
                   ArrayRef<Totals> All) const {
    const auto Found = Presence.find(Pmu);
    double Seconds = Found == Presence.end()
                         ? Own.front().EnabledSeconds
                         : All[Found->second].RunningSeconds;
    for (const Totals &G : Own)
      Seconds = std::max(Seconds, G.RunningSeconds);
    return Seconds;
  }

  void finishCore(Profile &P, const ActivePlan &Active,
                  ArrayRef<Totals> Counted, ArrayRef<Totals> Sampled) const {
    const CorePlan &Plan = Active.Plan;
    const ArrayRef<Totals> Own = Active.counting(Counted);
    const double Seconds = secondsOn(&Plan.Pmu, Own, Counted);
    const double Share =
        Seconds > 0 ? Seconds / std::max(Seconds, Own.front().EnabledSeconds)
                    : 0;
    std::optional<CoreCounts> Core =
        Plan.count(Own, Seconds, Share * P.Recorded.UserSeconds);
    if (Core) {
      Core->TimeShare = Share;
      Plan.place(Sampled.slice(Active.FirstPlacing, Plan.Placing.size()),
                 P.Events, *Core);
      P.Counted.Cores.push_back(std::move(*Core));
    }
    Plan.forgetPlacing(P.Events);
    for (const std::string &Note : Plan.limitations())
      note(P, Note);
    if (Seconds > LongEnoughSeconds &&
        any_of(Own, [](const Totals &G) { return G.RunningSeconds == 0; }))
      note(P, "Some hardware events were never counted, because something else "
              "held the counters; stop other profilers.");
  }

  void finishNamed(Profile &P, const NamedEvent &E, const Totals &Own,
                   ArrayRef<Totals> All) const {
    const std::string &Name = E.Counted.Name;
    const double Seconds = secondsOn(E.Pmu, Own, All);
    if (Seconds == 0)
      return;
    if (Own.RunningSeconds == 0)
      note(P, formatv("'{0}' never got a counter; name fewer events, or record "
                      "a longer run.",
                      Name));
    else if (Own.Values.front() == 0 && E.Pmu && !E.Pmu->Silent.empty())
      note(P, formatv("'{0}' stayed at zero, which on this machine does not "
                      "show that it never occurred.",
                      Name));
    else
      P.Counted.Requested[Name] +=
          Own.Values.front() * Seconds / Own.RunningSeconds;
  }

  Kernel &System;
  TestedPmus Pmus;
  ProgramCounter Whole;
  ThreadSampler Sampler;
  std::vector<ActivePlan> Plans;
  std::vector<std::pair<NamedEvent, size_t>> Named;
  std::map<const CorePmu *, size_t> Presence;
  std::chrono::nanoseconds NextRead{}, NextRelease{};
};

} // namespace

Expected<std::unique_ptr<Counters>>
Counters::prepare(const CounterOptions &Options, perf::SampleFeed &Feed,
                  AddressSpaces &Spaces, Kernel &System) {
  auto Result = std::make_unique<LiveCounters>(System, Feed, Spaces);
  if (Error Failure = Result->choose(Options))
    return Failure;
  return Result;
}

CounterSupport probeCounters(Kernel &System) {
  const TestedPmus Pmus = testPmus(System, /*Afresh=*/true);
  CounterSupport Support{Pmus.Refused};
  for (const CorePmu &Pmu : Pmus.Cores) {
    const CorePlan Plan(System, Pmu, Pmu.SwitchesSlowly);
    CoreSupport &Core = Support.Cores.emplace_back(CoreSupport{Pmu.title()});
    for (const auto &[B, Formula] : bucketsFrom(Pmu, Plan.Counting))
      Core.Levels = std::max(Core.Levels, levelOf(B));
    for (const Group &G : Plan.Precise)
      Core.Sampled.push_back(G.back().Name);
    append_range(Support.Limitations, Plan.limitations());
  }
  return Support;
}

} // namespace tma
