/* Nests that can be reordered, in the forms that C programs have. */
#include "Harness.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#define N 40
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

double A[N][N], B[N][N], C[N][N], X[N], Y[N];
int Counts[N][N], Histogram[16];

void globalArrays(void) {
  // CHECK: [[@LINE+1]]: proven: move loop 'j' inside loop 'i'
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      X[j] += A[i][j];
}

void flat(double *a, int rows, int cols) {
  // CHECK: [[@LINE+1]]: proven
  for (int j = 0; j < cols; j++)
    for (int i = 1; i < rows; i++)
      a[i * cols + j] += a[(i - 1) * cols + j];
}

void padded(double *a, int rows, int cols, int stride) {
  // CHECK: [[@LINE+1]]: guarded: {{.*}} only if stride >= cols
  for (int j = 0; j < cols; j++)
    for (int i = 1; i < rows; i++)
      a[i * stride + j] += a[(i - 1) * stride + j];
}

void mirrored(double *a, int n) {
  // CHECK: [[@LINE+1]]: proven
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i * n + (n - 1 - j)] = sqrt(fabs(a[i * n + (n - 1 - j)])) + i;
}

void twoPointers(double *out, const double *in, size_t rows, size_t cols) {
  // CHECK: [[@LINE+1]]: guarded: {{.*}} do not overlap
  for (size_t j = 0; j < cols; j++)
    for (size_t i = 0; i < rows; i++)
      out[i * cols + j] = in[i * cols + j] * 2 + 1;
}

void restricted(double *restrict out, const double *in, int n) {
  // CHECK: [[@LINE+1]]: proven
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      out[j] += in[i * n + j];
}

void rowPointer(int n, int m, double a[n][m], double (*b)[N]) {
  // CHECK: [[@LINE+1]]: guarded
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      a[i][j] += b[i][j];
}

void rowTable(double **a, double **b, int n, int m) {
  // CHECK: [[@LINE+1]]: guarded: {{.*}}the rows of 'a' are distinct
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      a[i][j] = a[i][j] * 0.5 + b[i][j];
}

void product(const double *a, const double *b, double *c, int n, int m, int p) {
  for (int i = 0; i < n; i++) {
    // CHECK: [[@LINE+1]]: guarded: {{.*}}'sum' kept in its destination
    for (int j = 0; j < m; j++) {
      double sum = 0;
      /* The dot product of a row and a column. */
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
  }
}

void oldStyle(double alpha) {
  int i, j, k;
  double sum, term;
  for (i = 0; i < N; i++)
    // CHECK: [[@LINE+1]]: proven: {{.*}}'sum' as an array
    for (j = 0; j < N; j++) {
      sum = 0;
      for (k = 0; k < N; k++) {
        term = A[i][k] * B[k][j];
        sum += term;
      }
      C[i][j] += alpha * sum;
    }
}

int countersSeenLater(int n, int m) {
  int i = -1, j = -1;
  // CHECK: [[@LINE+1]]: guarded
  for (j = 0; j < m; j++)
    for (i = 0; i < n; i++)
      A[i][j] += 1;
  return i * 100 + j;
}

void siblings(double *restrict a, double *restrict spread, int n, int m) {
  // CHECK: [[@LINE+1]]: proven: {{.*}}'mean' as an array, with 'square' kept
  for (int j = 0; j < m; j++) {
    double mean = 0, square = 0;
    for (int i = 0; i < n; i++)
      mean += a[i * m + j];
    mean /= n + 1;
    for (int i = 0; i < n; i++) {
      a[i * m + j] -= mean;
      square += a[i * m + j] * a[i * m + j];
    }
    spread[j] = square;
  }
}

long total(int n) {
  long sum = 0;
  // CHECK: [[@LINE+1]]: proven: {{.*}}unsigned
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      sum += Counts[i][j];
  return sum;
}

int statistics(int n) {
  int best = 0, above = 0;
  // CHECK: [[@LINE+1]]: proven
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      if (Counts[i][j] > best)
        best = Counts[i][j];
      if (Counts[i][j] < 3)
        continue;
      above++;
      Histogram[Counts[i][j] & 15]++;
    }
  return best + above;
}

