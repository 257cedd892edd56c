// A nest of each kind that tiles cure.
#include "../Harness.h"

#define REAL double
#define LARGER(x, y) ((x) >= (y) ? (x) : (y))
enum { N = 75 };
static REAL A[N][N], B[N][N], C[N][N], X[N], Y[N];
static int Best[N][N];

static void product(int n, REAL c[N][N], REAL a[N][N], REAL b[N][N]) {
  // CHECK: [[@LINE+3]]: guarded: run in tiles of 4 of 'i' by 4 of 'j' by 4 of
  // FIXED: REAL a_tile[4][4];
  // FIXED: REAL c_tile[4][4];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i][j] *= 0.5;
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j] / 4096;
    }
}

static void rowsTimesVector(size_t n, const double *a, double *y) {
  // CHECK: [[@LINE+3]]: guarded: run 8 of 'i' at once in loop 'j'
  // FIXED: double sum[8];
  // FIXED: i != i0 + 8
  for (size_t i = 0; i < n; i++) {
    const double *row = a + i * n;
    double sum = 0;
    for (size_t j = 0; j < n; j++)
      sum += row[j] * X[j];
    y[i] = sum / 4096;
  }
}

static void factor(int n) {
  int i, j, k;
  // CHECK: [[@LINE+1]]: proven: run 4 of 'i' by 4 of 'j' at once in loop 'k'
  for (i = 0; i < n; i++) {
    for (j = 0; j < i; j++) {
      for (k = 0; k < j; k++)
        A[i][j] -= A[i][k] * A[k][j];
      A[i][j] /= 4096;
    }
    for (j = i; j < n; j++)
      for (k = 0; k < i; k++)
        A[i][j] -= A[i][k] * A[k][j];
  }
}

static void transpose(int n, int m) {
  // CHECK: [[@LINE+1]]: proven: run in tiles of 8 of 'i' by 8 of 'j'
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      C[j][i] = B[i][j];
}

static void relax(int n) {
  // CHECK: [[@LINE+1]]: guarded: run 8 of 'i' {{.*}}, each 2 behind the last
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      B[i][j] = (B[i - 1][j] + B[i - 1][j + 1] + B[i][j - 1]) / 3;
}

static void bestSplits(int n) {
  // CHECK: [[@LINE+1]]: proven: run 4 of 'i' by 4 of 'j' at once in loop 'k'
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      Best[i][j] = LARGER(Best[i][j], Best[i][j - 1]);
      for (int k = i + 1; k < j; k++)
        Best[i][j] = LARGER(Best[i][j], Best[i][k] + Best[k + 1][j]);
    }
}

static void diffuse(int steps, int n, double (*now)[N], double (*next)[N]) {
  // CHECK: [[@LINE+1]]: guarded: take 8 steps of 't' through loop 'i' together
  for (int t = 0; t < steps; t++) {
    now[0][1] = t;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        next[i][j] = (now[i - 1][j] + now[i + 1][j] + now[i][j + 1]) / 3;
    double (*spare)[N] = now;
    now = next;
    next = spare;
  }
}

int main(void) {
  const int Sizes[] = {0, 1, 4, 7, 18, 41, N};
  for (size_t Each = 0; Each < sizeof Sizes / sizeof *Sizes; Each++) {
    const int n = Sizes[Each];
    FILL((double *)A, N * N);
    FILL((double *)B, N * N);
    FILL((int *)Best, N * N);
    FILL(X, N);
    transpose(n, N - n / 2);
    product(n, C, A, B);
    product(n, C, A, C);
    rowsTimesVector(n, (double *)C, Y);
    rowsTimesVector(n, (double *)C, X);
    factor(n);
    relax(n);
    bestSplits(n);
    diffuse(19, n, B, C);
    diffuse(9, n, C, C);
    show("A", A, sizeof A);
    show("B", B, sizeof B);
    show("C", C, sizeof C);
    show("X", X, sizeof X);
    show("Y", Y, sizeof Y);
    show("Best", Best, sizeof Best);
  }
  return 0;
}
