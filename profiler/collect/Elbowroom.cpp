#include "profiler/collect/Elbowroom.h"

#include "profiler/collect/process/ProcFs.h"

#include <unistd.h>

namespace tma {
namespace {

void confineTo(const cpu_set_t &Cpus) {
  for (const pid_t Thread : threadsOf(getpid()))
    sched_setaffinity(Thread, sizeof Cpus, &Cpus);
}

} // namespace

Elbowroom::Elbowroom() { sched_getaffinity(0, sizeof Allowed, &Allowed); }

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

void Elbowroom::sendBack(pthread_t Thread) const {
  if (Left < 0)
    return;
  cpu_set_t One = {};
  CPU_SET(Left, &One);
  pthread_setaffinity_np(Thread, sizeof One, &One);
}

} // namespace tma
