// waits: divider
// Each method meets the operands at which a reciprocal is most likely to be
// off.
#include <limits.h>
#include <stdio.h>

enum { COUNT = 600 };
static unsigned long long sum;

static void see(unsigned long long value) {
  sum = (sum ^ (sum >> 29) ^ value) * 1000003;
}

static void of_int(const int *x, int d) {
  // CHECK: [[@LINE+1]]: proven: multiply by a reciprocal instead of dividing by 'd'
  for (int i = 0; i < COUNT; ++i)
    if (d != 0 && (x[i] != INT_MIN || d != -1))
      see(x[i] / d), see(x[i] % d);
}

static void of_unsigned(const unsigned *x, unsigned d) {
  // CHECK: [[@LINE+1]]: proven
  for (int i = 0; i < COUNT; ++i)
    if (d != 0)
      see(x[i] / d), see(x[i] % d);
}

static void of_long(const long *x, long d) {
  // CHECK: [[@LINE+1]]: proven
  for (int i = 0; i < COUNT; ++i)
    if (d != 0 && (x[i] != LONG_MIN || d != -1))
      see(x[i] / d), see(x[i] % d);
}

static void of_unsigned_long(const unsigned long *x, unsigned long d) {
  // CHECK: [[@LINE+1]]: proven
  for (int i = 0; i < COUNT; ++i)
    if (d != 0)
      see(x[i] / d), see(x[i] % d);
}

// Powers of two, their neighbours and their negatives, then numbers of all
// sizes.
static unsigned long edge(unsigned long k) {
  const unsigned long near = (1UL << (k >> 3 & 63)) + (k & 3) - 2;
  const unsigned long any = k * 0x9e3779b97f4a7c15U;
  const unsigned long size =
      k < 512 ? near : (any ^ any >> 31) >> (k >> 3 & 63);
  return k & 4 ? 0 - size : size;
}

// The multiples of d that are nearest to the ends of a type, and their
// neighbours.
static unsigned long near_multiple(unsigned long k, unsigned long d) {
  static const unsigned long ends[] = {INT_MAX, UINT_MAX, LONG_MAX, ULONG_MAX};
  const unsigned long end = ends[k & 3];
  const unsigned long size =
      (d & end) > (-d & end) && !(k & 1) ? -d & end : d & end;
  const unsigned long x = (size ? end - end % size : 0) + (k >> 2 & 3) - 2;
  return k & 16 ? 0 - x : x;
}

int main(void) {
  static int a[COUNT];
  static unsigned b[COUNT];
  static long c[COUNT];
  static unsigned long e[COUNT];
  for (unsigned long k = 0; k < 1500; ++k) {
    const unsigned long d = edge(k);
    for (int i = 0; i < COUNT; ++i)
      a[i] = b[i] = c[i] = e[i] = i < 568 ? edge(i) : near_multiple(i, d);
    of_int(a, d);
    of_unsigned(b, d);
    of_long(c, d);
    of_unsigned_long(e, d);
    printf("%llx\n", sum);
  }
}