void triangle(int n) {
  // CHECK: [[@LINE+1]]: proven
  for (int j = 0; j < n; j++)
    for (int i = j + 1; i < n; i++)
      Y[j] += A[i][j];
}

void gram(int n) {
  for (int a = 0; a < n; a++)
    // CHECK: [[@LINE+1]]: proven
    for (int b = a; b < n; b++)
      for (int s = 0; s < n; s++)
        C[a][b] += A[s][a] * A[s][b];
}

void band(int n, int reach) {
  // CHECK: [[@LINE+1]]: proven
  for (int j = 0; j < n; j++) {
    const int last = MIN(n - 1, j + reach);
    for (int i = MAX(0, j - reach); i <= last; i++)
      Y[j] += A[i][j];
  }
}

void blocked(double *a, int n) {
  for (int jj = 0; jj < n; jj += 32)
    // CHECK: [[@LINE+1]]: proven
    for (int j = jj; j < MIN(jj + 32, n); j++)
      for (int i = 1; i < n; i++)
        a[i * n + j] += a[(i - 1) * n + j];
}

void namedParts(double *a, int n) {
  // CHECK: [[@LINE+1]]: proven
  for (int j = n - 1; j >= 0; j--) {
    double *column = a + j;
    const int weight = j * 3;
    for (int i = 0; i < n; i += 2)
      column[i * n] += weight;
  }
}

struct Image {
  int width, height, channels;
  unsigned char *pixels;
};

static inline int clampTo(int value, int limit) {
  if (value < 0)
    return 0;
  return value >= limit ? limit - 1 : value;
}

void blur(struct Image *out, const struct Image *in, int radius) {
  // CHECK: [[@LINE+1]]: guarded
  for (int x = 0; x < in->width; x++)
    for (int y = 0; y < in->height; y++) {
      int sum = 0;
      for (int k = -radius; k <= radius; k++)
        sum += in->pixels[clampTo(y + k, in->height) * in->width + x];
      out->pixels[y * in->width + x] = (unsigned char)(sum / (2 * radius + 1));
    }
}

void walkingPointer(double *restrict sums, const double *a, int n, int m) {
  // CHECK: [[@LINE+1]]: proven: {{.*}}'cell' as an array
  for (int j = 0; j < m; j++) {
    const double *cell = a + j;
    for (int i = 0; i < n; i++) {
      sums[j] += *cell;
      cell += m;
    }
  }
}

void walkingWeights(double *out, const double *in, const double *weights, int n,
                    int m) {
  // CHECK: [[@LINE+1]]: guarded
  for (int x = 0; x < m; x++)
    for (int y = 0; y < n; y++) {
      const double *weight = &weights[y];
      double sum = 0;
      for (int v = y; v < MIN(y + 3, n); v++)
        sum += in[v * m + x] * *weight++;
      out[y * m + x] = sum / 3;
    }
}

void channels(unsigned char *pixels, int w, int h) {
  // CHECK: [[@LINE+1]]: proven: move loop 'x' inside loop 'y'
  for (int x = 0; x < w; x++)
    for (int y = 0; y < h; y++)
      for (int c = 0; c < 3; c++)
        pixels[(y * w + x) * 3 + c] ^= (unsigned char)(x + y * c);
}

void cube(double *a, int n, int m, int p) {
  // CHECK: [[@LINE+1]]: proven: order the loops 'i', 'j', 'k'
  for (int k = 0; k < p; k++)
    for (int j = 0; j < m; j++)
      for (int i = 0; i < n; i++)
        a[(i * m + j) * p + k] += i - j * k;
}

