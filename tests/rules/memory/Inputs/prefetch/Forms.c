// Loops that get a prefetch. Each array is exactly as long as it must be, so
// that the sanitizers catch a look-ahead that goes too far.
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 200, BIG = 1 << 17 };
static long table[BIG];
static int links[BIG];

static unsigned mix(unsigned x) { x *= 2654435761U; return x ^ x >> 15; }
static int *indices(int n, int below) {
  int *all = malloc(n * sizeof *all);
  for (int i = 0; i < n; i++) all[i] = mix(i + 1) % below;
  return all;
}

// CHECK: [[@LINE+5]]: proven: prefetch 16 iterations ahead
// FIXED: if (n - i > 16) {
// FIXED-NEXT: __builtin_prefetch(&table[index[i + 16]]);
long gather(const int *index, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) // hot
    sum += table[index[i]];
  return sum;
}

// CHECK: [[@LINE+5]]: proven: prefetch 16 and 8 iterations ahead
// FIXED: __builtin_prefetch(&links[index[i + 16]]);
// FIXED: __builtin_prefetch(&table[links[index[i + 8]]]);
long twoLevels(const int *index, size_t n) {
  long sum = 0;
  for (size_t i = 0; i != n; ++i) sum += table[links[index[i]]]; // hot
  return sum;
}

// CHECK: [[@LINE+6]]: proven
// FIXED: if (i >= 16) {
// FIXED-NEXT: int k_ahead = index[i - 16];
long backwards(const int *index, int n) {
  long sum = 0;
  int i, k;
  for (i = n - 1; i >= 0; i--) { // hot
    k = index[i];
    sum += table[k];
  }
  return sum;
}

// CHECK: [[@LINE+4]]: proven
// FIXED: __builtin_prefetch(&table[*(index + 16)]);
long countdown(const int *index, unsigned n) {
  long sum = 0;
  while (n--) sum += table[*index++]; // hot
  return sum;
}

// CHECK: [[@LINE+7]]: proven
// FIXED: if (end - p > 32 && !((p + 32)[0] < 0)) {
// FIXED-NEXT: unsigned h = mix((p + 32)[1]);
// FIXED-NEXT: h %= BIG;
// FIXED-NEXT: __builtin_prefetch(&table[h]);
long pairs(const int *p, const int *end) {
  long sum = 0;
  for (; p < end; p += 2) { // hot
    if (p[0] < 0) continue;
    unsigned h = mix(p[1]);
    h %= BIG;
    assert(h < BIG);
    sum += table[h];
  }
  return sum;
}

// The arrays may be one, so the index may be stale.
// CHECK: [[@LINE+3]]: proven
// FIXED: __builtin_prefetch((const void *)((uintptr_t)(counts) + (size_t)index[i + 16] * sizeof counts[0]));
void histogram(int *counts, const int *index, int n) {
  for (int i = 0; i < n; i++) counts[index[i]]++; // hot
}

// CHECK: [[@LINE+6]]: proven
// FIXED: if (j + 16LL < start[rows]) {
// FIXED-NEXT: __builtin_prefetch(&table[column[j + 16]]);
void rows(const int *start, const int *column, int rows, double *y) {
  for (int r = 0; r < rows; r++) {
    const int end = start[r + 1];
    for (int j = start[r]; j < end; j++) y[r] += table[column[j]]; // hot
  }
}

struct Map { struct Slot { unsigned key; long value; } *slots; unsigned mask; };

// FIXED: static inline void prefetch_get(const struct Map *map, unsigned key) {
// FIXED-NEXT: unsigned at = mix(key) & map->mask;
// FIXED-NEXT: __builtin_prefetch(&map->slots[at]);
static long get(const struct Map *map, unsigned key, long otherwise) {
  unsigned at = mix(key) & map->mask;
  while (map->slots[at].key) {
    if (map->slots[at].key == key) return map->slots[at].value;
    at = (at + 1) & map->mask;
  }
  return otherwise;
}

// CHECK: [[@LINE+4]]: proven
// FIXED: prefetch_get(map, keys[i + 16]);
long probe(const struct Map *map, const int *keys, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) sum += get(map, keys[i], sum & 1); // hot
  return sum;
}

// CHECK: [[@LINE+11]]: proven: prefetch 24, 16 and 8 iterations ahead
// FIXED: __builtin_prefetch(&start[from]);
// FIXED: __builtin_prefetch(&next[e]);
// FIXED: for (int e = start[from]; e < start[from + 1]; e++) {
// FIXED-NEXT: __builtin_prefetch(&seen[next[e]]);
static int search(const int *start, const int *next) {
  int *queue = malloc(N * sizeof *queue);
  char *seen = calloc(N, 1);
  int head = 0, tail = 0;
  queue[tail++] = 0, seen[0] = 1;
  // hot
  while (head < tail) {
    int from = queue[head++];
    for (int e = start[from]; e < start[from + 1]; e++)
      if (!seen[next[e]]) {
        seen[next[e]] = 1;
        queue[tail++] = next[e];
      }
  }
  return queue[tail - 1];
}

struct Big { long first; char gap[200]; long last; };

// CHECK: [[@LINE+5]]: proven
// FIXED: __builtin_prefetch(all[i + 16]);
// FIXED-NEXT: __builtin_prefetch((const char *)(all[i + 16]) + 208);
long pointers(struct Big **all, long from, long n) {
  long sum = 0;
  for (long i = from; i < n; i++) sum += all[i]->first + all[i]->last; // hot
  return sum;
}

// CHECK: [[@LINE+5]]: proven
// FIXED: if (h >= BIG) h -= BIG;
// FIXED-NEXT: __builtin_prefetch(&table[h]);
long corrected(const int *index, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) { // hot
    int h = index[i] + 1000;
    if (h >= BIG) h -= BIG;
    sum += table[h];
  }
  return sum;
}

// CHECK: [[@LINE+6]]: proven
// FIXED: for (int k = 0; k < 24 && k < 64; k += 8) {
// FIXED-NEXT: __builtin_prefetch(&table[index[i + 16] % 999 * 24 + k]);
long wholeRows(const int *index, int n) {
  long sum = 0;
  // hot
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 24; k++) sum += table[index[i] % 999 * 24 + k];
  return sum;
}

// A stream gets nothing, whatever the profile says.
long stream(const int *all, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) sum += all[i] + table[2 * i + 1]; // hot
  return sum;
}

int main(void) {
  for (int i = 0; i < BIG; i++) table[i] = i % 97, links[i] = mix(i) % BIG;
  int *index = indices(N, BIG), *next = indices(3 * N, N), start[N + 1];
  for (int i = 0; i <= N; i++) start[i] = 3 * i;
  printf("%ld %ld %ld %ld\n", gather(index, N), twoLevels(index, N), backwards(index, N), countdown(index, N));
  printf("%ld %ld %ld %ld\n", wholeRows(index, N), pairs(index, index + N), corrected(index, N), stream(index, N));
  histogram(links, index, N);
  double y[N] = {0};
  rows(start, next, N, y);
  struct Map map = {calloc(64, sizeof *map.slots), 63};
  map.slots[mix(index[7]) & 63] = (struct Slot){index[7], 5};
  struct Big one = {1, {0}, 2}, *all[N];
  for (int i = 0; i < N; i++) all[i] = &one;
  printf("%g %ld %d %ld\n", y[N - 1], probe(&map, index, N), search(start, next), pointers(all, 3, N));
}
