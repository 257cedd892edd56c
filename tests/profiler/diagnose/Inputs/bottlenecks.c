// bottlenecks NAME runs, for a while, a loop with one plain bottleneck.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { Slots = 1 << 25, Coins = 1 << 20 };
static uint32_t *table;
static uint8_t coins[Coins];
static uint64_t state = 1;

static uint64_t chase(void) {
  uint64_t at = state;
  for (uint64_t i = 0; i < 20000; i++) {
    at += table[at >> 39]; // The miss
    at = at * 6364136223846793005U + 1;
  }
  return at;
}

static uint64_t flip(void) {
  uint64_t heads = 0;
  for (int i = 0; i < Coins; i++) {
    if (coins[i]) { // The branch
      heads++;
      __asm__ volatile("" : "+r"(heads));
    }
  }
  return heads;
}

static uint64_t divide(void) {
  double x = (double)state;
  for (int i = 0; i < 200000; i++)
    x = 3 / x;
  return (uint64_t)x + 1;
}

static uint64_t sprawl(void) {
  for (int i = 0; i < 20; i++)
    __asm__ volatile(
        ".rept 6000\n inc %%r8\n jmp 1f\n .fill 90, 1, 0xcc\n 1:\n .endr" ::
            : "r8");
  return 0;
}

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  uint64_t (*volatile loop)(void) = flip;
  if (strcmp(name, "chase") == 0) {
    table = malloc(Slots * sizeof *table);
    memset(table, 1, Slots * sizeof *table);
    loop = chase;
  } else if (strcmp(name, "divide") == 0) {
    loop = divide;
  } else if (strcmp(name, "sprawl") == 0) {
    loop = sprawl;
  }
  for (int i = 0; i < Coins && loop == flip; i++)
    coins[i] = strcmp(name, "pattern") == 0 ? i % 5 < 2 : rand() >> 9 & 1;
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 2;)
    state = loop();
  return 0;
}
