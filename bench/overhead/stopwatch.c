// Runs until it has had one second to itself. Its wall time thus shows every
// delay and interruption, and nothing of how fast the machine happens to be.
#include <time.h>

static long nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

int main(void) {
  const long longest_step = 1000;
  long last = nanoseconds();
  for (long undisturbed = 0; undisturbed < 1000000000L;) {
    for (int i = 0; i < 200; ++i)
      __asm__ volatile("");
    const long now = nanoseconds();
    undisturbed += now - last < longest_step ? now - last : 0;
    last = now;
  }
}
