// waits: chain
// The data are small whole numbers, so that sums are exact in any order.
#include <limits.h>
#include <stdio.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))
typedef double real;

static real dot(const real *a, const real *b, int n) {
  real sum = 0;
  // CHECK: [[@LINE+1]]: assumed: split 'sum' into 8 parts: 'sum' takes its terms
  for (int i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}
// FIXED: real sum_parts[8] = {0};
// FIXED-NEXT: for (long blocks = n / 8; blocks > 0; --blocks) {
// FIXED: sum_parts[lane] += a[i] * b[i];
// FIXED: for (; i < n; i++)

static double several(const double *a, int from, int to) {
  double high = -9, odd = 0, steps = 0;
  int i;
  // CHECK: [[@LINE+1]]: assumed: split 'high', 'steps', 'odd' into
  for (i = from; i + 1 < to; i += 2) {
    high = MAX(high, a[i]);
    steps = steps + a[i + 1] - a[i];
    if (a[i] < 0)
      continue;
    odd -= a[i];
  }
  return high + 100 * odd + 10000 * steps + i;
}

static unsigned hash(const char *text, size_t n) {
  unsigned h = 5381;
  // CHECK: [[@LINE+1]]: proven: split 'h' into 8 parts
  for (const char *p = text; p != text + n; ++p)
    h = (h << 5) + h + *p;
  return h;
}

static unsigned short narrow_hash(const char *text, int n,
                                  unsigned short base) {
  unsigned short h = 1;
  // CHECK: [[@LINE+1]]: proven: split 'h'
  for (int i = n - 1; i >= 0; --i) {
    h *= base;
    h += text[i];
  }
  return h;
}

// In another order, a signed product would overflow before it meets the zero.
static int product(const int *factors, int n) {
  int p = 1;
  // CHECK: [[@LINE+1]]: proven: split 'p'
  for (int i = 0; i < n; ++i)
    p *= factors[i];
  return p;
}

static double until_large(const double *a) {
  double sum = 0;
  // CHECK: [[@LINE+1]]: assumed: split 'sum' into 4 parts
  while (*a < 99)
    sum += *a++;
  return sum;
}

static double with_break(const double *a, int n) {
  double sum = 0;
  // CHECK: [[@LINE+1]]: assumed: split 'sum' into 4 parts
  for (int i = 0; i < n; ++i) {
    if (i == 37)
      break;
    sum += a[i];
  }
  return sum;
}

static void into(double *total, const double *a, int n) {
  // CHECK: [[@LINE+1]]: assumed: {{.*}} only if 'a' and 'total' do not overlap
  for (int i = 0; i < n; ++i)
    *total += a[i];
}

// The limit shrinks, so the iterations cannot be counted ahead.
static long shrinking(int *limit, int *other, const int *a) {
  long least = INT_MAX;
  // CHECK: [[@LINE+1]]: proven: split 'least' into 4 parts
  for (int i = 0; i < *limit; ++i) {
    --*other;
    if ((long)a[i] - i < least)
      least = (long)a[i] - i;
  }
  return least;
}

static double silent(double *a, int n) {
  double running = 0, x = 0, area = 0, best = 0;
  unsigned fnv = 1;
  int whole = 0, where = 0;
  for (int i = 0; i < n; ++i) {
    running += a[i];
    a[i] = running;
  }
  for (int i = 0; i < n; ++i) {
    x += 0.5;
    area += x;
  }
  for (int i = 0; i < n; ++i)
    fnv = (fnv ^ i) * 16777619;
  for (int i = 0; i < n; ++i)
    whole += i;
  for (int i = 0; i < n; ++i)
    x = x * 0.5 + i;
  for (int i = 0; i < n; ++i)
    if (a[i] > best) {
      best = a[i];
      where = i;
    }
  return x + area + fnv + whole + where;
}

static double refused(const double *a, const char *text, int n) {
  double sum = 0;
  unsigned h = 0;
  // CHECK: [[@LINE+1]]: advice: control may pass here
  for (int i = 0; i < n; ++i) {
    if (i == 20)
      goto done;
    sum += a[i];
  }
done:
  // CHECK: [[@LINE+1]]: advice: the factor is not the same in every iteration
  for (int i = 0; i < n; ++i)
    if (i % 3)
      h = h * 31 + text[i];
  // CHECK: [[@LINE+1]]: advice: the number of iterations is not known
  while (*text)
    h = h * 31 + *text++;
#define CHECKED(condition) (void)0
  // CHECK: [[@LINE+1]]: advice: a macro names 'sum' but drops it
  for (int i = 0; i < n; ++i) {
    sum += a[i];
    CHECKED(sum < 1e9);
  }
  return sum + h;
}

int main(void) {
  const char *text =
      "The quick brown fox jumps over the lazy dog, \xff again and again";
  for (int n = 0; n < 60; n += 1 + n / 9) {
    double a[64], total = 1;
    int factors[64], limit = n;
    for (int i = 0; i < 64; ++i) {
      a[i] = i == n ? 100 : i * 7 % 11 - 4;
      factors[i] = i == 1 ? 0 : 1 << 20;
    }
    printf("%a %a %u %d %d %a %a %a", dot(a, a + 1, n), several(a, 3, n),
           hash(text, n), narrow_hash(text, n, 251), product(factors, n),
           until_large(a), with_break(a, n), refused(a, text, n));
    into(&total, a, n);
    into(&a[5], a, n);
    into(NULL, a, 0);
    printf(" %a %a %ld", total, a[5], shrinking(&limit, &limit, factors));
    printf(" %a\n", silent(a, n));
  }
}
