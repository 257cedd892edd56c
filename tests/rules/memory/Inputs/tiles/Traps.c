// Nests in which careless tiles would be wrong. Each breaks one condition.
#include "../Harness.h"

enum { N = 40 };
static double A[N][N], B[N][N], X[2 * N], Y[2 * N], Total;

static void solveBackwards(int n) {
  // CHECK: [[@LINE+1]]: advice: 'X[j]' may read what another iteration writes
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++)
      X[i] -= A[i][j] * X[j] / 4096;
}

static void oneSum(int n) {
  // CHECK: [[@LINE+1]]: advice: in tiles, 'Total' would take its terms in
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      Y[j] += A[i][j];
      Total += A[i][j];
    }
}

static void stopsEarly(int n) {
  // CHECK: [[@LINE+1]]: advice: this loop can end early
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      if (A[i][j] > 100)
        break;
      Y[i] += A[i][j];
    }
}

static int counterIsSeen(int n) {
  int i;
  // CHECK: [[@LINE+1]]: advice: the last value of 'i' may be used after
  for (i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      Y[i] += A[i][j];
  return i;
}

// With no columns there need be no `y`, so the tile must not load from it.
static void emptyRows(int n, int m, double *restrict y) {
  // CHECK: [[@LINE+3]]: proven: run 8 of 'i'
  // FIXED: if (m > 0) {
  // FIXED-NEXT: double y_tile[8];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      y[i] += A[i][j];
}

// Two rows of a tile share an element, which can have only one variable.
static void sharedElements(int n, unsigned *restrict sums) {
  // CHECK: [[@LINE+3]]: proven: run
  // FIXED-NOT: sums_tile
  // FIXED: void readsItsOwnSum
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      sums[i / 2] += A[i][j] > 0;
      Y[j] += A[i][j];
    }
}

// At j == i the sum reads itself, so it has to stay in memory.
static void readsItsOwnSum(int n) {
  // CHECK: [[@LINE+3]]: proven: run
  // FIXED-NOT: B_tile
  // FIXED: void mirrors
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      B[i][i] += B[i][j] / 64;
}

// One sum runs over both inner loops, whose order tiles of j would change.
static void sumsOverTwoLoops(int n) {
  // CHECK: [[@LINE+1]]: advice: 'sum' is carried from one iteration
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        sum += A[i][k] * B[j][k];
    Y[i] = sum;
  }
}

static void mirrors(int steps, int n) {
  // CHECK: [[@LINE+1]]: advice: {{.*}} would change places
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      Y[i] = X[n - 1 - i] / 2;
    for (int i = 0; i < n; i++)
      X[i] = Y[i] + 1;
  }
}

// Each grid is only read or only written, until they change places.
static void mirrorsAndSwaps(int steps, int n, double *now, double *next) {
  // CHECK: [[@LINE+1]]: advice: {{.*}} would change places
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      next[i] = now[n - 1 - i] / 2;
    double *spare = now;
    now = next;
    next = spare;
  }
}

int main(void) {
  unsigned Sums[N] = {0};
  for (int n = 0; n <= N; n += 13) {
    FILL((double *)A, N * N);
    FILL((double *)B, N * N);
    FILL(X, N);
    solveBackwards(n);
    oneSum(n);
    stopsEarly(n);
    emptyRows(n, n, Y);
    emptyRows(n, 0, NULL);
    sharedElements(n, Sums);
    readsItsOwnSum(n);
    sumsOverTwoLoops(n);
    mirrors(n, n);
    mirrorsAndSwaps(n, n, X, Y);
    printf("%d %a\n", counterIsSeen(n), Total);
    show("B", B, sizeof B);
    show("X", X, sizeof X);
    show("Y", Y, sizeof Y);
    show("sums", Sums, sizeof Sums);
  }
  return 0;
}
