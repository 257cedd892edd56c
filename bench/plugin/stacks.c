/* Spends its time at the ends of random paths of calls. */
#include <stdint.h>
#include <stdio.h>

static uint64_t level0(uint64_t path) {
  for (int round = 0; round < 20000; ++round)
    path = path * 6364136223846793005U + (path >> 29);
  return path;
}

/* Each level calls the one below it from either of two places. */
#define LEVEL(n, below)                                                        \
  static uint64_t level##n(uint64_t path) {                                    \
    if (path >> (__COUNTER__ % 64) & 1)                                        \
      return level##below(path) + 1;                                           \
    return level##below(path) * 3;                                             \
  }
#define FOUR(n, below)                                                         \
  LEVEL(n##a, below) LEVEL(n##b, n##a) LEVEL(n##c, n##b) LEVEL(n, n##c)
#define SIXTEEN(n, below)                                                      \
  FOUR(n##e, below) FOUR(n##f, n##e) FOUR(n##g, n##f) FOUR(n, n##g)
SIXTEEN(1, 0)
SIXTEEN(2, 1)
SIXTEEN(3, 2)

int main(void) {
  uint64_t path = 1;
  for (int walk = 0; walk < 320000; ++walk)
    path = level3(path + walk);
  printf("%llu\n", (unsigned long long)path);
}
