/* Flat matrices in C. Each group of functions is a program of its own. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *xmalloc(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory)
    abort();
  return memory;
}

static void clear(double *values, int count) {
  for (int k = 0; k < count; k++)
    values[k] = 0.5;
}

static double column(const double *a, int rows, int cols, int j) {
  double sum = 0;
  // CHECK: [[@LINE+1]]: proven: store 'a' column by column
  for (int i = 0; i < rows; i++) // hot
    // FIXED: sum = sum / 2 + a[(size_t)j * rows + i];
    sum = sum / 2 + a[(size_t)i * cols + j];
  return sum;
}

static void parameters(int n, int m) {
  double *a = xmalloc(sizeof(double) * n * m);
  double *other = xmalloc(7 * sizeof *other);
  clear(a, n * m);
  clear(other, 7);
  for (int k = 0; k < n * m; k++)
    a[k] += rand() % 9;
  for (int j = 0; j < m; j++)
    printf("%g ", column(a, n, m, j) + other[3]);
  free(other);
  free(a);
}

typedef struct {
  int rows, cols;
  float *data;
} Matrix;

// FIXED: #define AT(m, i, j) ((m)->data[(j) * (m)->rows + (i)])
#define AT(m, i, j) ((m)->data[(i) * (m)->cols + (j)])

static Matrix *matrix_new(int rows, int cols) {
  Matrix *m = malloc(sizeof *m);
  if (!m)
    return NULL;
  m->data = calloc(rows * cols, sizeof(float));
  m->rows = rows;
  m->cols = cols;
  return m;
}

static void structs(void) {
  Matrix *a = matrix_new(9, 5);
  Matrix *b = matrix_new(4, 12);
  int i, j;
  for (i = 0; i < 9; i++)
    for (j = 0; j < 5; j++)
      AT(a, i, j) = i - 2 * j;
  AT(b, 2, 11) = 3;
  for (j = 0; j < a->cols; j++)
    // CHECK: [[@LINE+1]]: proven
    for (i = a->rows - 2; i >= 0; i--) // hot
      AT(a, i, j) += AT(a, i + 1, j) * AT(b, 2, 11);
  printf("%g %g\n", AT(a, 0, 4), AT(a, 3, 1));
  free(a->data);
  free(b->data);
  free(a);
  free(b);
}

#define IDX(i, j, ld) ((i) * (ld) + (j))
static int height, width;
static long *depth, *kept;

static void read_sizes(const char *text) {
  sscanf(text, "%d %d", &height, &width);
  depth = malloc(height * width * sizeof(long));
  kept = calloc(height * width, sizeof(long));
}

static void globals(void) {
  memset(depth, 0, height * width * sizeof(long));
  for (int x = 0; x < width; x++)
    // CHECK: [[@LINE+1]]: proven
    for (int y = 1; y < height; y++) // hot
      // FIXED: depth[IDX(x, y, height)] = depth[IDX(x, y - 1, height)] + rand() % 5;
      depth[IDX(y, x, width)] = depth[IDX(y - 1, x, width)] + rand() % 5;
  kept[IDX(2, 3, width)] = depth[IDX(height - 1, 0, width)];
  printf("%ld %ld\n", kept[2 * width + 3], depth[height * width - 1]);
}

enum { H = 10, W = 16 };
static unsigned char levels[H * W];

static void pointers(void) {
  for (int y = 0; y < H; y++) {
    unsigned char *row = levels + y * W;
    for (int x = 0; x < W; x++)
      row[x] = (unsigned char)rand();
  }
  for (int x = 0; x < W; x++) {
    unsigned char *p = &levels[x];
    unsigned carry = 0;
    // CHECK: [[@LINE+1]]: proven
    for (int y = 0; y < H; y++, p += W) // hot
      *p = (unsigned char)(carry = carry / 2 + *p);
  }
  printf("%d\n", levels[(7 << 4) + 5]);
}

static void running(int n, int m) {
  short *t = calloc((size_t)(n + 1) * (m + 1), sizeof *t);
  for (int j = 1; j <= m; j++) {
    int at = j;
    // CHECK: [[@LINE+1]]: proven
    for (int i = 1; i <= n; i++) { // hot
      at += m + 1;
      t[at] = (short)(t[at - 1] + t[at - (m + 1)] + rand() % 2) % 100;
    }
  }
  printf("%d\n", t[n * (m + 1) + m]);
  fwrite(t, sizeof *t, (n + 1) * (m + 1), stdout);
  free(t);
}

// FIXED: static int *cell(int *m, int stride, int r, int c) { return &m[c * stride + r]; }
static int *cell(int *m, int cols, int r, int c) { return &m[r * cols + c]; }

static void no_row_count(int rows, int cols) {
  int *m;
  if (posix_memalign((void **)&m, 64, rows * cols * sizeof *m))
    return;
  for (int c = 0; c < cols; c++)
    // CHECK: [[@LINE+1]]: proven
    for (int r = 0; r < rows; r++) // hot
      *cell(m, cols, r, c) = rand() % 10;
  printf("%d\n", *cell(m, cols, rows - 1, 0));
  free(m);
}

int main(int argc, char **argv) {
  parameters(7 + argc, 5);
  structs();
  read_sizes(argc > 1 ? argv[1] : "8 13");
  globals();
  pointers();
  no_row_count(argc + 5, 11);
  running(argc + 4, 9);
  return 0;
}
