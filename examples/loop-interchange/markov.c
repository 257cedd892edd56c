/* The steady state of a Markov chain by power iteration, in textbook C89: rows
   allocated one by one, indices from 1, and every variable declared first. */
#include "../support.h"

#ifdef SMALL
#define NSTATE 40
#define ITMAX 250000
#else
#define NSTATE 2000
#define ITMAX 30
#endif

static double *dvector(int n) {
  double *v = (double *)calloc((size_t)n + 1, sizeof(double));
  if (!v)
    abort();
  return v;
}

/* y = x p */
void advance(double **p, int n, double x[], double y[]) {
  int i, j;
  double sum;

  /* Hot nest */
  for (j = 1; j <= n; j++) {
    sum = 0.0;
    for (i = 1; i <= n; i++)
      sum += x[i] * p[i][j];
    y[j] = sum;
  }
}

int main(int argc, char **argv) {
  static double *p[NSTATE + 1];
  double *x, *y, *swap, total;
  uint64_t trail = 0;
  long it, itmax;
  int i, j;

  for (i = 1; i <= NSTATE; i++) {
    p[i] = dvector(NSTATE);
    for (total = 0.0, j = 1; j <= NSTATE; j++)
      total += p[i][j] = 1 + noise(i, j);
    for (j = 1; j <= NSTATE; j++)
      p[i][j] /= total;
  }
  x = dvector(NSTATE);
  y = dvector(NSTATE);
  x[1] = 1.0;

  itmax = rounds_to_run(argc, argv, ITMAX);
  for (it = 1; it <= itmax; it++) {
    advance(p, NSTATE, x, y);
    trail = checksum(trail, y + 1, NSTATE * sizeof(double));
    swap = x;
    x = y;
    y = swap;
  }
  print_checksum(trail);

  for (i = 1; i <= NSTATE; i++)
    free(p[i]);
  free(x);
  free(y);
  return 0;
}
