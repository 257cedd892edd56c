// Does a known amount of work. Its result does not depend on how much.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// SALT differs from the other seed. If they were equal, the compiler would
// specialise churn(), and changing SALT would really change its speed.
enum { PERCENT = 110, SALT = 2, SLOTS = 1 << 15 };

static uint32_t table[SLOTS];
static volatile uint32_t sink;

// Aligned, since where its loop lies is worth a few percent by itself.
__attribute__((noinline, aligned(64))) static uint32_t churn(uint32_t state,
                                                             long steps) {
  for (long i = 0; i < steps; ++i) {
    state = state * 1664525U + 1013904223U;
    table[state >> 17] += state;
    state ^= table[i % SLOTS] >> 3;
  }
  return state;
}

int main(int argc, char **argv) {
  const long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  printf("checksum %u\n", churn(1, 1000));
  sink = churn(SALT, steps / 100 * PERCENT);
}
