// The scheduler likes to run a thread beside the one that woke it, and a tracer
// and its tracee wake each other all the time. Then the program waits while we
// translate its code, though another CPU is idle. So we stay off its CPU.
#pragma once

#include <pthread.h>
#include <sched.h>

namespace tma {

/// Must be made after the program was forked, or it would inherit the limit.
class Elbowroom {
public:
  Elbowroom();
  ~Elbowroom();
  Elbowroom(const Elbowroom &) = delete;
  Elbowroom &operator=(const Elbowroom &) = delete;

  /// Moves all our threads to the other CPUs, if there are any.
  void leave(int Cpu);
  /// Moves one of them onto the CPU that was left, once the program has ended.
  void sendBack(pthread_t Thread) const;

private:
  cpu_set_t Allowed{};
  int Left = -1;
};

} // namespace tma
