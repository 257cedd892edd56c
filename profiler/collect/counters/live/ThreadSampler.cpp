#include "profiler/collect/counters/live/ThreadSampler.h"

#include "profiler/collect/Permissions.h"
#include "profiler/collect/timer/PerfEvent.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma::pmu {
namespace {

/// To open and close the events costs a thread some tens of microseconds.
constexpr uint64_t BusyMilliseconds = 5;
/// Of the usual limit of 1024, the rest is left to the recording.
constexpr size_t MostDescriptors = 400;
constexpr size_t RingBytes = size_t{128} << 10;

/// Rings count as locked memory, of which a user may have little.
std::error_code mapRing(Counter &Owner) {
  for (size_t Bytes = RingBytes;; Bytes /= 2)
    if (const std::error_code Failure = Owner.map(Bytes);
        Failure != std::errc::not_enough_memory || Bytes == PerfRing::MinBytes)
      return Failure;
}

} // namespace

void ThreadSampler::add(Group Events) {
  for (perf::Event &E : Events) {
    perf_event_attr &A = E.Attributes;
    A.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                     PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    A.sample_id_all = A.use_clockid = true;
    A.clockid = CLOCK_MONOTONIC;
    A.watermark = true;
    A.wakeup_watermark = RingBytes;
  }
  EventsPerThread += Events.size();
  Groups.push_back(std::move(Events));
  Counted.emplace_back();
}

void ThreadSampler::noteRunning(pid_t Thread, uint32_t Milliseconds) {
  if (Groups.empty() || Threads.contains(Thread) || Refused.contains(Thread))
    return;
  MillisecondsRun[Thread] += Milliseconds;
  if (MillisecondsRun[Thread] < BusyMilliseconds)
    return;
  MillisecondsRun.erase(Thread);
  if ((Threads.size() + 1) * EventsPerThread > MostDescriptors)
    Missed.insert(Thread);
  else
    watch(Thread);
}

void ThreadSampler::watch(pid_t Thread) {
  Watched W;
  for (const auto &[Number, Events] : enumerate(Groups)) {
    auto Open = OpenGroup::open(System, Events, Thread);
    const auto Fault = Open ? connect(W, Events, *Open) : Open.getError();
    if (Fault && Fault != std::errc::no_such_process)
      Failure = Fault;
    if (Open)
      W.Open.try_emplace(Number, std::move(*Open));
  }
  if (W.Rings.empty()) {
    Refused.insert(Thread);
    return;
  }
  for (const OpenGroup &G : make_second_range(W.Open))
    G.leader().setEnabled(true);
  Threads.try_emplace(Thread, std::move(W));
}

std::error_code ThreadSampler::connect(Watched &W, const Group &Events,
                                       OpenGroup &Open) {
  for (const auto &[Index, E] : enumerate(Events)) {
    if (E.Attributes.sample_period == 0)
      continue;
    // Before Linux 6.3, software and hardware events cannot share a ring.
    Counter &Member = Open.member(Index);
    if (W.Rings.empty() || Member.writeToRingOf(*W.Rings.back())) {
      if (const std::error_code Fault = mapRing(Member))
        return Fault;
      W.Rings.push_back(&Member);
    }
    const auto [Entry, IsNew] = InFeed.try_emplace(&E);
    if (IsNew)
      Entry->second = Feed.addEvent(E);
    W.ById[Member.id()] = &E;
  }
  return {};
}

void ThreadSampler::collect(uint64_t Until) {
  for (const Watched &W : make_second_range(Threads))
    for (Counter *Ring : W.Rings)
      for (perf::Bytes Record = Ring->front();
           !Record.empty() && perf::timeOf(commonLayout(), Record) <= Until;
           Ring->pop(), Record = Ring->front())
        deliver(W, Record);
}

void ThreadSampler::deliver(const Watched &W, perf::Bytes Bytes) {
  const auto From = W.ById.find(perf::idOf(commonLayout(), Bytes));
  const bool IsKnown = From != W.ById.end();
  const perf::Record Record =
      perf::decode(IsKnown ? From->second->Attributes : commonLayout(), Bytes);
  if (const auto *S = std::get_if<perf::SampleRecord>(&Record); S && IsKnown) {
    const AddressSpace &Space = Spaces.of(S->Process, S->Thread);
    // What happens in a burst is the tracer's doing.
    if (const auto *Region = Space.regionAt(S->Ip); !Region || !Region->IsOurs)
      Feed.add(InFeed[From->second], *S, Space);
    ++Samples;
  } else if (const auto *L = std::get_if<perf::LostRecord>(&Record)) {
    Lost += L->Count;
  }
  Throttled |= std::holds_alternative<perf::ThrottleRecord>(Record);
}

void ThreadSampler::release(Watched &W) {
  for (auto &[Number, Open] : W.Open)
    Counted[Number] += Open.read();
}

void ThreadSampler::releaseEndedThreads() {
  for (auto Next = Threads.begin(); Next != Threads.end();) {
    Watched &W = Next->second;
    if (all_of(W.Rings, [](Counter *Ring) {
          return Ring->threadHasEnded() && Ring->front().empty();
        })) {
      release(W);
      Next = Threads.erase(Next);
    } else {
      ++Next;
    }
  }
}

std::vector<Totals> ThreadSampler::finish() {
  for (Watched &W : make_second_range(Threads))
    release(W);
  Threads.clear();
  return Counted;
}

std::vector<std::string> ThreadSampler::limitations() const {
  std::vector<std::string> Notes;
  if (!Missed.empty())
    Notes.push_back(formatv(
        "Events were sampled in {0} threads at a time, which left out some or "
        "all of the work of {1} others; for their share, record fewer threads.",
        MostDescriptors / EventsPerThread, Missed.size()));
  if (Failure)
    Notes.push_back("Some events could not be sampled, as " +
                    sentence(explainPerfFailure(Failure)) + ".");
  if (Lost * 100 > Samples)
    Notes.push_back(formatv("{0} samples of events were lost; leave a CPU "
                            "free, or raise `ulimit -l`.",
                            Lost));
  if (Throttled)
    Notes.emplace_back(
        "The kernel held back samples of events, so the code in which they are "
        "densest is understated; raise kernel.perf_event_max_sample_rate.");
  return Notes;
}

} // namespace tma::pmu
