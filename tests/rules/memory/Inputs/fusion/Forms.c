#include <stdio.h>

enum { N = 12 };
static double a[N], b[N], c[N], grid[N][N], next[N][N];

static double plain(int n) {
  // CHECK: [[@LINE+1]]: proven: make one loop of these 3
  for (int i = 0; i < n; i++)
    a[i] += 2 * b[i];
  // Doubled.
  for (int k = 0; k < n; k++) {
    const double t = a[k];
    b[k] = t + t;
  }
  double sum = 0; // So far.
  for (int i = 0; i < n; i++) {
    const double t = b[i];
    sum += t;
  }
  return sum;
}
// FIXED: double sum = 0; // So far.
// FIXED-NEXT: for (int i = 0; i < n; i++) {
// FIXED-NEXT: a[i] += 2 * b[i];
// FIXED-NEXT: // Doubled.

static double sinks(int n) {
  double sum = 0, mean;
  int i, j;
  // CHECK: [[@LINE+1]]: proven: make one loop of these 2
  for (i = 0; i < n; i++) {
    if (a[i] < 0)
      continue;
    sum += a[i];
  }
  mean = sum / N;
  for (j = 0; j < n; j++)
    c[j] = a[j];
  return mean;
}

static void pointers(double *out, const double *in, int n, int m) {
  // CHECK: [[@LINE+1]]: guarded: {{.*}} 'in' and 'out' do not overlap
  for (int i = 0; i < n; i++)
    out[i] = in[i] + 1;
  for (int i = 0; i < m; i++)
    out[i] *= in[i];
}

static void narrower(int n) {
  // CHECK: [[@LINE+1]]: proven
  for (int i = 1; i < n - 1; i++)
    b[i] = a[i - 1] + a[i + 1];
  for (long i = 0; i < n; i++)
    c[i] += b[i];
}
// FIXED: if (i2 > 0 && i2 < n - 1)

static void stencil(int n) {
  // CHECK: [[@LINE+1]]: proven: make one loop of these 2, with the last one 1 behind
  for (int r = 1; r < n - 1; r++)
    for (int k = 0; k < n; k++)
      next[r][k] = grid[r - 1][k] + grid[r + 1][k];
  for (int r = 1; r < n - 1; r++)
    for (int k = 0; k < n; k++)
      grid[r][k] = next[r][k] / 2;
}

static void swapped_names(int n) {
  int i, j;
  // CHECK: [[@LINE+1]]: proven: make one nest of these 2
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      grid[i][j] += a[i] * b[j];
  for (j = 0; j < n; j++)
    for (i = 0; i < n; i++)
      c[i] += grid[j][i];
}

// In each of these, the second loop needs the first to be complete.
static void normalises(int n) {
  double sum = 1;
  for (int i = 0; i < n; i++)
    sum += a[i] * a[i];
  for (int i = 0; i < n; i++)
    a[i] /= sum;
}

static void by_way_of_a_statement(int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i];
  const double mean = sum / N;
  for (int i = 0; i < n; i++)
    a[i] -= mean;
}

static void reads_backwards(int n) {
  for (int i = 0; i < n; i++)
    a[i] += b[i];
  for (int i = 0; i < n; i++)
    b[i] = a[n - 1 - i];
}

static void moves_the_limit(int n) {
  int used = 0;
  for (int i = 0; i < n; i++)
    used += a[i] > 0;
  for (int i = 0; i < used; i++)
    a[i] = 1;
}

static void shares_nothing(int n) {
  for (int i = 0; i < n; i++)
    a[i] += 1;
  for (int i = 0; i < n; i++)
    b[i] += 1;
}

static void shares_a_variable(int n) {
  double t = 0;
  // CHECK: [[@LINE+1]]: advice: this loop overwrites 't'
  for (int i = 0; i < n; i++) {
    a[i] += t;
    t = a[i];
  }
  for (int i = 0; i < n; i++) {
    t = a[i];
    b[i] = t * t;
  }
}

static void prints(int n) {
  // CHECK: [[@LINE+1]]: advice: this calls 'printf'
  for (int i = 0; i < n; i++)
    printf("%a %a ", a[i], b[i]);
  for (int i = 0; i < n; i++)
    printf("%a %a %a\n", a[i], c[i], grid[i][n / 2]);
}

static void breaks(int n) {
  // CHECK: [[@LINE+1]]: advice: this loop can end early
  for (int i = 0; i < n; i++)
    if (++a[i] > 9)
      break;
  for (int i = 0; i < n; i++)
    b[i] -= a[i];
}

static void (*const cases[])(int) = {narrower,
                                     stencil,
                                     swapped_names,
                                     normalises,
                                     by_way_of_a_statement,
                                     reads_backwards,
                                     moves_the_limit,
                                     shares_nothing,
                                     shares_a_variable,
                                     breaks};

static void run(int n, unsigned which) {
  for (int i = 0; i < N * N; i++) {
    a[i / N] = i % 7 - 2, b[i / N] = i % 5, c[i / N] = 1;
    grid[i / N][i % N] = i * i % 13;
  }
  cases[which](n);
  printf("%a ", plain(n));
  printf("%a\n", sinks(n));
  pointers(b, a, n, n);
  pointers(a + 1, a, n, n);
  pointers(c, b, n, n / 2);
  prints(N);
}

int main(void) {
  for (int n = 0; n < N; n++)
    for (unsigned which = 0; which < sizeof cases / sizeof *cases; which++)
      run(n, which);
}
