#include "profiler/collect/waiting/Watcher.h"

#include "profiler/collect/waiting/Quotas.h"

#include <random>

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

constexpr nanoseconds ShortestPause = 4ms;
constexpr nanoseconds LongestPause = 50ms;
/// The pause is the time run so far divided by this.
constexpr int Slowing = 100;
/// A program that was not seen to wait so many times in a row is left alone for
/// longer.
constexpr unsigned SteadyCensuses = 8;
constexpr nanoseconds SteadyPause = 16ms;
/// A census of many threads is slow. It may use one part in so many of a CPU.
constexpr int CostParts = 100;
/// If we oversleep by more, we were stopped, and likely the program too.
constexpr nanoseconds LongestOversleep = 250ms;
/// Swap and quotas are read at one census in so many.
constexpr unsigned RareReadings = 12;

double inSeconds(nanoseconds Time) { return duration<double>(Time).count(); }

class CensusPacer {
public:
  nanoseconds next(nanoseconds Elapsed, bool SawWait) {
    Uneventful = SawWait ? 0 : Uneventful + 1;
    const nanoseconds Cost = ownCpuTime() - Used;
    Used += Cost;
    // One slow census must not leave a gap, so the cheaper of two counts.
    const nanoseconds Affordable =
        std::min(Cost, std::exchange(LastCost, Cost)) *
        (SawWait ? CostParts / 5 : CostParts);
    const nanoseconds Pause = std::max(
        Affordable,
        std::clamp(Elapsed / Slowing,
                   Uneventful >= SteadyCensuses ? SteadyPause : ShortestPause,
                   LongestPause));
    // At random, lest it keep step with the program.
    return duration_cast<nanoseconds>(
        Pause * std::uniform_real_distribution(0.5, 1.5)(Dice));
  }

private:
  unsigned Uneventful = 0;
  nanoseconds Used{}, LastCost{};
  std::minstd_rand Dice{std::random_device()()};
};

uint64_t mostSwapped(ArrayRef<pid_t> Processes) {
  uint64_t Kilobytes = 0;
  for (const pid_t Process : Processes)
    Kilobytes =
        std::max(Kilobytes, ProcFields::status(Process).number("VmSwap"));
  return Kilobytes << 10;
}

} // namespace

Watcher::Watcher(pid_t Root, bool WasRunning)
    : Thread([=, this](const std::stop_token &Stop) {
        run(Stop, Root, WasRunning);
      }) {}

void Watcher::run(const std::stop_token &Stop, pid_t Root, bool WasRunning) {
  const auto Began = steady_clock::now();
  auto Last = Began;
  Census Threads(Root);
  if (WasRunning)
    Threads.ignorePast();
  QuotaWatch Quotas(readProcFile("/proc/self/mountinfo"));
  std::string Groups;
  const auto ReadRarely = [&] {
    // A process that has ended is in no group.
    if (std::string Now = readProcFile(procPath(Root, "cgroup"));
        ProcFields::status(Root).isAlive())
      Groups = std::move(Now);
    Quotas.update(Groups);
    Totals.SwappedBytes =
        std::max(Totals.SwappedBytes, mostSwapped(Threads.processes()));
  };
  ReadRarely();

  CensusPacer Pacer;
  nanoseconds Pause = ShortestPause, Blocked{};
  for (unsigned Count = 1;; ++Count) {
    std::unique_lock Guard(Lock);
    Alarm.wait_for(Guard, Stop, Pause, [] { return false; });
    Guard.unlock();
    if (Stop.stop_requested())
      break;
    const auto Now = steady_clock::now();
    const nanoseconds Stretch =
        std::min(Now - std::exchange(Last, Now), Pause + LongestOversleep);
    const Census::Result Found = Threads.take();
    Blocked += Found.IsBlocked ? Stretch : 0ns;
    if (has_single_bit(Count) || Count % RareReadings == 0)
      ReadRarely();
    Pause = Pacer.next(Now - Began, Found.IsBlocked || Found.Blamed);

    Guard.lock();
    InKernel = Threads.threadsInKernel();
    if (Found.Blamed)
      Sightings.push_back({monotonicNow(), inSeconds(Stretch), Found});
  }

  Threads.take();
  ReadRarely();
  Totals.RunQueueSeconds = inSeconds(Threads.queued());
  Totals.Throttled = Quotas.worst();
  // Where we share a CPU with the program, we tend to get it when the program
  // blocks, and see that too often.
  Totals.BlockedSeconds = inSeconds(std::clamp(
      steady_clock::now() - Began - Threads.surelyActive(), 0ns, Blocked));
}

std::vector<Watcher::Sighting> Watcher::takeSightings(uint64_t Until) {
  const std::scoped_lock Guard(Lock);
  std::vector<Sighting> Taken;
  for (; !Sightings.empty() && Sightings.front().Time <= Until;
       Sightings.pop_front())
    Taken.push_back(std::move(Sightings.front()));
  return Taken;
}

std::vector<ThreadId> Watcher::threadsInKernel() {
  const std::scoped_lock Guard(Lock);
  return InKernel;
}

Waiting Watcher::stop() {
  Thread.request_stop();
  Thread.join();
  return Totals;
}

} // namespace tma
