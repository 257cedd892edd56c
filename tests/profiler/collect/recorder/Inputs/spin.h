#pragma once

#include <time.h>

static inline long cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/// Uses so much of this thread's CPU time, in the code of its caller.
static inline __attribute__((always_inline)) void spin(long milliseconds) {
  const long end = cpu_microseconds() + milliseconds * 1000;
  while (cpu_microseconds() < end)
    for (int i = 0; i < 500000; ++i)
      __asm__ volatile("");
}
