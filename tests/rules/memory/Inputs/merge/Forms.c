/* Parallel arrays in C. Each group of functions is a program of its own. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 50

// FIXED: static struct next_weight next_weight[N];
static int next[N], visits;
static double weight[N];

static void globals(void) {
  memset(next, -1, sizeof next);
  for (int i = 0; i + 1 < N; i++) {
    next[i] = i + 1 + rand() % (N - 1 - i);
    weight[i] = i / 4.0;
  }
  double sum = 0;
  // CHECK: [[@LINE+1]]: proven: merge 'next' and 'weight'
  for (int at = 0; at != -1; at = next[at], visits++) // hot
    sum += weight[at];
  printf("%g %d\n", sum, visits);
}

static float energy(const float *restrict q, int count, const int *pairs,
                    const float *restrict m);

static void scale(float *values, int n) {
  for (int i = 0; i < n; i++)
    values[i] *= 2;
}

static int parameters(int n) {
  float *mass = malloc(n * sizeof *mass), *charge = calloc(n, sizeof(float));
  int *pairs = malloc(sizeof(int) * n);
  if (!mass || !charge || !pairs)
    return 1;
  for (int i = 0; i < n; i++) {
    mass[i] = i;
    charge[i] += i % 3;
    pairs[i] = rand() % n;
  }
  scale(mass, n);
  printf("%g\n", energy(charge, n, pairs, mass));
  free(mass);
  printf("%g\n", charge[2]);
  free(charge);
  free(pairs);
  return 0;
}

static float energy(const float *restrict q, int count, const int *pairs,
                    const float *restrict m) {
  float sum = 0;
  // CHECK: [[@LINE+1]]: proven: merge 'charge' and 'mass'
  for (int i = 0; i < count; i++) // hot
    sum += q[pairs[i]] * m[pairs[i]];
  return sum;
}

static void *xmalloc(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory)
    abort();
  return memory;
}

typedef struct {
  unsigned mask;
  unsigned long *keys;
  long *values;
} Table;

static void table_init(Table *t, unsigned size) {
  t->mask = size - 1;
  t->keys = (unsigned long *)xmalloc(size * sizeof(unsigned long));
  t->values = (long *)xmalloc(size * sizeof(long));
  memset(t->keys, 0, size * sizeof(unsigned long));
}

static long *table_slot(Table *t, unsigned long key) {
  unsigned at = (unsigned)(key * 2654435761U) & t->mask;
  while (t->keys[at] && t->keys[at] != key)
    at = (at + 1) & t->mask;
  if (!t->keys[at]) {
    t->keys[at] = key;
    t->values[at] = 0;
  }
  return &t->values[at];
}

static void members(void) {
  Table t;
  table_init(&t, 64);
  // CHECK: [[@LINE+1]]: proven: merge 'keys' and 'values'
  for (int i = 0; i < 100; i++) // hot
    *table_slot(&t, 1 + rand() % 20) += i;
  printf("%ld\n", *table_slot(&t, 7));
  free(t.keys);
  free(t.values);
  t.keys = NULL;
  t.values = NULL;
}

/* Two streams gain nothing, whatever the profile says. */
static void streams(void) {
  static int a[N], b[N];
  int sum = 0;
  for (int i = 0; i < N; i++) // hot
    sum += a[i] * b[i];
  printf("%d\n", sum);
}

int main(int argc, char **argv) {
  (void)argv;
  globals();
  members();
  streams();
  return parameters(argc + 20);
}
