// What gets an edit in C. Much of it is undefined where its test fails, and the
// sanitizers would see that run.
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT 12
struct item {
  int key;
  double weight;
};

static long counted(const int *a, int n) {
  long count = 0, sum = 0;
  for (int i = 0; i < n; i++) {
    // CHECK: [[@LINE+5]]: proven: compute the result without a branch
    // FIXED: const _Bool above = a[i] > 3;
    // FIXED-NEXT: count += above;
    // FIXED-NEXT: sum += SELECT_MASKED(above, a[i], 0);

    if (a[i] > 3) { // mispredicts
      count++;
      sum += a[i];
    }
  }
  return count * 1000 + sum;
}

static double sum_of_none(const double *d, int n) {
  double sum = -0.0;
  // FIXED: sum += SELECT_MASKED(above, d[i], -0.0);
  // CHECK: [[@LINE+2]]: proven
  for (int i = 0; i < n; i++)
    if (d[i] > 1e9) // mispredicts
      sum += d[i];
  return sum;
}

static int index_of_least(const double *d, int n) {
  double least = INFINITY;
  int at = -1;
  // CHECK: [[@LINE+2]]: proven
  for (int i = 0; i < n; i++)
    if (d[i] < least) { // mispredicts
      least = d[i];
      at = i;
    }
  return at;
}

static int filtered(const int *a, int n, int *out) {
  int k = 0;
  // CHECK: [[@LINE+2]]: proven: store to the real slot or to a dummy
  for (int i = 0; i < n; i++)
    if (a[i] < 0) // mispredicts
      out[k++] = a[i];
  return k;
}

static void merged(const int *a, const int *a_end, const int *b,
                   const int *b_end, int *out) {
  // FIXED: a += below;
  // CHECK: [[@LINE+2]]: proven
  while (a < a_end && b < b_end)
    *out++ = *a <= *b ? *a++ : *b++; // mispredicts
}

static int found(const int *sorted, int n, int key) {
  int low = 0, high = n - 1;
  while (low <= high) {
    const int middle = low + (high - low) / 2;
    // FIXED: (int)((unsigned int)middle + 1)
    // CHECK: [[@LINE+1]]: proven
    if (sorted[middle] < key) // mispredicts
      low = middle + 1;
    else if (sorted[middle] > key) // mispredicts
      high = middle - 1;
    else
      return middle;
  }
  return -1;
}

static int grade(int score) {
  // FIXED: table[(key >= 0) + (key >= 5) + (key >= 9)]
  // CHECK: [[@LINE+1]]: proven: look the value up in a table
  if (score < 0) // mispredicts
    return 'F';
  if (score < 5) // mispredicts
    return 'C';
  if (score < 9) // mispredicts
    return 'B';
  return 'A';
}

static int rung(double value) {
  int step;
  // FIXED: step = !(key < 0) + !(key < 2.5F);
  // CHECK: [[@LINE+1]]: proven
  if (value < 0) // mispredicts
    step = 0;
  else if (value < 2.5F) // mispredicts
    step = 1;
  else
    step = 2;
  return step;
}

static int walked(const int *moves, int n) {
  int x = 0;
  // FIXED: table[] = {3, -1, -1, 0, 0, 7, 0};
  // CHECK: [[@LINE+2]]: proven: look the value up in a table
  for (int i = 0; i < n; i++)
    switch (moves[i]) { // mispredicts
    case 0:
      x += 3;
      break;
    case 1:
    case 2:
      x += -1;
      break;
    case 5:
      x += 7;
      break;
    default:
      break;
    }
  return x;
}

static double guarded(const int *a, int n, struct item *const *items) {
  double sum = 0;
  unsigned bits = 0;
  for (int i = 0; i < n; i++) {
    const int x = a[i];
    // CHECK: [[@LINE+1]]: proven
    if (items[i] && items[i]->key > 1) // mispredicts
      sum += items[i]->weight;
    // CHECK: [[@LINE+1]]: proven
    if (x >= 0 && x < n) // mispredicts
      bits ^= (unsigned)a[x];
    // CHECK: [[@LINE+1]]: proven
    if (x > 0) // mispredicts
      bits += (unsigned)(1000 / x);
    // CHECK: [[@LINE+1]]: proven
    if (x >= 0 && x < 30) // mispredicts
      bits += (unsigned)(x * x + (1 << x));
  }
  return sum + bits;
}

// The memory is read-only, so a store of the old value would be fatal.
static void clamped(int *a, int n) {
  // CHECK: [[@LINE+2]]: proven: store to the real slot or to a dummy
  for (int i = 0; i < n; i++)
    if (a[i] > 100) // mispredicts
      a[i] = 100;
}

static int last_odd(const int *a, int n) {
  int last, seen = 0;
  for (int i = 0; i < n; i++) {
    // FIXED: (holds, &last, &unused) = a[i];
    // CHECK: [[@LINE+1]]: proven: store to the real slot or to a dummy
    if (a[i] & 1) { // mispredicts
      last = a[i];
      seen = 1;
    }
  }
  return seen ? last : 0;
}

static void reported(const int *a, int n) {
  // CHECK: [[@LINE+2]]: proven: make one test of all the condition
  for (int i = 0; i < n; i++)
    if (a[i] > 0 && a[i] % 2 && a[i] < 4) // holds 50% 50% 10% misses 40%
      printf("%d ", i);
}

static void either_way(const int *a) {
  // CHECK: [[@LINE+1]]: proven: make one test of all the condition
  if (a[0] > 0 && a[0] % 2 && a[0] < 4) // holds 50% 50% 10% misses 40%
    printf("small ");
  else
    printf("other ");
}

static int sorted_pairs(int *a, int n) {
  int saved, last = 0;
  // FIXED: saved = a[i];
  // FIXED: last = SELECT_MASKED(above, saved, last);
  // CHECK: [[@LINE+2]]: proven
  for (int i = 0; i + 1 < n; i += 2)
    if (a[i] > a[i + 1]) { // mispredicts
      saved = a[i];
      a[i] = a[i + 1];
      a[i + 1] = saved;
      last = saved;
    }
  return last;
}

int main(void) {
  static const int sorted[] = {-4, 0, 1, 3, 3, 8, 20};
  const int a[COUNT] = {5, INT_MIN, 0, 2, INT_MAX, 1, -1, 40, 3, 9, -7, 4};
  const double d[] = {3, NAN, -0.0, 0.0, -2, 2.5, -2};
  struct item one = {2, 1.5}, other = {0, 4};
  struct item *const items[COUNT] = {&one, NULL, &other, &one};
  int three[3], all[14] = {0};
  printf("%ld %g %d\n", counted(a, COUNT), sum_of_none(d, 7),
         index_of_least(d, 7));
  printf("%d %d\n", filtered(a, COUNT, three), filtered(sorted + 1, 6, NULL));
  merged(sorted, sorted + 7, sorted + 2, sorted + 6, all);
  for (int i = 0; i < COUNT; i++)
    printf("%d %d %d %c %d\n", three[i % 3], all[i], found(sorted, 7, a[i]),
           grade(a[i]), rung(d[i % 7]));
  clamped((int *)sorted, 7);
  reported(a, COUNT);
  either_way(a);
  printf("%d\n", sorted_pairs(three, 3));
  either_way(a + 8);
  printf("%d %g %d\n", walked(a, COUNT), guarded(a, COUNT, items),
         last_odd(a, COUNT));
  return 0;
}