void narrowIndex(double *a, unsigned n, unsigned m) {
  // CHECK: [[@LINE+1]]: guarded: {{.*}}the sizes allow it
  for (unsigned j = 0; j < m; j++)
    for (unsigned i = 0; i < n; i++)
      a[i * m + j] = a[i * m + j] / 3 + j;
}

static inline double *cell(double *a, int cols, int r, int c) {
  assert(c >= 0 && c < cols);
  return &a[r * cols + c];
}

void asserted(double *a, int n, int m) {
  // CHECK: [[@LINE+1]]: proven
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      *cell(a, m, i, j) += i;
}

void boundBehindPointer(const int *rows, int cols) {
  // CHECK: [[@LINE+1]]: proven
  for (int j = 0; j < cols; j++)
    for (int i = 0; i < *rows; i++)
      A[i][j] -= 1;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the first argument is a name.
#define EACH(i, n) for (int i = 0; i < (n); ++i)

void macroHeaders(int n) {
  // CHECK: [[@LINE+1]]: proven
  EACH(j, n) EACH(i, n) B[i][j] += A[i][j];
}

int main(void) {
  static double Pool[3][12000];
  static unsigned char Bytes[2][12000];
  const int Sizes[][2] = {{0, 0},  {0, 5},   {5, 0},   {1, 1},
                          {7, 13}, {40, 40}, {3, 2500}};
  double *P = Pool[0], *Q = Pool[1], *R = Pool[2];
  for (int Row = 0; Row < N; Row++) {
    FILL(A[Row], N);
    FILL(B[Row], N);
    FILL(Counts[Row], N);
  }
  for (size_t Case = 0; Case < sizeof Sizes / sizeof *Sizes; Case++) {
    const int n = Sizes[Case][0], m = Sizes[Case][1], small = MIN(m, N);
    double *Rows[N], *Others[N];
    FILL(P, 12000);
    FILL(Q, 12000);
    FILL(Bytes[0], 12000);
    globalArrays();
    flat(P, n, m);
    padded(P, n, m, m + 3);
    padded(P, n, m, m / 2);
    mirrored(P, n);
    restricted(R, P, n);
    oldStyle(0.5);
    walkingPointer(R, P, n, m);
    siblings(P, R, n, m);
    triangle(n);
    gram(n);
    band(n, 3);
    blocked(P, n);
    namedParts(P, n);
    channels(Bytes[0], small, n);
    cube(P, n, 3, small);
    narrowIndex(P, (unsigned)n, (unsigned)m);
    asserted(P, n, m);
    boundBehindPointer(small ? &n : NULL, small);
    macroHeaders(n);
    printf("%d %ld %d\n", countersSeenLater(n, small), total(n), statistics(n));
    for (int Shift = 0; Shift < 3; Shift++) {
      double *Out = Shift == 0 ? Q : P + Shift - 1;
      struct Image In = {m, n, 1, Bytes[0]};
      struct Image Result = {m, n, 1, Shift == 0 ? Bytes[1] : Bytes[0] + Shift};
      for (int Row = 0; Row < N; Row++) {
        Rows[Row] = P + (Shift == 1 ? Row % 2 : Row * small);
        Others[Row] = Out + Row * small + 1;
      }
      twoPointers(Out, P, (size_t)n, (size_t)m);
      rowPointer(n + 1 > N ? N : n + 1, small + !small, (void *)Out,
                 (void *)(P + 3));
      rowTable(Rows, Others, n, small);
      product(R, P, Out, MIN(n, 2), m, MIN(n, 3));
      blur(&Result, &In, 2);
      walkingWeights(Out, P, R, n, m);
    }
    show("pools", Pool, sizeof Pool);
    show("bytes", Bytes, sizeof Bytes);
    show("A", A, sizeof A);
    show("B", B, sizeof B);
    show("C", C, sizeof C);
    show("X", X, sizeof X);
    show("Y", Y, sizeof Y);
    show("histogram", Histogram, sizeof Histogram);
  }
  return 0;
}
