// Multiplies a sparse matrix with a few entries in each row by a long vector.
#include "../support.h"

struct Matrix {
  int rows;
  int *start, *column;
  float *value;
};

static void multiply(const struct Matrix *a, const double *x, double *y) {
  for (int row = 0; row < a->rows; ++row) {
    double sum = 0;
    // Hot loop
    for (int j = a->start[row]; j < a->start[row + 1]; ++j)
      sum += a->value[j] * x[a->column[j]];
    y[row] += sum;
  }
}

int main(int argc, char **argv) {
  enum { ROWS = 1 << 18, MOST = 8, COLUMNS = 1 << 24 };
  struct Matrix a = {ROWS, calloc(ROWS + 1, sizeof(int)),
                     malloc(sizeof(int) * ROWS * MOST),
                     malloc(sizeof(float) * ROWS * MOST)};
  int entries = 0;
  for (int row = 0; row < ROWS; ++row) {
    for (int left = noise(row, 1) % MOST; left >= 0; --left, ++entries) {
      a.column[entries] = (int)(scatter(entries) % COLUMNS);
      a.value[entries] = (float)noise(row, left);
    }
    a.start[row + 1] = entries;
  }
  double *x = malloc(COLUMNS * sizeof *x), *y = calloc(ROWS, sizeof *y);
  for (int i = 0; i < COLUMNS; ++i)
    x[i] = i & 7;

  for (long round = rounds_to_run(argc, argv, 12); round > 0; --round)
    multiply(&a, x, y);
  print_checksum(checksum(0, y, ROWS * sizeof *y));
}
