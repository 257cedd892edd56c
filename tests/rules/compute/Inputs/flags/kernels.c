/* Runs the kernel that the first argument names, as often as the second says,
 * or else for a fifth of a second. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int clamp(int value);

enum { Size = 2000 };
static float xs[Size], ys[Size];
static int numbers[Size];

static void shape(int count) {
  for (int i = 0; i < count; ++i)
    ys[i] = ((xs[i] * 0.3F + 0.7F) * xs[i] + 1.1F) * xs[i] + 0.9F;
}

static void roots(int count) {
  for (int i = 0; i < count; ++i)
    ys[i] = sqrtf(xs[i] - 0.5F);
}

static void bits(int count) {
  for (int i = 0; i < count; ++i)
    numbers[i] += __builtin_popcount(i);
}

static void calls(int count) {
  for (int i = 0; i < count; ++i)
    numbers[i] = clamp(numbers[i] + i);
}

static void rows(int count) {
  for (int i = 0; i + 6 <= count; i += 6)
    for (int j = 0; j < 5; ++j)
      numbers[i] = (numbers[i] ^ numbers[i + j + 1]) + j;
}

/* No flag helps these. */

static void hash(int count) {
  unsigned state = 0;
  for (int i = 0; i < count; ++i)
    state = state * 31 + numbers[i];
  numbers[0] = (int)state;
}

static void prefix(int count) {
  for (int i = 1; i < count; ++i)
    numbers[i] ^= numbers[i - 1] + 1;
}

static void sum(int count) {
  float total = 0;
  for (int i = 0; i < count; ++i)
    total += xs[i];
  ys[0] = total;
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(int);
  } kernels[] = {{"shape", shape}, {"roots", roots},   {"bits", bits},
                 {"calls", calls}, {"prefix", prefix}, {"hash", hash},
                 {"sum", sum},     {"rows", rows}};
  int chosen = 0;
  while (strcmp(kernels[chosen].name, argv[1]) != 0)
    ++chosen;
  for (int i = 0; i < Size; ++i)
    xs[i] = 1 + (float)i / Size;
  long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  while (argc > 2 ? rounds-- > 0 : clock() < CLOCKS_PER_SEC / 5)
    for (int repeat = 0; repeat < 1000; ++repeat)
      kernels[chosen].run(Size - argc);
  float total = 0;
  for (int i = 0; i < Size; ++i)
    total += ys[i] * (float)(i % 2 ? 1 : -1);
  printf("%a %d\n", total, numbers[7]);
}
