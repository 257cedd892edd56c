// Threads that a barrier wakes start too far apart for so short a trial. So the
// rounds begin at times agreed beforehand, and a round lasts until its last
// reader is done: one who came late spoils that round, and never flatters it.
#include "profiler/collect/machine/AllThreads.h"

#include "profiler/collect/machine/Arena.h"
#include "profiler/collect/machine/Kernels.h"

#include <array>
#include <future>
#include <sched.h>

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

constexpr uint64_t BytesEach = 4 << 20;
/// So many saturate the memory of one socket.
constexpr size_t MostThreads = 32;
constexpr unsigned Rounds = 10;

struct Timetable {
  steady_clock::time_point First;
  steady_clock::duration Period;
};

/// How long after its start each round was finished.
using Finishes = std::array<duration<double>, Rounds>;

/// Spread evenly over those that we may use.
std::vector<int> chooseCpus(size_t Most) {
  cpu_set_t Set{};
  sched_getaffinity(0, sizeof Set, &Set);
  std::vector<int> Allowed, Chosen;
  for (int Cpu = 0; Cpu < CPU_SETSIZE; ++Cpu)
    if (CPU_ISSET(Cpu, &Set))
      Allowed.push_back(Cpu);
  const size_t Count = std::min(Most, Allowed.size());
  for (size_t I = 0; I < Count; ++I)
    Chosen.push_back(Allowed[I * Allowed.size() / Count]);
  return Chosen;
}

Finishes readOn(int Cpu, Timetable Times, const Deadline &End) {
  cpu_set_t Only{};
  CPU_SET(Cpu, &Only);
  sched_setaffinity(0, sizeof Only, &Only);
  // First touched here, so that it is on this CPU's node.
  Arena Own(BytesEach, Arena::Pages::Huge);
  const ArrayRef<char> Bytes = Own.first(BytesEach);

  Finishes Done;
  Done.fill(duration<double>::max());
  for (unsigned Round = 0;
       Round < Rounds && Bytes.size() == BytesEach && !End.hasPassed();
       ++Round) {
    const auto Start = Times.First + Round * Times.Period;
    kernels::evict(Bytes);
    while (steady_clock::now() < Start)
      ;
    kernels::stream(Bytes);
    Done[Round] = steady_clock::now() - Start;
  }
  return Done;
}

} // namespace

void measureAllThreads(MachineLimits &Limits, uint64_t MemoryBytes,
                       const Deadline &End) {
  Limits.AllThreadsBytesPerSecond = Limits.MemoryBytesPerSecond;
  const std::vector<int> Cpus =
      chooseCpus(std::min(MostThreads, MemoryBytes / BytesEach));
  if (Cpus.size() < 2)
    return;
  const Timetable Times{steady_clock::now() + 8ms, 2ms + Cpus.size() * 200us};
  std::vector<std::future<Finishes>> Readers;
  try {
    for (const int Cpu : Cpus)
      Readers.push_back(
          std::async(std::launch::async, readOn, Cpu, Times, End));
  } catch (const std::system_error &) {
    // A limit on threads: those that did start are measured.
    Limits.Rough = true;
  }

  Finishes Slowest{};
  for (std::future<Finishes> &Reader : Readers)
    std::ranges::transform(Slowest, Reader.get(), Slowest.begin(),
                           std::ranges::max);
  const double Together = static_cast<double>(Readers.size() * BytesEach) /
                          std::ranges::min(Slowest).count();
  // Many are never much slower than one, unless they had to wait for a CPU.
  if (Together < 0.8 * Limits.MemoryBytesPerSecond) {
    Limits.Rough = true;
    return;
  }
  Limits.Threads = Readers.size();
  Limits.AllThreadsBytesPerSecond =
      std::max(Together, Limits.MemoryBytesPerSecond);
}

} // namespace tma
