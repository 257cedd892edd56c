// The scheduler likes to run a thread beside the one that woke it, and a tracer
// and its tracee wake each other all the time. Then the program waits while we
// translate its code, though another CPU is idle. So we stay off its CPU.
#pragma once

#include <chrono>
#include <pthread.h>
#include <sched.h>

namespace tma {

/// Must be made after the program was started, or it would inherit the limit.
class Elbowroom {
public:
  Elbowroom();
  ~Elbowroom();
  Elbowroom(const Elbowroom &) = delete;
  Elbowroom &operator=(const Elbowroom &) = delete;

  double cpus() const { return Cpus; }
  /// Moves all our threads to the other CPUs, if there are any.
  void leave(int Cpu);
  /// Moves one of them onto the CPU that was left, once the program has ended.
  void sendBack(pthread_t Thread) const;

  /// The program was sampled for this many milliseconds of CPU time.
  void noteUse(unsigned Milliseconds);
  /// Lately it has left a CPU unused, and as much of any quota.
  bool isCpuToSpare() const { return InUse + 0.5 < Cpus; }
  /// About how much the program loses if we compute for this long.
  std::chrono::nanoseconds costOfOwnWork(std::chrono::nanoseconds Time) const;

private:
  cpu_set_t Allowed{};
  int Left = -1;
  double Cpus;
  /// By the program. It is counted over stretches of time.
  double InUse = 1;
  std::chrono::milliseconds Used{};
  std::chrono::steady_clock::time_point Since =
      std::chrono::steady_clock::now();
};

} // namespace tma
