/* Arrays of rows in C. Each group of functions is a program of its own. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROWS 12
#define COLS 7
// FIXED: static int table[COLS][ROWS];
static int table[ROWS][COLS];

// FIXED: static int deepest(int t[][ROWS], int j) {
static int deepest(int t[][COLS], int j) {
  int best = 0;
  // CHECK: [[@LINE+1]]: proven
  for (int i = 0; i < ROWS && t[i][j] != 3; i++) // hot
    best = best * 2 % 101 + t[i][j];
  return best;
}

static void built_in(void) {
  memset(table, 0, sizeof table);
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLS; j++)
      table[i][j] = i * j + 4;
  for (int j = 0; j < COLS; j++)
    printf("%d ", deepest(table, j));
}

static void variable(int n, int m) {
  // FIXED: double(*a)[n] = malloc(m * sizeof *a);
  double(*a)[m] = malloc(n * sizeof *a);
  for (int j = 0; j < m; j++)
    // CHECK: [[@LINE+1]]: proven
    for (int i = 0; i < n; i++) // hot
      a[i][j] = rand() % 10;
  printf("%g\n", a[n - 1][0] + 10 * a[0][m - 1]);
  free(a);
}

static float **new_matrix(int rows, int cols) {
  float **m = malloc(rows * sizeof(float *));
  for (int i = 0; i < rows; i++)
    m[i] = calloc(cols, sizeof(float));
  return m;
}

static void free_matrix(float **m, int rows) {
  for (int i = 0; i < rows; i++)
    free(m[i]);
  free(m);
}

static void product(int n, int k, int m) {
  float **a = new_matrix(n, k);
  // FIXED: float **b = new_matrix(m, k);
  float **b = new_matrix(k, m);
  a[n - 1][k - 1] = 2;
  b[k - 1][m - 1] = 3;
  float sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      // CHECK: [[@LINE+1]]: proven: store 'b'
      for (int p = 0; p < k; p++) // hot
        sum += a[i][p] * b[p][j];
  printf("%g\n", sum);
  free_matrix(a, n);
  // FIXED: free_matrix(b, m);
  free_matrix(b, k);
}

static void filled_as_allocated(int n, int m) {
  long **g = (long **)malloc(sizeof(long *) * n);
  for (int i = 0; i < n; i++) {
    g[i] = (long *)malloc(sizeof(long) * m);
    for (int j = 0; j < m; j++)
      g[i][j] = rand() % 100;
  }
  for (int j = 0; j < m; j++)
    // CHECK: [[@LINE+1]]: proven
    for (int i = 1; i < n; i++) // hot
      g[i][j] += g[i - 1][j] + rand() % 2;
  const long *last = g[n - 1];
  printf("%ld %ld\n", last[0], last[m - 1]);
  for (int i = 0; i < n; i++)
    free(g[i]);
  free(g);
}

int main(int argc, char **argv) {
  (void)argv;
  built_in();
  variable(argc + 3, 9);
  product(3, argc + 7, 5);
  filled_as_allocated(6, argc + 10);
  return 0;
}
