// An inherited event can be mapped only if it is bound to one CPU, so each CPU
// has its own events and ring, and records are merged by time. A ring belongs
// to an event of our own that never fires, so it is ready before any thread is
// known, and outlives them all.
//
// A thread passes its events on to those that it makes. One that was made while
// we were attaching to its parent may have all, some or none of them, and the
// kernel does not say which. So it is given its own, and where that makes two
// of a kind, the samples of the second are dropped.
#include "profiler/collect/timer/EventRings.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FileSystem.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

constexpr size_t LargestRing = size_t{2} << 20;
/// Pages take time to allocate, so on many CPUs the rings are smaller.
constexpr size_t AllRings = size_t{32} << 20;
/// A service with many threads must leave us some for all else.
constexpr int SpareDescriptors = 16;

int configuredCpus() { return static_cast<int>(sysconf(_SC_NPROCESSORS_CONF)); }

/// What all events that share a ring must agree on.
perf_event_attr forRing(perf_event_attr A, size_t RingBytes) {
  A.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  A.exclude_kernel = A.exclude_hv = A.sample_id_all = A.use_clockid = true;
  A.clockid = CLOCK_MONOTONIC;
  // We poll. To wake us would cost the program another interrupt.
  A.watermark = true;
  A.wakeup_watermark = RingBytes;
  return A;
}

} // namespace

ErrorOr<EventRings> EventRings::open() {
  const int Cpus = configuredCpus();
  // The rings count as locked memory, of which a user may have little.
  for (size_t Bytes =
           std::clamp(bit_floor(AllRings / Cpus), LargestRing / 4, LargestRing);
       ; Bytes /= 2) {
    EventRings Result;
    Result.Bytes = Bytes;
    const std::error_code Failure = Result.mapRings(Cpus);
    if (!Failure)
      return Result;
    if (Failure != std::errc::not_enough_memory || Bytes == PerfRing::MinBytes)
      return Failure;
  }
}

std::error_code EventRings::mapRings(int Cpus) {
  perf_event_attr Silent = forRing(
      {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}, Bytes);
  Silent.disabled = true;
  for (const int Cpu : seq(Cpus)) {
    auto Owner = PerfEvent::open(Silent, getpid(), Cpu);
    if (Owner.getError() == std::errc::no_such_device)
      continue; // It is offline.
    if (!Owner)
      return Owner.getError();
    auto Buffer = PerfRing::map(*Owner, Bytes);
    if (!Buffer)
      return Buffer.getError();
    Rings.push_back({Cpu, std::move(*Owner), std::move(*Buffer)});
  }
  return {};
}

unsigned EventRings::addSource(perf_event_attr Attributes) {
  Attributes.inherit = true;
  Sources.push_back({forRing(Attributes, Bytes)});
  return Sources.size() - 1;
}

std::error_code EventRings::follow(pid_t Thread, bool FromExec) {
  for (auto [Number, S] : enumerate(Sources)) {
    perf_event_attr A = S.Attributes;
    A.disabled = A.enable_on_exec = FromExec;
    for (const Ring &R : Rings) {
      auto Event = PerfEvent::open(A, Thread, R.Cpu);
      if (!Event)
        return Event.getError();
      if (Event->descriptor() + SpareDescriptors >= sysconf(_SC_OPEN_MAX))
        return make_error_code(std::errc::too_many_files_open);
      uint64_t Id = 0;
      if (ioctl(Event->descriptor(), PERF_EVENT_IOC_SET_OUTPUT,
                R.Owner.descriptor()) ||
          ioctl(Event->descriptor(), PERF_EVENT_IOC_ID, &Id))
        return errnoAsErrorCode();
      SourceOfId[Id] = Number;
      S.Events.push_back(std::move(*Event));
    }
  }
  return {};
}

bool EventRings::canAttachLate() {
  // Room for four events a CPU on each of twice as many threads as CPUs.
  const rlim_t Cpus = configuredCpus();
  rlimit Files = {};
  getrlimit(RLIMIT_NOFILE, &Files);
  return Files.rlim_cur >= 4 * Cpus * (2 * Cpus + 256) &&
         sys::fs::exists("/proc/thread-self/children");
}

std::error_code EventRings::attachFromExec(pid_t Process) {
  return follow(Process, /*FromExec=*/true);
}

std::vector<ThreadId>
EventRings::attach(pid_t Process,
                   function_ref<void(ThreadId, std::error_code)> Refused) {
  std::vector<ThreadId> New;
  for (const ThreadId Id : familyOf(Process)) {
    if (!Attached.insert(Id).second)
      continue;
    const std::error_code Failure = follow(Id.Thread, /*FromExec=*/false);
    if (!Failure)
      New.push_back(Id);
    else if (ProcFields::status(Id.Thread).isAlive())
      Refused(Id, Failure);
  }
  return New;
}

void EventRings::deliver(const Ring &From, perf::Bytes Record,
                         function_ref<void(const Arrival &)> Deliver) {
  const uint64_t Id = perf::idOf(Sources.front().Attributes, Record);
  const unsigned Source = SourceOfId.lookup(Id);
  const perf_event_attr &A = Sources[Source].Attributes;
  const Arrival Next{Source, A, From.Cpu, perf::timeOf(A, Record),
                     perf::decode(A, Record)};
  if (const auto *S = std::get_if<perf::SampleRecord>(&Next.Decoded);
      S &&
      Heeded[S->Thread].try_emplace({Source, From.Cpu}, Id).first->second != Id)
    return;
  if (const auto *Exit = std::get_if<perf::ExitRecord>(&Next.Decoded))
    Heeded.erase(Exit->Thread);
  // A thread that calls exec takes its leader's id.
  if (const auto *Name = std::get_if<perf::NameRecord>(&Next.Decoded);
      Name && Name->IsExec)
    Heeded.erase(Name->Thread);
  Deliver(Next);
}

void EventRings::drain(function_ref<void(const Arrival &)> Deliver) {
  // Whatever caused a record from before this moment is in its ring by now.
  const uint64_t Now = monotonicNow();
  std::map<std::pair<uint64_t, Ring *>, perf::Bytes> Fronts;
  const auto Offer = [&](Ring &R) {
    const perf::Bytes Record = R.Buffer.front();
    if (Record.empty())
      return;
    if (const uint64_t Time = perf::timeOf(Sources.front().Attributes, Record);
        Time <= Now)
      Fronts[{Time, &R}] = Record;
  };
  for_each(Rings, Offer);
  while (!Fronts.empty()) {
    const auto Oldest = Fronts.extract(Fronts.begin());
    Ring &R = *Oldest.key().second;
    deliver(R, Oldest.mapped(), Deliver);
    R.Buffer.pop();
    Offer(R);
  }
}

} // namespace tma
