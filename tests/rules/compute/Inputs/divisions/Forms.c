// waits: divider
#include <stdio.h>

struct Table {
  unsigned size;
  unsigned slots[64];
};

static int wraps(const int *a, int n) {
  int sum = 0;
  // CHECK: [[@LINE+1]]: proven: wrap around instead of dividing by 'n': the loop's bounds
  for (int i = 0; i < n; ++i)
    sum += a[(i + 1) % n] * a[(i + n - 1) % n];
  return sum;
}
// FIXED: a[(i + 1 < n ? i + 1 : 0)] * a[(i + n - 1 < n ? i + n - 1 : i + n - 1
// - n)]

static int walks(int at, int n, int steps) {
  int sum = 0;
  // CHECK: [[@LINE+1]]: proven: wrap around {{.*}} is still divided
  while (steps-- > 0) {
    at = (at + 1) % n;
    sum = sum * 3 + at;
  }
  return sum;
}

// The divisor may be computed only if the loop runs.
static void means(int *a, int n, const int *radius) {
  const int r = radius ? *radius : 2147483647;
  // CHECK: [[@LINE+1]]: proven
  for (int i = 0; i < n; ++i)
    a[i] /= 2 * r + 1;
}
// FIXED: = simd_int_divisor_of(n > 0 ? 2 * r + 1 : 1);

// The store may change the divisor.
static void reduces(unsigned *a, int n, const struct Table *table) {
  // CHECK: [[@LINE+1]]: proven
  for (int i = 0; i < n; ++i)
    a[i] = (a[i] + 5) * 977 % table->size + 1;
}
// FIXED: uint_divisor_to(&by_size, table->size)

static unsigned slot_of(const struct Table *table, unsigned key) {
  return key * 2654435761U % table->size;
}

static unsigned looks_up(const struct Table *table, int n) {
  unsigned sum = 0;
  // CHECK: [[@LINE+1]]: proven
  for (int i = 0; i < n; ++i)
    sum += table->slots[slot_of(table, i)];
  return sum;
}

static long digits(long x, int base) {
  long sum = 0;
  // CHECK: [[@LINE+1]]: proven
  do
    sum += x % base + x / base % base;
  while (x /= base);
  return sum;
}

static double scales(const double *a, int n, int count) {
  double sum = 0;
  // CHECK: [[@LINE+1]]: assumed: multiply by a reciprocal instead of dividing by 'count'
  for (int i = 0; i < n; ++i)
    sum += a[i] / count;
  return sum;
}

#define BUCKET(key, n) ((key) % (n))
static int others(int *a, int n) {
  int sum = 0;
  for (int i = 1; i < n; ++i)
    sum += n % i + a[i] / 7;
  // CHECK: [[@LINE+1]]: advice: this is part of a macro
  for (int i = 0; i < n; ++i)
    sum += BUCKET(a[i], n);
  // CHECK: [[@LINE+1]]: advice: the left side would be evaluated twice
  for (int i = 0; i < n;)
    a[i++] %= n;
  return sum;
}

int main(void) {
  int a[] = {3, -100, 41, 2147, -5, 9, 26, 5};
  const double b[] = {1.5, -3, 1e300};
  const int radius = 3;
  struct Table table = {50, {4, 8, 15, 16, 23, 42}};
  printf("%d %d %d\n", wraps(a, 0), wraps(a, 1), wraps(a, 8));
  printf("%d %d %d %d %d\n", walks(0, 5, 12), walks(-9, 4, 12), walks(99, 4, 9),
         walks(3, -4, 9), walks(0, 0, 0));
  means(a, 0, NULL);
  means(a, 8, &radius);
  printf("%u %u\n", looks_up(&table, 99), looks_up(NULL, 0));
  reduces(NULL, 0, NULL);
  reduces(table.slots, 9, &table);
  reduces(&table.size, 1, &table);
  printf("%u %u %ld %ld\n", table.size, table.slots[7],
         digits(-123456789012, 7), digits(99, -2));
  printf("%a %a %d\n", scales(b, 3, 4), scales(b, 0, 0), others(a, 8));
}
