#include "profiler/collect/Elbowroom.h"

#include "profiler/collect/Host.h"
#include "profiler/collect/process/ProcFs.h"

#include <unistd.h>

using namespace std::chrono;

namespace tma {
namespace {

void confineTo(const cpu_set_t &Cpus) {
  for (const pid_t Thread : threadsOf(getpid()))
    sched_setaffinity(Thread, sizeof Cpus, &Cpus);
}

} // namespace

Elbowroom::Elbowroom() : Cpus(usableCpus()) {
  sched_getaffinity(0, sizeof Allowed, &Allowed);
}

Elbowroom::~Elbowroom() {
  if (Left >= 0)
    confineTo(Allowed);
}

void Elbowroom::leave(int Cpu) {
  if (Cpu < 0 || Cpu == Left || CPU_COUNT(&Allowed) < 2)
    return;
  Left = Cpu;
  cpu_set_t Others = Allowed;
  CPU_CLR(Cpu, &Others);
  confineTo(Others);
}

void Elbowroom::noteUse(unsigned Milliseconds) {
  constexpr milliseconds Stretch(30);
  Used += milliseconds(Milliseconds);
  const auto Now = steady_clock::now();
  if (Now - Since >= Stretch)
    InUse = duration<double>(std::exchange(Used, {})) /
            (Now - std::exchange(Since, Now));
}

nanoseconds Elbowroom::costOfOwnWork(nanoseconds Time) const {
  // Even an idle CPU shares caches and power with the program's.
  constexpr double PartsIfSpare = 50;
  return duration_cast<nanoseconds>(
      Time / (isCpuToSpare() ? PartsIfSpare : std::max(Cpus, 1.0)));
}

void Elbowroom::sendBack(pthread_t Thread) const {
  if (Left < 0)
    return;
  cpu_set_t One = {};
  CPU_SET(Left, &One);
  pthread_setaffinity_np(Thread, sizeof One, &One);
}

} // namespace tma
