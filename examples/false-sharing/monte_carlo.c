// Estimates pi. Each OpenMP thread has its own seed and its own count, in
// arrays that are indexed by its number.
// Flags: -fopenmp
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 2, DARTS = 16000000 };

static unsigned seeds[THREADS];

static double uniform(unsigned *seed) {
  return rand_r(seed) / (RAND_MAX + 1.0);
}

int main(void) {
  long inside = 0;
  for (int t = 0; t < THREADS; t++)
    seeds[t] = 7 * t + 1;

#pragma omp parallel num_threads(THREADS) reduction(+ : inside)
  {
    const int t = omp_get_thread_num();
    // Hot loop
    for (int dart = 0; dart < DARTS / THREADS; dart++) {
      const double x = uniform(&seeds[t]);
      const double y = uniform(&seeds[t]);
      inside += x * x + y * y < 1;
    }
  }
  printf("%.6f\n", 4.0 * (double)inside / DARTS);
  return 0;
}
